package plan

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/ingress/workload"
)

// rollout is the state of the IngressController's Deployment or DaemonSet. Its zero value is one that does not exist.
type rollout struct {
	object   *unstructured.Unstructured
	template corev1.PodTemplateSpec

	desired, available int32
	// observed says that the numbers are those of the latest spec.
	observed   bool
	hasOldPods bool
	// stopsFirst says that an update stops an old pod before its successor has started.
	stopsFirst bool
	fault      cause
}

// current is the workload of the kind that the spec asks for.
func (o *Observed) current() rollout { return o.rollout(workload.KindOf(&o.Controller.Spec)) }

// former is the workload of the other kind, which exists while spec.workload changes.
func (o *Observed) former() rollout {
	if workload.KindOf(&o.Controller.Spec) == workload.DaemonSet {
		return o.rollout(workload.Deployment)
	}
	return o.rollout(workload.DaemonSet)
}

// latest is the workload that was written last.
func (o *Observed) latest() rollout {
	if current := o.current(); current.object != nil {
		return current
	}
	return o.former()
}

func (o *Observed) availablePods() int32 { return o.current().available + o.former().available }

func (o *Observed) rollout(kind schema.GroupVersionKind) rollout {
	return rolloutOf(o.own(workload.Ref{Kind: kind, Namespace: o.Controller.Spec.Namespace, Name: o.Controller.WorkloadName()}))
}

// rolloutIn returns the workload among some objects.
func rolloutIn(objects []*unstructured.Unstructured) rollout {
	for _, object := range objects {
		if workload.RefOf(object).RunsPods() {
			return rolloutOf(object)
		}
	}
	return rollout{}
}

func rolloutOf(object *unstructured.Unstructured) rollout {
	switch {
	case object == nil:
		return rollout{}
	case object.GroupVersionKind() == workload.DaemonSet:
		return daemonSetRollout(object)
	}
	return deploymentRollout(object)
}

// typed leaves out what cannot be read, which then counts as not available.
func typed[T any](object *unstructured.Unstructured) *T {
	result := new(T)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, result)
	return result
}

func isPositive(count *intstr.IntOrString) bool { return count != nil && count.IntValue() > 0 }

func deploymentRollout(object *unstructured.Unstructured) rollout {
	deployment := typed[appsv1.Deployment](object)
	status := deployment.Status
	r := rollout{
		object: object, template: deployment.Spec.Template, desired: ptr.Deref(deployment.Spec.Replicas, 0), available: status.AvailableReplicas,
		observed: status.ObservedGeneration >= deployment.Generation,
	}
	if update := deployment.Spec.Strategy.RollingUpdate; update != nil {
		r.stopsFirst = isPositive(update.MaxUnavailable)
	}
	r.hasOldPods = !r.observed || status.Replicas > status.UpdatedReplicas
	for _, c := range status.Conditions {
		if (c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue) ||
			(c.Type == appsv1.DeploymentProgressing && c.Status == corev1.ConditionFalse) {
			r.fault = cause{"RolloutFailed", fmt.Sprintf("see the pods of the %s: %s", workload.RefOf(object), c.Message)}
			break
		}
	}
	return r
}

func daemonSetRollout(object *unstructured.Unstructured) rollout {
	set := typed[appsv1.DaemonSet](object)
	status := set.Status
	r := rollout{
		object: object, template: set.Spec.Template, desired: status.DesiredNumberScheduled, available: status.NumberAvailable,
		observed: status.ObservedGeneration >= set.Generation,
	}
	if update := set.Spec.UpdateStrategy.RollingUpdate; update != nil {
		r.stopsFirst = isPositive(update.MaxUnavailable)
	}
	// A node counts as updated once its oldest pod is.
	r.hasOldPods = !r.observed || status.CurrentNumberScheduled > status.UpdatedNumberScheduled || status.NumberMisscheduled > 0
	if r.observed && r.desired == 0 {
		r.fault = cause{"RolloutFailed", fmt.Sprintf("no node suits the %s: see placement, and the nodes' labels and taints", workload.RefOf(object))}
	}
	return r
}

package plan

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// handOver returns the next step of a change between Deployment and DaemonSet. The former workload goes once the
// current one is available. Until then it gives up one pod at a time, and only to a new pod that finds no room.
func (o *Observed) handOver() []Write {
	current, former := o.current(), o.former()
	if former.object == nil || current.object == nil || !current.observed || (current.desired == 0 && current.fault != cause{}) {
		return nil
	}
	ref := workload.RefOf(former.object)
	if current.available >= current.desired && !current.hasOldPods {
		return []Write{newWrite(reconcile.Delete, ref, former.object, nil)}
	}
	old, fresh := o.podsByWorkload()
	if !former.observed || !waitsForRoom(fresh) || !o.canSpareOne(old, current) {
		return nil
	}
	// Both steps are the same until the pod has gone, so no second one is taken meanwhile.
	if ref.Kind == workload.DaemonSet {
		first := slices.MinFunc(old, func(a, b corev1.Pod) int { return cmp.Compare(a.Spec.NodeName, b.Spec.NodeName) })
		return o.shrink(former.object, offNode(&typed[appsv1.DaemonSet](former.object).Spec, first.Spec.NodeName))
	}
	spec := &typed[appsv1.Deployment](former.object).Spec
	spec.Replicas = new(min(former.desired, int32(len(old)-1)))
	return o.shrink(former.object, spec)
}

// isFormer reports whether a pod belongs to the kind of workload that the spec does not ask for.
func (o *Observed) isFormer(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return owner != nil && (owner.Kind == workload.DaemonSet.Kind) != (workload.KindOf(&o.Controller.Spec) == workload.DaemonSet)
}

// podsByWorkload returns the former workload's pods that hold a place on a node, and the current one's that have not ended.
func (o *Observed) podsByWorkload() (old, fresh []corev1.Pod) {
	for _, pod := range o.Pods {
		switch {
		case pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded:
		case !o.isFormer(&pod):
			fresh = append(fresh, pod)
		case pod.Spec.NodeName != "":
			old = append(old, pod)
		}
	}
	return old, fresh
}

// waitsForRoom reports whether a pod cannot be scheduled, while all that could are ready.
func waitsForRoom(pods []corev1.Pod) (waits bool) {
	for _, pod := range pods {
		if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable
		}) {
			waits = true
		} else if _, ready := podinfo.Ready(&pod); !ready {
			return false
		}
	}
	return waits
}

// canSpareOne allows one pod fewer than desired. The last one goes only on the host network, where every update needs that.
func (o *Observed) canSpareOne(old []corev1.Pod, current rollout) bool {
	if len(old) == 0 || slices.ContainsFunc(old, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }) {
		return false
	}
	running := current.available + int32(len(old))
	return running >= current.desired && (running > 1 || o.Controller.Spec.Publish.Type == v1alpha1.PublishHostNetwork)
}

// offNode has a DaemonSet leave one node, and keep its other pods as they are.
func offNode(spec *appsv1.DaemonSetSpec, node string) *appsv1.DaemonSetSpec {
	spec.UpdateStrategy = appsv1.DaemonSetUpdateStrategy{Type: appsv1.OnDeleteDaemonSetStrategyType}
	pod := &spec.Template.Spec
	pod.Affinity = cmp.Or(pod.Affinity, &corev1.Affinity{})
	pod.Affinity.NodeAffinity = cmp.Or(pod.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	required := &pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	*required = cmp.Or(*required, &corev1.NodeSelector{NodeSelectorTerms: make([]corev1.NodeSelectorTerm, 1)})
	elsewhere := corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpNotIn, Values: []string{node}}
	for i := range (*required).NodeSelectorTerms {
		term := &(*required).NodeSelectorTerms[i]
		if !slices.ContainsFunc(term.MatchFields, func(r corev1.NodeSelectorRequirement) bool { return r.String() == elsewhere.String() }) {
			term.MatchFields = append(term.MatchFields, elsewhere)
		}
	}
	return spec
}

func (o *Observed) shrink(former *unstructured.Unstructured, spec any) []Write {
	detail := "gives up a pod, to make room for one of the " + workload.KindOf(&o.Controller.Spec).Kind
	return o.amend(former, spec, former.GetAnnotations()[workload.ServingAnnotation], detail)
}

// amend applies an edited copy of a workload's spec. That drops its digest, so it is written in full when it is next wanted.
func (o *Observed) amend(live *unstructured.Unstructured, spec any, serving, detail string) []Write {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(spec)
	if err != nil || len(drift("", fields, live.Object["spec"])) == 0 {
		return nil
	}
	ref, wanted := workload.RefOf(live), &unstructured.Unstructured{Object: map[string]any{"spec": fields}}
	workload.Identify(wanted, ref, o.Controller)
	wanted.SetAnnotations(map[string]string{workload.ServingAnnotation: serving})
	write := newWrite(reconcile.Update, ref, live, wanted)
	write.Details = []string{detail}
	return []Write{write}
}

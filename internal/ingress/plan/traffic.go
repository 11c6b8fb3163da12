package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/service"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine"
)

// markLoosenedTraffic compares what guards every request now with what will, and marks the change that brings that about.
// Both are read from the engine's own configuration, so fields, config, edits by hand and defaults all count.
func (o *Observed) markLoosenedTraffic(wanted []*unstructured.Unstructured, changes []Write) {
	at, running := causeOfTraffic(changes), o.latest()
	if at < 0 || len(wanted) == 0 || running.object == nil {
		return
	}
	now := engine.Pod{Container: workload.EngineContainer(running.template), ConfigMaps: map[string]map[string]string{}}
	for ref, object := range o.Objects {
		if ref.Kind == workload.ConfigMap {
			now.ConfigMaps[ref.Name] = dataOf(object)
		}
	}
	next := engine.Pod{ConfigMaps: map[string]map[string]string{}}
	for _, object := range wanted {
		switch ref := workload.RefOf(object); {
		case ref.RunsPods():
			next.Container = workload.EngineContainer(rolloutOf(object).template)
		case ref.Kind == workload.ConfigMap && o.Objects[ref] != nil:
			next.ConfigMaps[ref.Name] = appliedData(o.Objects[ref], object)
		case ref.Kind == workload.ConfigMap:
			next.ConfigMaps[ref.Name] = dataOf(object)
		}
	}
	before := o.Controller.DeepCopy()
	before.Spec.Publish.TLSAtLoadBalancer = o.endsTLSAtLoadBalancer()
	from, errFrom := routing.EngineOf(o.serving().Engine)
	to, errTo := routing.EngineOf(o.Controller.Spec.Engine)
	if errFrom == nil && errTo == nil {
		changes[at].Widens = append(changes[at].Widens, from.Traffic(before, now).Loosened(to.Traffic(o.Controller, next))...)
	}
}

// causeOfTraffic returns the index of the change by which requests are most likely to be handled differently, or -1.
func causeOfTraffic(changes []Write) int {
	for _, kind := range []schema.GroupVersionKind{workload.Deployment, workload.DaemonSet, workload.ConfigMap, service.Kind} {
		if at := slices.IndexFunc(changes, func(change Write) bool { return change.Ref.Kind == kind && change.Wanted != nil }); at >= 0 {
			return at
		}
	}
	return -1
}

func (o *Observed) endsTLSAtLoadBalancer() bool {
	if o.Service == nil || o.Service.Spec.Selector[v1alpha1.IngressControllerLabel] != o.Controller.Name {
		return o.Controller.Spec.Publish.TLSAtLoadBalancer
	}
	return slices.ContainsFunc(o.Service.Spec.Ports, func(port corev1.ServicePort) bool {
		return port.Name == engine.HTTPS && port.TargetPort.StrVal == engine.HTTP
	})
}

// published returns the IngressController as the Service is to follow it. The HTTP port moves to the port
// that redirects only once a ready pod has that, or a load balancer that checks it would take every node out.
func (o *Observed) published() *v1alpha1.IngressController {
	ready := slices.DeleteFunc(slices.Clone(o.Pods), func(pod corev1.Pod) bool {
		_, ready := podinfo.Ready(&pod)
		return !ready
	})
	redirects := func(pod corev1.Pod) bool {
		ports := workload.EngineContainer(corev1.PodTemplateSpec{Spec: pod.Spec}).Ports
		return slices.ContainsFunc(ports, func(port corev1.ContainerPort) bool { return port.Name == engine.Redirect })
	}
	if !engine.RedirectsOnOwnPort(&o.Controller.Spec) || len(ready) == 0 || slices.ContainsFunc(ready, redirects) {
		return o.Controller
	}
	waiting := o.Controller.DeepCopy()
	waiting.Spec.HTTP.RedirectToHTTPS = false
	return waiting
}

package plan

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/service"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/compare"
	"github.com/portico-k8s/portico/internal/routing/engine"
)

// markLoosenedTraffic compares what guards every request now with what will, and marks the change that brings that about.
// Both are read from the engine's own configuration, so fields, config, edits by hand and defaults all count.
func (o *Observed) markLoosenedTraffic(wanted []*unstructured.Unstructured, changes []Write) {
	before, after := o.sides(wanted)
	if at := causeOfTraffic(changes); at >= 0 && before.Engine != nil && after.Engine != nil {
		now, next := before.Engine.Traffic(before.Controller, before.Pod), after.Engine.Traffic(after.Controller, after.Pod)
		changes[at].Widens = append(changes[at].Widens, now.Loosened(next)...)
	}
}

// sides returns the engine as it runs, and as it would. A side's Engine is nil if there are no such pods.
func (o *Observed) sides(wanted []*unstructured.Unstructured) (before, after compare.Side) {
	side := func(controller *v1alpha1.IngressController, name v1alpha1.IngressEngine, pods rollout) compare.Side {
		found := compare.Side{Controller: controller, Pod: engine.Pod{
			Container: workload.EngineContainer(pods.template), Sidecar: workload.Sidecar(pods.template), ConfigMaps: map[string]map[string]string{},
		}}
		if pods.object != nil {
			found.Engine, _ = routing.EngineOf(name) // It is nil for a name that this release does not know.
		}
		return found
	}
	before, after = side(o.Controller.DeepCopy(), o.serving().Engine, o.latest()), side(o.Controller, o.Controller.Spec.Engine, rolloutIn(wanted))
	before.Controller.Spec.Publish.TLSAtLoadBalancer = o.endsTLSAtLoadBalancer()
	for ref, object := range o.Objects {
		if ref.Kind == workload.ConfigMap {
			before.Pod.ConfigMaps[ref.Name] = dataOf(object)
		}
	}
	for _, object := range wanted {
		switch ref := workload.RefOf(object); {
		case ref.Kind == workload.ConfigMap && o.Objects[ref] != nil:
			after.Pod.ConfigMaps[ref.Name] = appliedData(o.Objects[ref], object)
		case ref.Kind == workload.ConfigMap:
			after.Pod.ConfigMaps[ref.Name] = dataOf(object)
		}
	}
	return before, after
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
	ready := o.readyEngines()
	redirects := func(pod corev1.Container) bool {
		return slices.ContainsFunc(pod.Ports, func(port corev1.ContainerPort) bool { return port.Name == engine.Redirect })
	}
	if !engine.RedirectsOnOwnPort(&o.Controller.Spec) || len(ready) == 0 || slices.ContainsFunc(ready, redirects) {
		return o.Controller
	}
	waiting := o.Controller.DeepCopy()
	waiting.Spec.HTTP.RedirectToHTTPS = false
	return waiting
}

// holdsProxyProtocol reports whether the load balancer must not follow the spec yet. It sends PROXY headers for just as long as
// a ready pod believes them. Sooner, no pod could answer. If it stopped sooner, a client could send its own and claim any address.
func (o *Observed) holdsProxyProtocol() bool {
	ready, arg := o.readyEngines(), routing.TraitsOf(o.serving().Engine).ProxyProtocolArg
	believes := func(pod corev1.Container) bool { return strings.Contains(strings.Join(pod.Args, " "), arg) }
	return arg != "" && len(ready) > 0 && slices.ContainsFunc(ready, believes) != (o.Controller.Spec.Publish.ProxyProtocol != nil)
}

// readyEngines returns the engine's container of each ready pod.
func (o *Observed) readyEngines() (containers []corev1.Container) {
	for _, pod := range o.Pods {
		if _, ready := podinfo.Ready(&pod); ready {
			containers = append(containers, workload.EngineContainer(corev1.PodTemplateSpec{Spec: pod.Spec}))
		}
	}
	return containers
}

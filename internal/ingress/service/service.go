// Package service decides what becomes of an IngressController's Service. It starts from the Service
// as it is, or as it was, and changes only what the spec asks for, so that no allow-list is ever lost.
package service

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

// Kind is the Service's.
var Kind = corev1.SchemeGroupVersion.WithKind("Service")

// Input is what was read.
type Input struct {
	Controller *v1alpha1.IngressController
	// Live is nil if there is no Service of that name.
	Live *corev1.Service
	// Deleted is the last state of a Service that has gone since the status was written, if that was seen.
	Deleted *corev1.Service
	// Events are the provider's about Live. They are read only where platform.Judge has a use for them.
	Events []corev1.Event
	// Record is what an earlier IngressController of this name left. RecordErr says why that could not be read.
	Record    Record
	RecordErr error
	// PodsServe says that the IngressController has an available pod.
	PodsServe bool
	// HoldsProxy says that the pods are not yet as publish.proxyProtocol asks, so that the load balancer must keep its setting.
	HoldsProxy bool
}

// Plan is the decision.
type Plan struct {
	// Memory must be stored before anything is written.
	Memory Memory
	// Own is the live Service, if it is the IngressController's.
	Own *corev1.Service
	// Access is what Own's load balancer enforces now.
	Access platform.Access

	// NotOwned, when set, says that the Service is someone else's.
	NotOwned string
	// Refusals say what cannot be done.
	Refusals []string
	// RecreateRequired, when set, says what waits for publish.recreate.
	RecreateRequired string
	// AwaitsPods says that an adopted Service still leads to its earlier pods.
	AwaitsPods bool
	// AwaitsAddress says that a load balancer which is to be internal has yet to give up its external address.
	AwaitsAddress bool

	// Full applies the spec. Held is used when anything is refused: it only restores a missing Service, sets its ranges and closes the ways around them.
	Full, Held Step
	// Fallback is used when the API server refuses Full. It is Held, unless that would make a Service only to recreate it.
	Fallback Step
}

// Step is a write. Its zero value is none.
type Step struct {
	// Wanted is the Service to create, or to make of the live one.
	Wanted *corev1.Service
	// Recreate says to delete the live Service instead. Wanted follows once that has gone.
	Recreate bool
	// Details say what changes, and Widens how that lets more clients in.
	Details, Widens []string
}

// Ref names an IngressController's Service.
func Ref(controller *v1alpha1.IngressController) workload.Ref {
	return workload.Ref{Kind: Kind, Namespace: controller.Spec.Namespace, Name: controller.ServiceName()}
}

// Decide is a pure function.
func Decide(in Input) Plan {
	r, live := requestOf(in.Controller), in.Live
	plan := Plan{Memory: r.recall(in), Refusals: r.refusals}
	if live != nil {
		var own bool
		if own, plan.NotOwned = r.owns(live, plan.Memory); plan.NotOwned != "" {
			return plan
		}
		r.stillExternal = r.hasExternalAddress(live, plan.Memory)
		if own {
			plan.Own, plan.Memory = live, r.remember(plan.Memory, live, in.Events)
			plan.Access = r.inForce(live, plan.Memory)
		}
	}
	switch {
	case live != nil:
		r.change(&plan, in, live)
	case plan.Memory.Last != nil:
		r.change(&plan, in, successor(plan.Memory.Last, in.Controller))
	default:
		r.start(&plan, in)
	}
	return plan
}

// owns reports whether a Service is the IngressController's already, or else why it cannot become that.
func (r *request) owns(live *corev1.Service, memory Memory) (own bool, refusal string) {
	// `kubectl replace` can strip the label from a Service that is ours all the same.
	ref, known := Ref(r.controller), live.UID != "" && live.UID == memory.UID()
	if workload.NotOwned(r.controller, ref, live, "", known) != "" {
		return false, workload.NotOwned(r.controller, ref, live, "publish.adoptService", r.publish.AdoptService)
	}
	// It must not be stored in Memory, or the next decision would take its type for a manual edit and revert it.
	if found := cmp.Or(live.Spec.Type, corev1.ServiceTypeClusterIP); !known && found != r.serviceType {
		return false, fmt.Sprintf("%s is left from an earlier IngressController, and publish.type %s would change its type, %s: "+
			"delete the Service, or delete this IngressController with deletionPolicy Retain and make it again with the matching type",
			ref, r.publish.Type, found)
	}
	return true, ""
}

// start plans the IngressController's first Service.
func (r *request) start(plan *Plan, in Input) {
	wanted := r.first()
	if r.serviceType == corev1.ServiceTypeLoadBalancer {
		maps.Copy(wanted.Annotations, in.Record.inheritedBeside(r.publish.AllowedSourceRanges))
		if in.RecordErr != nil {
			plan.Refusals = append(plan.Refusals, "a new Service could lack an earlier one's allow-list: "+in.RecordErr.Error())
		}
	}
	wanted = r.closeNodePorts(r.restrict(r.merge(wanted), r.publish.AllowedSourceRanges, plan.Memory))
	refusals := slices.Concat(r.conflicts(wanted, wanted, true), r.unenforced(wanted, wanted, nil), r.unprovable(wanted, plan.Memory))
	if len(refusals) > 0 && !in.Record.IsEmpty() {
		refusals = append(refusals, "the new Service inherits an earlier one's access controls: to start afresh, delete the ConfigMap "+
			RecordName(r.controller.Name)+" in Portico's namespace")
	}
	plan.Refusals = append(plan.Refusals, refusals...)
	plan.Full = r.step(nil, nil, wanted, plan.Memory)
}

// change plans from base, which is the live Service or its remembered predecessor.
func (r *request) change(plan *Plan, in Input, base *corev1.Service) {
	live, memory, asked := in.Live, plan.Memory, r.publish.AllowedSourceRanges
	handedOver := HandedOver(base, r.controller)
	kept, wanted := r.keep(base, memory), r.merge(base)
	plan.Refusals = slices.Concat(plan.Refusals, r.conflicts(base, wanted, handedOver),
		r.unenforced(base, r.restrict(editable(wanted), asked, memory), slices.Concat(in.Events, memory.events(r))))
	if live == nil || plan.Own != nil {
		if handedOver {
			kept = r.closeNodePorts(kept)
		}
		plan.Held = r.step(live, base, kept, memory)
	}
	if live != nil || len(r.recreateCauses(base, wanted)) == 0 {
		plan.Fallback = plan.Held
	}
	if in.HoldsProxy && handedOver {
		r.keepProxyProtocol(base, wanted)
	}
	plan.AwaitsAddress = len(remainingExternal(wanted)) > 0

	var causes []string
	if live != nil && live.DeletionTimestamp == nil {
		causes = r.recreateCauses(live, wanted)
	}
	if len(causes) > 0 && r.publish.Recreate != v1alpha1.RecreateWhenNeeded {
		plan.RecreateRequired = r.whyRecreate(live, causes)
		if !handedOver && r.publish.Scope == v1alpha1.ScopeInternal && r.scopeOf(live) != v1alpha1.ScopeInternal {
			plan.Refusals = append(plan.Refusals, "the Service is not taken over while its load balancer may be External, since publish.scope is Internal")
		}
		r.keepLoadBalancer(live, wanted)
		causes = nil
	}
	if handedOver && len(causes) == 1 && r.statesScope(live) {
		causes = nil
	}
	plan.AwaitsPods = !handedOver && !in.PodsServe
	if plan.AwaitsPods || (live != nil && live.DeletionTimestamp != nil) {
		plan.Full = r.step(live, base, kept, memory)
		return
	}
	plan.Full = r.step(live, base, r.closeNodePorts(r.restrict(wanted, asked, memory)), memory)
	plan.Full.Recreate = len(causes) > 0
}

// restrict gives a Service the ranges that are asked for. Without any it keeps its own, or else gets the remembered ones.
func (r *request) restrict(service *corev1.Service, asked []string, memory Memory) *corev1.Service {
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer {
		return service
	}
	// Ranges that let everyone into an internal load balancer must wait while the Service may still have an external one.
	external := r.scopeOf(service) != v1alpha1.ScopeInternal || len(remainingExternal(service)) > 0
	tooSoon := r.publish.Scope == v1alpha1.ScopeInternal && external && platform.OpensToAll(asked)
	switch provider := platform.For(r.row.Name, service); {
	case len(asked) > 0 && !tooSoon && service.Annotations[r.row.RangesKey] == "":
		service.Spec.LoadBalancerSourceRanges = slices.Clone(asked)
		if provider.RangesInOnePlace {
			delete(service.Annotations, corev1.AnnotationLoadBalancerSourceRangesKey)
		}
	case len(platform.SourceRanges(service, r.row)) == 0:
		service.Spec.LoadBalancerSourceRanges = slices.Clone(memory.Ranges)
	case provider.RangesInFieldOnly && len(service.Spec.LoadBalancerSourceRanges) == 0:
		service.Spec.LoadBalancerSourceRanges = platform.SourceRanges(service)
	}
	return service
}

// step compares wanted with base, which is live or its remembered predecessor.
func (r *request) step(live, base, wanted *corev1.Service, memory Memory) Step {
	setFinalizer(wanted, r.serviceType == corev1.ServiceTypeLoadBalancer && wanted.DeletionTimestamp == nil)
	if live != nil && same(live, wanted) {
		return Step{}
	}
	if base == nil {
		return Step{Wanted: wanted, Details: r.summary(wanted), Widens: r.exposure(wanted, memory)}
	}
	if live == nil {
		base = r.withRemembered(base, memory)
	}
	return Step{Wanted: wanted, Details: r.differences(base, wanted), Widens: r.widening(base, wanted)}
}

func (r *request) withRemembered(service *corev1.Service, memory Memory) *corev1.Service {
	if len(platform.SourceRanges(service, r.row)) == 0 {
		service = service.DeepCopy()
		service.Spec.LoadBalancerSourceRanges = memory.Ranges
	}
	return service
}

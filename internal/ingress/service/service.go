// Package service decides what becomes of an IngressController's Service. It starts from the Service
// as it is, or as it was, and changes only what the spec asks for, so that no allow-list is ever lost.
package service

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	// PodsServe says that the IngressController has an available pod.
	PodsServe bool
}

// Plan is the decision.
type Plan struct {
	// Memory must be stored before anything is written.
	Memory Memory
	// Own is the live Service, if it is the IngressController's.
	Own *corev1.Service
	// Scope is the one in force.
	Scope v1alpha1.PublishScope

	// NotOwned, when set, says that the Service is someone else's.
	NotOwned string
	// Refusals say what cannot be done.
	Refusals []string
	// RecreateRequired, when set, says what waits for publish.recreate.
	RecreateRequired string
	// AwaitsPods says that an adopted Service still leads to its earlier pods.
	AwaitsPods bool
	// AwaitsAddress says that ranges which let everyone in wait for the load balancer to give up its external address.
	AwaitsAddress bool

	// Full applies the spec. Held is used when anything is refused: it only restores a missing Service and sets its ranges.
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
	plan := Plan{Memory: Recall(&in.Controller.Status).after(in.Deleted, r.row), Refusals: r.refusals}
	if live != nil {
		// `kubectl replace` can strip the label from a Service that is ours all the same.
		known := live.UID != "" && live.UID == plan.Memory.UID()
		if workload.NotOwned(in.Controller, Ref(in.Controller), live, "", known) == "" {
			// Return before it is stored in Memory, or the next decision would take its type for a manual edit and revert it.
			if found := cmp.Or(live.Spec.Type, corev1.ServiceTypeClusterIP); !known && found != r.serviceType {
				plan.NotOwned = fmt.Sprintf("%s is left from an earlier IngressController, and publish.type %s would change its type, %s: "+
					"delete the Service, or delete this IngressController with deletionPolicy Retain and make it again with the matching type",
					Ref(in.Controller), r.publish.Type, found)
				return plan
			}
			plan.Own, plan.Memory = live, plan.Memory.after(live, r.row)
			plan.Scope = r.row.ScopeOf(live.Annotations)
		} else {
			plan.NotOwned = workload.NotOwned(in.Controller, Ref(in.Controller), live, "publish.adoptService", r.publish.AdoptService)
		}
		if plan.NotOwned != "" {
			return plan
		}
	}

	base := live
	if base == nil && plan.Memory.Last != nil {
		base = successor(plan.Memory.Last, in.Controller, r.row)
	}
	if base == nil {
		wanted := r.restrict(r.merge(r.first()), plan.Memory)
		plan.Refusals = append(plan.Refusals, r.conflicts(wanted, wanted, true)...)
		plan.Full = r.step(nil, nil, wanted, plan.Memory)
		return plan
	}

	handedOver := HandedOver(base, in.Controller)
	kept, wanted := r.restrict(editable(base), plan.Memory), r.merge(base)
	kept.Labels[v1alpha1.IngressControllerLabel] = in.Controller.Name
	plan.Refusals = append(plan.Refusals, r.conflicts(base, wanted, handedOver)...)
	if live == nil || plan.Own != nil {
		plan.Held = r.step(live, base, kept, plan.Memory)
	}
	if live != nil || len(r.recreateCauses(base, wanted)) == 0 {
		plan.Fallback = plan.Held
	}
	plan.AwaitsAddress = len(remainingExternal(wanted)) > 0 &&
		platform.OpensToAll(r.publish.AllowedSourceRanges) && !platform.OpensToAll(platform.SourceRanges(kept, r.row))

	var causes []string
	if live != nil && live.DeletionTimestamp == nil {
		causes = r.recreateCauses(live, wanted)
	}
	if len(causes) > 0 && r.publish.Recreate != v1alpha1.RecreateWhenNeeded {
		plan.RecreateRequired = fmt.Sprintf("%s cannot change %s in place. The Service must be deleted and made again, which stops all traffic "+
			"until the new load balancer is up, and is likely to change the address. Set publish.recreate to WhenNeeded, or undo the change",
			r.row.Name, strings.Join(causes, " or "))
		r.keepLoadBalancer(live, wanted)
		causes = nil
	}
	plan.AwaitsPods = !handedOver && !in.PodsServe
	if plan.AwaitsPods || (live != nil && live.DeletionTimestamp != nil) {
		plan.Full = r.step(live, base, kept, plan.Memory)
		return plan
	}
	plan.Full = r.step(live, base, r.restrict(wanted, plan.Memory), plan.Memory)
	plan.Full.Recreate = len(causes) > 0
	return plan
}

// restrict gives a Service the spec's ranges. Without any there it keeps its own, or else gets the remembered ones.
func (r *request) restrict(service *corev1.Service, memory Memory) *corev1.Service {
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer {
		return service
	}
	asked := r.publish.AllowedSourceRanges
	// Ranges that let everyone into an internal load balancer must wait while the Service still has an external one.
	external := r.row.ScopeOf(service.Annotations) == v1alpha1.ScopeExternal || len(remainingExternal(service)) > 0
	tooSoon := r.publish.Scope == v1alpha1.ScopeInternal && external && platform.OpensToAll(asked)
	switch {
	case len(asked) > 0 && !tooSoon && service.Annotations[r.row.RangesKey] == "":
		service.Spec.LoadBalancerSourceRanges = slices.Clone(asked)
	case len(platform.SourceRanges(service, r.row)) == 0:
		service.Spec.LoadBalancerSourceRanges = slices.Clone(memory.Ranges)
	}
	return service
}

// step compares wanted with base, which is live or its remembered predecessor.
func (r *request) step(live, base, wanted *corev1.Service, memory Memory) Step {
	if live != nil && same(live, wanted) {
		return Step{}
	}
	if base == nil {
		return Step{Wanted: wanted, Details: r.summary(wanted), Widens: r.exposure(wanted)}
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

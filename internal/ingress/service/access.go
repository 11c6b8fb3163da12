package service

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

// hasExternalAddress sees through an annotation that was changed by hand, where that does not change the load balancer.
func (r *request) hasExternalAddress(live *corev1.Service, memory Memory) bool {
	status := &r.controller.Status
	return !r.row.ScopeInPlace && status.Scope == v1alpha1.ScopeExternal && live.UID == memory.UID() &&
		slices.ContainsFunc(LoadBalancerAddresses(live), func(address string) bool { return slices.Contains(status.Addresses, address) })
}

// scopeOf returns the scope of the live Service's load balancer, if the Service were as given.
func (r *request) scopeOf(service *corev1.Service) v1alpha1.PublishScope {
	if r.stillExternal {
		return v1alpha1.ScopeExternal
	}
	return r.row.ScopeOf(service)
}

// inForce adds to the platform's rule what only the Service's history tells.
func (r *request) inForce(live *corev1.Service, memory Memory) platform.Access {
	access := platform.Judge(r.row.Name, live, memory.events(r))
	switch {
	case len(r.row.Scopes) == 0:
		access.Scope = ""
	case access.Scope != v1alpha1.ScopeExternal && (r.stillExternal || len(remainingExternal(live)) > 0):
		access.Scope = v1alpha1.ScopeExternal
		access.ScopeVerdict = platform.Verdict{Enforcement: platform.NotEnforced, Reason: "the load balancer still has its external address"}
	}
	return access
}

// unenforced says what the platform would ignore, invert or override of a Service that is to replace base, or why it would pass no traffic.
func (r *request) unenforced(base, wanted *corev1.Service, events []corev1.Event) (refusals []string) {
	if r.serviceType != corev1.ServiceTypeLoadBalancer {
		return nil
	}
	if policy := wanted.Spec.IPFamilyPolicy; !ptr.Equal(policy, base.Spec.IPFamilyPolicy) && ptr.Deref(policy, "") == corev1.IPFamilyPolicyPreferDualStack {
		wanted.Spec.IPFamilies = nil // The API server may add one.
	}
	access, provider := platform.Judge(r.row.Name, wanted, events), platform.For(r.row.Name, wanted)
	switch scope := r.publish.Scope; {
	case len(r.row.Scopes) == 0 || provider.ScopeOf(wanted) == scope:
	case wanted.Spec.LoadBalancerClass == nil:
		refusals = append(refusals, fmt.Sprintf("publish.scope would have no effect, because the Service's annotations give it to %s: set %s to %s",
			provider.Name, r.row.Claim.Key, strings.Join(r.row.Claim.Values, " or ")))
	case provider.ScopeOf(wanted) != "":
		refusals = append(refusals, fmt.Sprintf("publish.scope is %s, but the loadBalancerClass %s makes the load balancer %s: change one of them",
			scope, ptr.Deref(wanted.Spec.LoadBalancerClass, ""), provider.ScopeOf(wanted)))
	case scope == v1alpha1.ScopeInternal:
		refusals = append(refusals, "publish.scope would have no effect with this loadBalancerClass: "+access.ScopeVerdict.Reason)
	}
	switch verdict := access.RangesVerdict; {
	case len(access.Ranges) > 0 && platform.InvertsRanges(wanted):
		refusals = append(refusals, "the source ranges would be inverted: "+verdict.Reason)
	case platform.Limits(access.Ranges) && verdict.Enforcement == platform.NotEnforced:
		refusals = append(refusals, "the source ranges would not be enforced: "+verdict.Reason+
			". To do without them, set publish.allowedSourceRanges to 0.0.0.0/0")
	}
	return append(refusals, access.Faults...)
}

// unprovable refuses ranges on a first Service that would be open before it showed whether they work.
func (r *request) unprovable(wanted *corev1.Service, memory Memory) []string {
	ranges, provider := platform.SourceRanges(wanted), platform.For(r.row.Name, wanted)
	if !provider.RangesNeedIP || !platform.Limits(ranges) || wanted.Spec.LoadBalancerIP != "" || slices.Equal(ranges, memory.Ranges) {
		return nil
	}
	return []string{fmt.Sprintf("the source ranges may not be enforced: on %s they work only for a load balancer with an IP address, and a VPC's "+
		"has a host name. Limit a VPC's by its security group. For another, set publish.addresses, or add the ranges once it has its IP", provider.Name)}
}

// keep returns what becomes of a Service while the spec is held back. It gets the spec's ranges, unless those would do harm.
func (r *request) keep(base *corev1.Service, memory Memory) *corev1.Service {
	kept, restricted := r.restrict(editable(base), nil, memory), r.restrict(editable(base), r.publish.AllowedSourceRanges, memory)
	was, would := platform.Judge(r.row.Name, kept, nil), platform.Judge(r.row.Name, restricted, nil)
	lapses := was.RangesVerdict.Enforcement != platform.NotEnforced && would.RangesVerdict.Enforcement == platform.NotEnforced
	adds := len(was.Ranges) == 0 && platform.AddsToRanges(base)
	if !platform.InvertsRanges(base) && !lapses && !adds && len(would.Faults) <= len(was.Faults) {
		kept = restricted
	}
	kept.Labels[v1alpha1.IngressControllerLabel] = r.controller.Name
	return kept
}

// closeNodePorts takes away the node ports that lead around an allow-list, unless the load balancer or the spec needs them.
func (r *request) closeNodePorts(service *corev1.Service) *corev1.Service {
	if !platform.Limits(service.Spec.LoadBalancerSourceRanges) || platform.NeedsNodePorts(r.row.Name, service) {
		return service
	}
	service.Spec.AllocateLoadBalancerNodePorts = new(false)
	freeNodePorts(service, r.publish.NodePorts)
	return service
}

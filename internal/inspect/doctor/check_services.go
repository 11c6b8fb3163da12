package doctor

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

// unrouted are the networks, besides the private ones, that clouds use inside and the internet does not route.
var unrouted = []netip.Prefix{netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("240.0.0.0/4")}

func (e *exam) checkServices() {
	e.needs(services, e.services.err, e.controllers.err)
	owners := map[object.Ref]*v1alpha1.IngressController{}
	for _, controller := range e.controllers.items {
		owners[topology.ServiceOf(controller)] = controller
	}
	for _, service := range e.services.items {
		if addresses := service.Spec.ExternalIPs; len(addresses) > 0 {
			e.find(ExternalIPsUsed, object.RefOf(object.Service, service), "spec.externalIPs is deprecated, and holds %s", join(addresses))
		}
		if service.Spec.Type == corev1.ServiceTypeLoadBalancer {
			owner := owners[object.RefOf(object.Service, service)]
			e.checkScope(service, owner)
			e.checkRanges(service, owner)
		}
	}
}

func (e *exam) checkScope(service *corev1.Service, owner *v1alpha1.IngressController) {
	var asker string
	switch {
	case owner != nil && owner.Spec.Publish.Scope == v1alpha1.ScopeInternal:
		asker = "the IngressController " + owner.Name
	case topology.AnnotatedScope(service) == v1alpha1.ScopeInternal:
		asker = "an annotation"
	default:
		return
	}
	for _, point := range service.Status.LoadBalancer.Ingress {
		if IsPublic(point.IP) {
			e.find(InternalAddressIsPublic, object.RefOf(object.Service, service), "%s asks for an internal load balancer, but it has the address %s", asker, point.IP)
		}
	}
}

// IsPublic judges IPv4 only: an internal load balancer's IPv6 address may well be a global one.
func IsPublic(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Is4() && address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(unrouted, func(network netip.Prefix) bool { return network.Contains(address) })
}

func (e *exam) checkRanges(service *corev1.Service, owner *v1alpha1.IngressController) {
	ref, lists := object.RefOf(object.Service, service), platform.AllowLists(service, platform.All...)
	var inForce platform.AllowList
	if len(lists) > 0 {
		inForce = lists[0]
	}
	for _, other := range lists {
		if admits(other.Ranges) != admits(inForce.Ranges) {
			e.find(SourceRangesDiffer, ref, "%s asks for %s, but %s lets in %s", other.Place, admits(other.Ranges), inForce.Place, admits(inForce.Ranges))
		}
	}
	if owner == nil || len(owner.Spec.Publish.AllowedSourceRanges) == 0 {
		return
	}
	if asked := owner.Spec.Publish.AllowedSourceRanges; admits(asked) != admits(inForce.Ranges) {
		e.find(SourceRangesDiffer, ref, "the IngressController %s asks for %s, but the Service lets in %s", owner.Name, admits(asked), admits(inForce.Ranges))
	}
}

// admits gives the same words for all spellings of a list.
func admits(ranges []string) string {
	var networks []string
	for _, text := range ranges {
		if network, err := netip.ParsePrefix(strings.TrimSpace(text)); err == nil {
			text = network.Masked().String()
		}
		networks = append(networks, text)
	}
	if !slices.ContainsFunc(networks, func(network string) bool { return !strings.HasSuffix(network, "/0") }) {
		networks = nil
	}
	slices.Sort(networks)
	return cmp.Or(join(slices.Compact(networks)), "everyone")
}

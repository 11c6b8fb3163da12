package platform

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// Observe is Judge for a Service of which nobody has said the platform, and whose annotations may be left from another.
// It says Internal, or that ranges are enforced, only if that holds on each platform that the Service or a node's
// provider ID points to. It says External only if that is shown.
func Observe(service *corev1.Service, providerID string) Access {
	access := Judge("", service, nil)
	external := false
	for _, one := range readings(service, providerID) {
		row := For(one.name, one.service)
		theirs := Judge(one.name, one.service, nil)
		external = external || (theirs.Scope == v1alpha1.ScopeExternal && row.showsExternal(service, one.name != ""))
		if access.Scope == v1alpha1.ScopeInternal && theirs.Scope != v1alpha1.ScopeInternal {
			access.Scope, access.ScopeVerdict = "", unknown("the Service may be on %s, which does not read that it is to be internal", row.Name)
		}
		if access.RangesVerdict.Enforcement == Enforced && theirs.RangesVerdict.Enforcement != Enforced {
			access.RangesVerdict = unknown("the Service may be on %s, where %s", row.Name, theirs.RangesVerdict.Reason)
		}
	}
	row := For("", service)
	switch {
	case access.ScopeVerdict.Enforcement == NotEnforced:
	case external:
		access.Scope, access.ScopeVerdict = v1alpha1.ScopeExternal, Verdict{Enforced, "the load balancer is External"}
	case access.Scope == v1alpha1.ScopeExternal:
		access.Scope, access.ScopeVerdict = "", unknown("only an annotation, which may be left from another cluster, points to %s", row.Name)
	case access.Scope == v1alpha1.ScopeInternal && row.GivesIP && hasOnlyNames(service):
		access.Scope, access.ScopeVerdict = "", unknown("%s gives a load balancer an IP address, so another provider has made this one", row.Name)
	}
	return access
}

// reading is a Service as one provider finds it.
type reading struct {
	name    v1alpha1.Platform
	service *corev1.Service
}

// readings returns the Service once for each provider that may act on it. A class leaves only one.
func readings(service *corev1.Service, providerID string) (all []reading) {
	if classOf(service) != "" {
		return []reading{{"", service}}
	}
	// A cloud's nodes do not rule out another provider, such as MetalLB.
	if name := Detect(&corev1.Service{}, providerID); name != "" {
		all = append(all, reading{name, service})
	}
	for _, row := range All {
		if hasKey(service, row.KeyPrefixes) {
			own := *service
			own.Annotations = maps.Clone(service.Annotations)
			maps.DeleteFunc(own.Annotations, func(key, _ string) bool { return !hasAnyPrefix(key, row.KeyPrefixes) && isProviders(key) })
			all = append(all, reading{"", &own})
		}
	}
	return all
}

func isProviders(key string) bool {
	return slices.ContainsFunc(All, func(row Platform) bool { return hasAnyPrefix(key, row.KeyPrefixes) })
}

// showsExternal is for a Service that the provider takes for External. Either it says so itself, or that is the
// default of a provider that is surely the one, and no address speaks against it.
func (p Platform) showsExternal(service *corev1.Service, named bool) bool {
	for _, scope := range p.Scopes {
		if value := service.Annotations[scope.Key]; value != "" && (value == scope.External || strings.EqualFold(value, "false")) {
			return true
		}
	}
	chosen := named || p.hasClassOf(service) || hasKey(service, p.Transient)
	for _, value := range p.Selects {
		chosen = chosen || value != ""
	}
	return chosen && (len(service.Status.LoadBalancer.Ingress) == 0 || hasOnlyNames(service))
}

func hasOnlyNames(service *corev1.Service) bool {
	points := service.Status.LoadBalancer.Ingress
	return len(points) > 0 && !slices.ContainsFunc(points, func(point corev1.LoadBalancerIngress) bool { return point.IP != "" })
}

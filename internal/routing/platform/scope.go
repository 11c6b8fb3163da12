package platform

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// AsksInternal reports whether annotations are meant to make a load balancer internal, in whatever spelling.
func (p Platform) AsksInternal(annotations map[string]string) bool {
	for _, scope := range p.Scopes {
		says := func(value string) bool { return value != "" && strings.EqualFold(value, annotations[scope.Key]) }
		if internal := slices.ContainsFunc(scope.Internal, says); internal || says(scope.External) {
			return internal
		}
	}
	return false
}

// AnnotatedScope returns the scope that the provider reads from annotations. It is "" if there are no scopes, or if they do not tell.
func (p Platform) AnnotatedScope(annotations map[string]string) v1alpha1.PublishScope {
	for _, scope := range p.Scopes {
		switch value := annotations[scope.Key]; {
		case value == "":
		case slices.Contains(scope.Internal, value), scope.InternalUnless != "" && value != scope.InternalUnless:
			return v1alpha1.ScopeInternal
		case scope.External == "" || value == scope.External:
			return v1alpha1.ScopeExternal
		default:
			return ""
		}
	}
	if len(p.Scopes) == 0 || p.NoDefaultScope {
		return ""
	}
	return v1alpha1.ScopeExternal
}

// ScopeOf returns the scope that the provider reads from a Service's class, or else from its annotations.
func (p Platform) ScopeOf(service *corev1.Service) v1alpha1.PublishScope {
	for prefix, scope := range p.ScopeClasses {
		if strings.HasPrefix(classOf(service), prefix) {
			return scope
		}
	}
	return p.AnnotatedScope(service.Annotations)
}

// SetScope edits annotations so that they ask for a scope.
func (p Platform) SetScope(annotations map[string]string, scope v1alpha1.PublishScope) {
	for i, key := range p.Scopes {
		delete(annotations, key.Key)
		switch {
		case i > 0:
		case scope == v1alpha1.ScopeInternal:
			annotations[key.Key] = key.Internal[0]
		case key.External != "":
			annotations[key.Key] = key.External
		}
	}
}

// ExpectedScope returns the scope that a spec's load balancer will have, or "" if that is unknown.
func ExpectedScope(publish *v1alpha1.IngressPublish) v1alpha1.PublishScope {
	if publish.Scope != v1alpha1.ScopeInternal {
		return publish.Scope
	}
	row := Of(publish.Platform)
	service := &corev1.Service{Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, LoadBalancerClass: &publish.LoadBalancerClass}}
	service.Annotations = labels.Merge(labels.Merge(row.Initial, publish.Annotations), row.Selects)
	row.SetScope(service.Annotations, publish.Scope)
	return Judge(row.Name, service, nil).Scope
}

func (p Platform) judgeScope(service *corev1.Service) (v1alpha1.PublishScope, Verdict) {
	scope, annotations := p.ScopeOf(service), service.Annotations
	public := slices.IndexFunc(service.Status.LoadBalancer.Ingress, func(point corev1.LoadBalancerIngress) bool { return IsPublic(point.IP) })
	switch {
	case len(p.Scopes) == 0:
		return "", unknown("%s has no scopes", p.Name)
	case scope == "":
		return "", unknown("%s does not say which scope the load balancer has: set it to the value for that scope, %s or %s",
			p.Scopes[0].Key, p.Scopes[0].Internal[0], p.Scopes[0].External)
	case annotations[p.ReuseKey] != "":
		return "", unknown("the existing load balancer that %s names keeps the scope that it was made with", p.ReuseKey)
	case scope == v1alpha1.ScopeInternal && public >= 0:
		return "", unknown("the Service asks for an internal load balancer, but has the public address %s", service.Status.LoadBalancer.Ingress[public].IP)
	case scope == v1alpha1.ScopeInternal || !p.AsksInternal(annotations):
		return scope, Verdict{Enforced, fmt.Sprintf("%s makes the load balancer %s", p.Name, scope)}
	case p.AnnotatedScope(annotations) == v1alpha1.ScopeInternal:
		return scope, notEnforced("the loadBalancerClass %s makes the load balancer External, whatever the annotations say", classOf(service))
	}
	return scope, notEnforced("%s takes the load balancer for External unless %s is exactly %q", p.Name, p.Scopes[0].Key, p.Scopes[0].Internal[0])
}

// unrouted are the networks, besides the private ones, that clouds use inside and the internet does not route.
var unrouted = []netip.Prefix{netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("240.0.0.0/4")}

// IsPublic judges IPv4 only: an internal load balancer's IPv6 address may well be a global one.
func IsPublic(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Is4() && address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(unrouted, func(network netip.Prefix) bool { return network.Contains(address) })
}

package ingress

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/traefik"
)

// albAction is the port name by which the AWS Load Balancer Controller is sent to an annotation, not a Service.
const albAction = "use-annotation"

// routeBuilder builds the routes of one Ingress.
type routeBuilder struct {
	topology source.Topology
	full     *networkingv1.Ingress
	nginx    routing.NginxAnnotations
	isALB    bool
	// traefik is nil unless Traefik has more to say of the rules.
	traefik traefik.IngressRules
	// common holds the fields that are the same for every host.
	common source.Route
	routes source.Routes
}

func routes(one source.Inspected, t source.Topology) []source.Route {
	full, kept := one.Full.(*networkingv1.Ingress), one.Object.(*Ingress)
	controller := t.Classes().ControllerOf(full)
	b := routeBuilder{topology: t, full: full, nginx: controller.NginxAnnotations(full), routes: source.Routes{}}
	b.common = source.Route{
		OneLabelWildcard: true, Addresses: kept.Addresses, EntryPoint: entryPoint(t, controller, kept.Addresses),
		TargetPorts: targetPorts(full, controller), Public: publicSetting(full, controller), PassesTLS: b.nginx.PassesTLS,
	}
	b.isALB = controller.Software() == albController || (controller.Software() == "" && controller.ClassName == "alb")
	if b.traefik = traefik.ForIngress(t, full, controller); b.traefik != nil {
		b.common.HostOrder = source.RankOnly
	}
	b.addRules()
	for _, host := range kept.TLSHosts {
		b.route(host)
	}
	for _, requested := range t.Requested(kept) {
		b.route(requested.Host).Addresses = requested.Addresses
	}
	b.addAliases()
	b.addCertificates()
	return b.routes.Sorted()
}

// route returns the one for a host, which it adds if needed.
func (b *routeBuilder) route(host string) *source.Route {
	return b.routes.For(dnsname.Canonical(host), b.common)
}

func (b *routeBuilder) addRules() {
	for i, written := range b.full.Spec.Rules {
		route := b.route(written.Host)
		for _, path := range ptr.Deref(written.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			pathType := ptr.Deref(path.PathType, networkingv1.PathTypeImplementationSpecific)
			rule := b.rule(source.PathType(pathType), path.Path, path.Backend)
			if b.isALB {
				b.addALBRule(i, written.Host, path.Backend, rule)
				continue
			}
			if b.nginx.IsRegex(pathType, path.Path) {
				rule.Type = source.RegularExpression
			}
			b.add(route, rule, &path)
		}
	}
	if fallback := b.full.Spec.DefaultBackend; fallback != nil {
		if len(b.routes) == 0 {
			b.route(dnsname.AnyHost)
		}
		for _, route := range b.routes {
			b.add(route, b.rule(source.Default, "", *fallback), nil)
		}
	}
}

// add takes no path for the default backend.
func (b *routeBuilder) add(route *source.Route, rule source.Rule, path *networkingv1.HTTPIngressPath) {
	if b.traefik == nil {
		route.Rules = append(route.Rules, rule)
	} else {
		route.Rules = append(route.Rules, b.traefik(rule, route.Host, path)...)
	}
}

func (b *routeBuilder) rule(pathType source.PathType, path string, to networkingv1.IngressBackend) source.Rule {
	rule := source.Rule{Type: pathType, Path: path, LoosePattern: true, Conditional: b.nginx.Canary, Redirect: b.nginx.Redirect}
	if to.Service != nil && to.Service.Port.Name != albAction {
		rule.Backends = []source.Backend{b.topology.Backend(source.BackendRef{
			Service:  object.Ref{Kind: object.Service, Namespace: b.full.Namespace, Name: to.Service.Name},
			PortName: to.Service.Port.Name, PortNumber: to.Service.Port.Number, Protocol: corev1.ProtocolTCP,
		})}
	}
	return rule
}

func (b *routeBuilder) addAliases() {
	for _, alias := range b.nginx.Aliases {
		_, listed := b.routes[alias.Name]
		route := b.route(alias.Name)
		if len(route.Rules) > 0 {
			continue
		}
		route.AliasOf, route.Rules, route.NoRecord = alias.Of, b.routes[alias.Of].Rules, route.NoRecord || !listed
		if alias.Redirects {
			route.Rules = []source.Rule{{Type: source.Prefix, Path: "/", Redirect: alias.Of, LoosePattern: true}}
		}
	}
}

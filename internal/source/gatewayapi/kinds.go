// Package gatewayapi holds the source kinds of the Gateway API, and the rule by which a route attaches to a listener.
package gatewayapi

import (
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
)

// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=gateways;listenersets,verbs=list;watch
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=httproutes;grpcroutes;tlsroutes;tcproutes;udproutes,verbs=list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=gateways.gateway.networking.k8s.io
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=listenersets.gateway.networking.k8s.io
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=httproutes.gateway.networking.k8s.io
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=grpcroutes.gateway.networking.k8s.io
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=tlsroutes.gateway.networking.k8s.io
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=tcproutes.gateway.networking.k8s.io
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=udproutes.gateway.networking.k8s.io

const gatewayGroup = "gateway.networking.k8s.io"

// Their lines in the table.
var (
	Gateways     = gatewayKind()
	ListenerSets = parentKind(object.ListenerSet, "listenersets", reduceListenerSet, "v1")

	HTTPRoutes = routeKind(object.HTTPRoute, "httproutes", source.HTTPPaths, "v1", "v1beta1", "v1alpha2")
	GRPCRoutes = routeKind(object.GRPCRoute, "grpcroutes", source.Connections, "v1", "v1alpha2")
	TLSRoutes  = routeKind(object.TLSRoute, "tlsroutes", source.Connections, "v1", "v1alpha3", "v1alpha2")
	TCPRoutes  = routeKind(object.TCPRoute, "tcproutes", source.Connections, "v1", "v1alpha2")
	UDPRoutes  = routeKind(object.UDPRoute, "udproutes", source.Connections, "v1", "v1alpha2")
)

// protocols are those of the listeners that each kind of route can attach to.
var protocols = map[object.Kind][]string{
	object.HTTPRoute: {"HTTP", "HTTPS"},
	object.GRPCRoute: {"HTTP", "HTTPS"},
	object.TLSRoute:  {"TLS"},
	object.TCPRoute:  {"TCP", "TLS"},
	object.UDPRoute:  {"UDP"},
}

func gatewayKind() *source.Kind {
	kind := parentKind(object.Gateway, "gateways", reduceGateway, "v1", "v1beta1", "v1alpha2")
	kind.Claim = source.ClaimFunc((*Gateway).claim)
	kind.EntryPoint = func(one source.Inspected, t source.Topology) *source.EntryPoint {
		return entryPoint(t, resolvedParent{gateway: one.Object.(*Gateway), gatewayRef: one.Metadata().Ref})
	}
	return kind
}

func parentKind[Kept source.Object](name object.Kind, plural string, reduce func(*fullParent) Kept, versions ...string) *source.Kind {
	resource := store.ForeignKind[parentSpec, parentStatus](name, gatewayGroup, plural, versions...)
	return &source.Kind{
		Watch:    source.Query(resource, reduce),
		Admitted: parentAdmitted,
		Parent:   true,

		Inspect:      source.InspectQuery(resource, reduce),
		Traffic:      source.Connections,
		Certificates: certificates,
	}
}

// routeKind declares the resource twice, so that the operator never decodes a route's rules.
func routeKind(name object.Kind, plural string, traffic source.Traffic, versions ...string) *source.Kind {
	watch := source.Query(store.ForeignKind[routeSpec, routeStatus](name, gatewayGroup, plural, versions...),
		func(full *store.Foreign[routeSpec, routeStatus]) *Route {
			return reduceRoute(name, &full.ObjectMeta, full.Spec, full.Status)
		})
	watch.Indirect = lostAcceptance
	inspect := source.InspectQuery(store.ForeignKind[routeSpecWithRules, routeStatus](name, gatewayGroup, plural, versions...),
		func(full *fullRoute) *Route {
			return reduceRoute(name, &full.ObjectMeta, full.Spec.routeSpec, full.Status)
		})
	return &source.Kind{
		Watch:                watch,
		Claim:                source.ClaimFunc((*Route).claim),
		Admitted:             routeAdmitted,
		Unserved:             unserved,
		Default:              true,
		ImpliedBy:            source.ByGateway,
		AddressesByNamespace: true,

		Inspect:  inspect,
		Reads:    []*store.Kind{referenceGrants, backendTLSPolicies},
		Noun:     "route",
		Traffic:  traffic,
		Attaches: true,
		Routes:   routes,
	}
}

// Package source has the kinds that claim names or route requests, each reduced to what Portico reads of it.
package source

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
)

// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingresses,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=services;namespaces;nodes,verbs=list;watch
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=list;watch
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=gateways;listenersets;httproutes;grpcroutes;tlsroutes;tcproutes;udproutes,verbs=list;watch
// +kubebuilder:rbac:groups=externaldns.k8s.io,resources=dnsendpoints,verbs=list;watch
// +kubebuilder:rbac:groups=portico.dev,resources=ingresscontrollers,verbs=list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=gateways.gateway.networking.k8s.io;listenersets.gateway.networking.k8s.io;httproutes.gateway.networking.k8s.io;grpcroutes.gateway.networking.k8s.io;tlsroutes.gateway.networking.k8s.io;tcproutes.gateway.networking.k8s.io;udproutes.gateway.networking.k8s.io;dnsendpoints.externaldns.k8s.io;ingresscontrollers.portico.dev

// Kinds are all that claims are made of.
var Kinds = Queries{
	object.Ingress:       Query(store.Ingresses, reduceIngress),
	object.Service:       Query(store.Services, reduceService),
	object.EndpointSlice: sliceQuery(),
	object.Namespace:     Query(store.Namespaces, reduceNamespace),
	object.Node:          Query(store.Nodes, reduceNode),

	object.Gateway:     foreignQuery(object.Gateway, gatewayGroup, "gateways", reduceGateway, "v1", "v1beta1", "v1alpha2"),
	object.ListenerSet: foreignQuery(object.ListenerSet, gatewayGroup, "listenersets", reduceListenerSet, "v1"),
	object.HTTPRoute:   routeQuery(object.HTTPRoute, "httproutes", "v1", "v1beta1", "v1alpha2"),
	object.GRPCRoute:   routeQuery(object.GRPCRoute, "grpcroutes", "v1", "v1alpha2"),
	object.TLSRoute:    routeQuery(object.TLSRoute, "tlsroutes", "v1", "v1alpha3", "v1alpha2"),
	object.TCPRoute:    routeQuery(object.TCPRoute, "tcproutes", "v1", "v1alpha2"),
	object.UDPRoute:    routeQuery(object.UDPRoute, "udproutes", "v1", "v1alpha2"),
	object.DNSEndpoint: foreignQuery(object.DNSEndpoint, "externaldns.k8s.io", "dnsendpoints", reduceDNSEndpoint, "v1alpha1"),

	object.IngressController: Query(store.IngressControllers, reduceIngressController),
}

// Query reads a kind whose objects may be named in ownership marks, and whose deletion removes something.
func Query[Full client.Object, Kept Object](kind *store.Kind, reduce func(Full) Kept) *store.Query[Object] {
	return store.Reducing(store.Selection{Kind: kind, ValidNames: true, ConfirmDeletions: true}, func(full Full) Object { return reduce(full) })
}

func foreignQuery[Spec, Status any](
	kind object.Kind, group, plural string, reduce func(*store.Foreign[Spec, Status]) Object, versions ...string,
) *store.Query[Object] {
	return Query(store.ForeignKind[Spec, Status](kind, group, plural, versions...), reduce)
}

func routeQuery(kind object.Kind, plural string, versions ...string) *store.Query[Object] {
	query := foreignQuery(kind, gatewayGroup, plural, routeReducer(kind), versions...)
	query.Indirect = lostAcceptance
	return query
}

func sliceQuery() *store.Query[Object] {
	query := Query(store.EndpointSlices, reduceEndpointSlice)
	query.Parent = func(slice Object) string { return slice.(*EndpointSlice).Service }
	return query
}

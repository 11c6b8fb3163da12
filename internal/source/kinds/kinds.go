// Package kinds is the table of source kinds.
package kinds

import (
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/dnsendpoint"
	"github.com/portico-k8s/portico/internal/source/gatewayapi"
	"github.com/portico-k8s/portico/internal/source/ingress"
	"github.com/portico-k8s/portico/internal/source/ingresscontroller"
	"github.com/portico-k8s/portico/internal/source/istio"
	"github.com/portico-k8s/portico/internal/source/node"
	"github.com/portico-k8s/portico/internal/source/openshift"
	"github.com/portico-k8s/portico/internal/source/service"
	"github.com/portico-k8s/portico/internal/source/traefik"
)

// All is in the order in which messages list kinds. Tests tie it to the CRD's enum and to the operator's role.
var All = []*source.Kind{
	ingress.Kind,
	service.Kind,
	gatewayapi.Gateways,
	gatewayapi.ListenerSets,
	gatewayapi.HTTPRoutes,
	gatewayapi.GRPCRoutes,
	gatewayapi.TLSRoutes,
	gatewayapi.TCPRoutes,
	gatewayapi.UDPRoutes,
	dnsendpoint.Kind,
	node.Kind,
	ingresscontroller.Kind,
	traefik.IngressRoutes,
	traefik.IngressRouteTCPs,
	traefik.IngressClasses,
	istio.Gateways,
	istio.VirtualServices,
	openshift.Kind,
	source.Namespaces,
	source.EndpointSlices,
}

var (
	// ByName indexes All.
	ByName = index(func(kind *source.Kind) *source.Kind { return kind })
	// Queries holds each kind's Watch.
	Queries source.Queries = index(func(kind *source.Kind) *store.Query[source.Object] { return kind.Watch })
)

func index[T any](valueOf func(*source.Kind) T) map[object.Kind]T {
	indexed := map[object.Kind]T{}
	for _, kind := range All {
		indexed[kind.Name()] = valueOf(kind)
	}
	return indexed
}

// Where returns the names of the kinds that pass a test, in the table's order.
func Where(test func(*source.Kind) bool) (names []object.Kind) {
	for _, kind := range All {
		if test(kind) {
			names = append(names, kind.Name())
		}
	}
	return names
}

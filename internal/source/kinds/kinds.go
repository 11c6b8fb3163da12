// Package kinds is the table of source kinds.
package kinds

import (
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/dnsendpoint"
	"github.com/portico-k8s/portico/internal/source/gatewayapi"
	"github.com/portico-k8s/portico/internal/source/ingress"
	"github.com/portico-k8s/portico/internal/source/ingresscontroller"
	"github.com/portico-k8s/portico/internal/source/node"
	"github.com/portico-k8s/portico/internal/source/service"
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
	source.Namespaces,
	source.EndpointSlices,
}

// ByName indexes All, and Queries holds each kind's Watch.
var ByName, Queries = index()

func index() (map[object.Kind]*source.Kind, source.Queries) {
	byName, queries := map[object.Kind]*source.Kind{}, source.Queries{}
	for _, kind := range All {
		byName[kind.Name()], queries[kind.Name()] = kind, kind.Watch
	}
	return byName, queries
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

// Package istio holds the source kinds of Istio's own API, Gateway and VirtualService, as its ingress gateways read them.
package istio

import (
	"slices"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
)

// +kubebuilder:rbac:groups=networking.istio.io,resources=gateways;virtualservices,verbs=list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=gateways.networking.istio.io
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=virtualservices.networking.istio.io

const virtualService object.Kind = "VirtualService"

var gatewayResource = resource[gatewaySpec](object.IstioGateway, "gateways")

// Their lines in the table. A VirtualService's resource is declared twice, so that the operator never decodes its rules.
var (
	Gateways = &source.Kind{
		Watch: source.Query(gatewayResource, reduceGateway),
		Claim: source.ClaimFunc((*Gateway).claim),
		Admitted: func(one source.Object, c source.Claimer) bool {
			return !source.ByGateway(&c.Selection().Selection) || source.SelectedGateway(c, one.Metadata().Ref) != nil
		},
		Parent: true,

		Inspect: source.InspectQuery(gatewayResource, reduceGateway),
		Traffic: source.Connections,
		EntryPoint: func(one source.Inspected, t source.Topology) *source.EntryPoint {
			return entryPoint(t, one.Metadata().Ref)
		},
		PodCertificates: certificates,
	}
	VirtualServices = &source.Kind{
		Watch: source.Query(resource[binding](virtualService, "virtualservices"), func(full *store.Foreign[binding, struct{}]) *VirtualService {
			return reduce(&full.ObjectMeta, full.Spec)
		}),
		Claim: source.ClaimFunc((*VirtualService).claim),
		Admitted: func(one source.Object, c source.Claimer) bool {
			return !source.ByGateway(&c.Selection().Selection) ||
				slices.ContainsFunc(one.(*VirtualService).Gateways, func(ref object.Ref) bool { return source.SelectedGateway(c, ref) != nil })
		},

		Inspect: source.InspectQuery(resource[serviceSpec](virtualService, "virtualservices"), func(full *fullService) *VirtualService {
			return reduce(&full.ObjectMeta, full.Spec.binding)
		}),
		Noun:     "route",
		Traffic:  source.HTTPPaths,
		Attaches: true,
		Routes:   routes,
	}
)

func resource[Spec any](name object.Kind, plural string) *store.Kind {
	return store.ForeignKind[Spec, struct{}](name, "networking.istio.io", plural, "v1", "v1beta1", "v1alpha3")
}

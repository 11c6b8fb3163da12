// Package traefik holds the source kinds IngressRoute and IngressRouteTCP, and what Traefik makes of them and their Middlewares.
package traefik

import (
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
)

// +kubebuilder:rbac:groups=traefik.io,resources=ingressroutes;ingressroutetcps,verbs=list;watch
// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingressclasses,verbs=list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=ingressroutes.traefik.io
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=ingressroutetcps.traefik.io

// Traefik's kinds.
const (
	ingressRoute    object.Kind = "IngressRoute"
	ingressRouteTCP object.Kind = "IngressRouteTCP"
	middleware      object.Kind = "Middleware"
	middlewareTCP   object.Kind = "MiddlewareTCP"
	traefikService  object.Kind = "TraefikService"
)

// Their lines in the table. IngressClasses claim nothing, and tell one Traefik's Services from another's.
var (
	IngressRoutes    = routeKind(ingressRoute, "ingressroutes", source.HTTPPaths)
	IngressRouteTCPs = routeKind(ingressRouteTCP, "ingressroutetcps", source.Connections)
	IngressClasses   = &source.Kind{Watch: source.Query(store.IngressClasses, func(full *networkingv1.IngressClass) *source.Meta {
		return new(source.MetaOf(object.IngressClass, &full.ObjectMeta))
	})}
)

// referenced are the kinds that routes refer to. Only the inspecting commands read them.
var referenced = []*store.Kind{
	resource[middlewareSpec](middleware, "middlewares"),
	resource[middlewareSpec](middlewareTCP, "middlewaretcps"),
	resource[traefikServiceSpec](traefikService, "traefikservices"),
}

func resource[Spec any](name object.Kind, plural string) *store.Kind {
	return store.ForeignKind[Spec, struct{}](name, "traefik.io", plural, "v1alpha1")
}

// routeKind declares the resource twice, so that the operator decodes only what names need.
func routeKind(name object.Kind, plural string, traffic source.Traffic) *source.Kind {
	return &source.Kind{
		Watch: source.Query(resource[routeSpec[match]](name, plural), func(full *store.Foreign[routeSpec[match], struct{}]) *IngressRoute {
			return reduce(name, &full.ObjectMeta, full.Spec)
		}),
		Claim: source.ClaimFunc((*IngressRoute).claim),
		Admitted: func(one source.Object, c source.Claimer) bool {
			hasTarget := len(one.Metadata().Annotations.List("target")) > 0
			return source.Admits(c.Selection().IngressClasses, one.(*IngressRoute).Class) && (hasTarget || c.Selection().IngressRoutes == "")
		},

		Inspect: source.InspectQuery(resource[fullSpec](name, plural), func(full *fullRoute) *IngressRoute {
			return reduce(name, &full.ObjectMeta, full.Spec.routeSpec)
		}),
		Reads:        referenced,
		Noun:         "route",
		Traffic:      traffic,
		Routes:       routes,
		Certificates: certificates,
	}
}

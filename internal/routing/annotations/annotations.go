// Package annotations forwards to package routing for inspect/doctor, which should use routing.Classes instead.
package annotations

import (
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing"
)

// LegacyClass is routing.ClassAnnotation.
const LegacyClass = routing.ClassAnnotation

// These are the functions of package routing.
var (
	Serves             = routing.Serves
	LostAccessControls = routing.LostAccessControls
)

// IgnoredOn is routing.IgnoredBy for Traefik.
func IgnoredOn(ingress *networkingv1.Ingress, compatibility bool) []routing.Ignored {
	return routing.IgnoredBy(v1alpha1.IngressServing{Engine: v1alpha1.EngineTraefik, NginxAnnotations: compatibility}, ingress)
}

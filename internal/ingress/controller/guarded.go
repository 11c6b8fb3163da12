package controller

import (
	"iter"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/routing"
)

// setGuarded gives a decision the Ingresses that have one of nginx's access controls.
func setGuarded(observed *plan.Observed, all iter.Seq[*networkingv1.Ingress], status store.Status) {
	observed.GuardedUnknown = status.Knowledge != store.Known
	for ingress := range all {
		if isGuarded(ingress) {
			observed.Guarded = append(observed.Guarded, *ingress)
		}
	}
}

func isGuarded(ingress *networkingv1.Ingress) bool {
	ownAnnotations := v1alpha1.IngressServing{Engine: v1alpha1.EngineTraefik}
	return slices.ContainsFunc(routing.IgnoredBy(ownAnnotations, ingress), func(ignored routing.Ignored) bool { return ignored.AccessControl })
}

// bearsOnGuards reports whether an Ingress, as it is now, may call for the sidecar.
func bearsOnGuards(serving v1alpha1.IngressServing, ingress *networkingv1.Ingress) bool {
	return ingress != nil && !serving.NginxAnnotations && routing.Serves(serving, ingress) && isGuarded(ingress)
}

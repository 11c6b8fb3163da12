package controller

import (
	"iter"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// claims follows who has each host and path under Traefik's own annotations, for pods that have no sidecar to see that.
type claims struct {
	byIngress map[string][]string
	// holders has "" for a claim that several namespaces had when it was first seen. contested is its part that several have now.
	holders, contested map[string]string
}

func claimsOf(serving v1alpha1.IngressServing, ingress *networkingv1.Ingress) []string {
	if ingress == nil || serving.NginxAnnotations || !routing.Serves(serving, ingress) {
		return nil
	}
	return nginx.PathClaims(ingress)
}

// differ reports whether an Ingress, which is nil once it has gone, has changed its claims since the last update.
func (c *claims) differ(serving v1alpha1.IngressServing, name string, ingress *networkingv1.Ingress) bool {
	return !slices.Equal(c.byIngress[name], claimsOf(serving, ingress))
}

func (c *claims) update(serving v1alpha1.IngressServing, all iter.Seq[*networkingv1.Ingress]) {
	before, claimants := c.holders, map[string][]string{}
	*c = claims{map[string][]string{}, map[string]string{}, map[string]string{}}
	for ingress := range all {
		for _, claim := range claimsOf(serving, ingress) {
			name := traffic.NameOf(ingress)
			if c.byIngress[name] = append(c.byIngress[name], claim); !slices.Contains(claimants[claim], ingress.Namespace) {
				claimants[claim] = append(claimants[claim], ingress.Namespace)
			}
		}
	}
	for claim, namespaces := range claimants {
		switch {
		case len(namespaces) == 1:
			c.holders[claim] = namespaces[0]
		case slices.Contains(namespaces, before[claim]):
			c.holders[claim], c.contested[claim] = before[claim], before[claim]
		default:
			c.contested[claim] = ""
		}
	}
}

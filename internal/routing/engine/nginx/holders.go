package nginx

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// Claim names a host and a path, whatever its type.
func Claim(host, path string) string {
	return host + "/" + strings.TrimPrefix(strings.TrimSuffix(path, "/"), "/")
}

// Claims returns the hosts and paths that an Ingress asks for, each as HOST/PATH.
func Claims(ingress *networkingv1.Ingress) []string {
	if (&Ingress{Ingress: ingress}).On("canary") {
		return nil
	}
	if len(ingress.Spec.Rules) == 0 && traffic.BackendOf(ingress.Namespace, ingress.Spec.DefaultBackend).Service != "" {
		return []string{Claim("", "/")}
	}
	return PathClaims(ingress)
}

// PathClaims is Claims under Traefik's own annotations, which know no canary. No router can choose among default backends.
func PathClaims(ingress *networkingv1.Ingress) (claims []string) {
	for host, path := range traffic.Paths(ingress) {
		if path.Backend.Service != nil {
			claims = append(claims, Claim(host, path.Path))
		}
	}
	return claims
}

// Holders returns the namespace that has each of the claims, and apart those that do not have the oldest Ingress.
// A namespace that an earlier record names keeps its claim. Of several records, the last counts.
func Holders(objects traffic.Objects, claimsOf func(*networkingv1.Ingress) []string, earlier ...map[string]string) (all, exceptions map[string]string) {
	claimants := map[string][]string{}
	for _, ingress := range objects.OldestFirst() {
		for _, claim := range claimsOf(ingress) {
			claimants[claim] = append(claimants[claim], ingress.Namespace)
		}
	}
	all, exceptions = map[string]string{}, map[string]string{}
	for claim, namespaces := range claimants {
		all[claim] = namespaces[0]
		for _, record := range earlier {
			if slices.Contains(namespaces, record[claim]) {
				all[claim] = record[claim]
			}
		}
		if all[claim] != namespaces[0] {
			exceptions[claim] = all[claim]
		}
	}
	return all, exceptions
}

// yields reports whether another namespace holds a host and path.
func (i *Ingress) yields(host, path string) bool {
	holder := i.holders[Claim(host, path)]
	return holder != "" && holder != i.Namespace
}

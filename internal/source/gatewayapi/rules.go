package gatewayapi

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
)

// fullRoute is a route as the inspecting commands read it.
type fullRoute = store.Foreign[routeSpecWithRules, routeStatus]

type routeSpecWithRules struct {
	routeSpec

	Rules []struct {
		Matches     []match     `json:"matches"`
		BackendRefs []reference `json:"backendRefs"`
	} `json:"rules"`
}

func rulesOf(kind object.Kind, full *fullRoute, t source.Topology) (rules []source.Rule) {
	protocol := corev1.ProtocolTCP
	if kind == object.UDPRoute {
		protocol = corev1.ProtocolUDP
	}
	for _, written := range full.Spec.Rules {
		var backends []source.Backend
		for _, to := range written.BackendRefs {
			if service, ok := to.core(object.Service, full.Namespace); ok && ptr.Deref(to.Weight, 1) > 0 {
				backends = append(backends, t.Backend(source.BackendRef{Service: service, PortNumber: to.Port, Protocol: protocol}))
			}
		}
		if kind != object.HTTPRoute {
			rules = append(rules, source.Rule{Type: source.Connection, GRPC: kind == object.GRPCRoute, Backends: backends})
			continue
		}
		if len(written.Matches) == 0 {
			written.Matches = []match{{}}
		}
		for _, m := range written.Matches {
			rule := m.httpRule()
			rule.Backends = backends
			rules = append(rules, rule)
		}
	}
	return rules
}

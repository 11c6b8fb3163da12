package topology_test

import (
	"fmt"
	"testing"

	"github.com/portico-k8s/portico/internal/inspect/topology"
)

func TestAReservedHostIsNotMirrored(t *testing.T) {
	const (
		router = `{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: fw},
  spec: {owner: home, pfsense: {url: "https://fw.example", secretRef: {name: fw}}, haproxy: {ingresses: {frontends: [wan], backend: web}}},
  status: {frontends: [{name: wan, type: http, addresses: [203.0.113.1], binds: ["203.0.113.1:80"]}],
    conditions: [{type: DeletionsHeld, status: %q, reason: Any, message: any, lastTransitionTime: "2030-01-01T00:00:00Z"}]}}`
		policy = `{apiVersion: portico.dev/v1alpha1, kind: ExposurePolicy, metadata: {name: default},
  spec: {hosts: [{domains: [app.example], namespaceSelector: {matchLabels: {team: shop}}}]}}`
		namespace = `{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {team: %s}}}`
	)
	for name, one := range map[string]struct {
		namespace, team, held string
		want                  topology.Exposure
	}{
		"its owner":         {"shop", "shop", "False", topology.Public},
		"another team":      {"shop", "zoo", "False", topology.Internal},
		"removals are held": {"shop", "zoo", "True", topology.Unknown},
		"unknown labels":    {"other", "zoo", "False", topology.Public},
	} {
		t.Run(name, func(t *testing.T) {
			model := build(t, class("k8s.io/ingress-nginx"), nginx("nginx"), balancer("nginx", "nginx", "{ip: 10.0.0.80}", "", web), app("10.0.0.80", ""),
				fmt.Sprintf(router, one.held), policy, fmt.Sprintf(namespace, one.namespace, one.team))
			found := model.Name(host)
			if got := model.Verdict(found.Claims[0]); got.Exposure != one.want {
				t.Errorf("the name is %s, as %s; want %s", got.Exposure, got.Reason, one.want)
			}
		})
	}
}

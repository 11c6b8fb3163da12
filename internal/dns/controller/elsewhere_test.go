package controller_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

func TestAnAliasThatAnotherTargetPublishesIsNoProblem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.Apply(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: tunnel, namespace: apps},
  spec: {rules: [{host: tunnel.apps.example}]}, status: {loadBalancer: {ingress: [{hostname: id.tunnels.example}]}}}`)
		r.putTarget("lan", "")
		for _, step := range []struct {
			public   string
			problems int
		}{
			{"domains: [other.example]", 1},
			{"domains: [apps.example]", 0},
			{"domains: [apps.example], dryRun: true", 1},
			{"domains: [apps.example], select: {labelSelector: {matchLabels: {public: x}}}", 1},
		} {
			r.Apply(fmt.Sprintf(`{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: public},
  spec: {owner: home, builtin: {}, %s}}`, step.public))
			r.wantHosts(settled, "lan", "")
			if problems := parttest.Get(r.Cluster, target("lan")).Status.Problems; len(problems) != step.problems {
				t.Errorf("beside a target with %s, the problems are %v", step.public, problems)
			}
		}
	})
}

func TestAnAliasStaysAProblemWhileTheFirewallAnswersOtherwise(t *testing.T) {
	for _, host := range []string{"tunnel.apps.example", "*.apps.example"} {
		synctest.Test(t, func(t *testing.T) {
			r := start(t, "lan")
			r.Apply(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: tunnel, namespace: apps},
  spec: {rules: [{host: tunnel.apps.example}]}, status: {loadBalancer: {ingress: [{hostname: id.tunnels.example}]}}}
---
{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: public}, spec: {owner: home, builtin: {}, domains: [apps.example]}}`)
			r.putTarget("lan", "")
			r.wantHosts(settled, "lan", "")
			r.firewalls["lan"].AddHost(host, "192.0.2.9", "")
			parttest.Advance(time.Hour)
			if problems := parttest.Get(r.Cluster, target("lan")).Status.Problems; len(problems) != 1 {
				t.Errorf("beside a host override for %s, the problems are %v", host, problems)
			}
		})
	}
}

//go:build integration

package scenarios_test

import (
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/cloudflare"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/fixtures/webhook"
)

func cloudflareRig(servers *harness.Sandbox) func(*harness.Sandbox) rig {
	server := cloudflare.Start(servers, zone)
	return func(s *harness.Sandbox) rig {
		return rig{
			name: "cloudflare", backend: s.Cloudflare("cloudflare", server), address: server.Address, wildcards: true, writes: server.Writes,
			byHand: func(host, address string) {
				if present := server.At(host); len(present) > 0 {
					present[0].Content = address
					server.Update(present[0])
					return
				}
				server.Add(cloudflare.Record{Name: host, Type: "A", Content: address})
			},
		}
	}
}

// webhookRig has a provider that drops TTLs and properties, respells names, and lists each target on its own.
func webhookRig(servers *harness.Sandbox) func(*harness.Sandbox) rig {
	provider := webhook.Start(servers, zone, webhook.Quirks{
		Filter: webhook.Filter{Include: []string{zone}}, Splits: true,
		Store: func(endpoint *webhook.Endpoint) {
			endpoint.Name, endpoint.TTL, endpoint.Properties = strings.ToUpper(endpoint.Name)+".", 0, nil
		},
	})
	return func(*harness.Sandbox) rig {
		return rig{
			name: "webhook", backend: harness.Webhook(provider.URL), address: provider.Address, wildcards: true, writes: provider.Writes,
			byHand: func(host, address string) {
				provider.Put(webhook.Endpoint{Name: host, Type: "A", Targets: []string{address}})
			},
		}
	}
}

func TestProviders(t *testing.T) {
	t.Parallel()
	running := cluster.Start(t)
	for name, run := range map[string]func(*stage){"proxying": proxying, "ledger": withoutMarks, "properties": properties} {
		t.Run(name, func(t *testing.T) {
			s := &stage{Sandbox: harness.NewSandbox(t, running), name: name, domain: name + "." + zone}
			s.operator = s.Operate("--resync=2s")
			run(s)
		})
	}
}

// steady demands that a restart and a read write nothing.
func (s *stage) steady(want answers) {
	s.Helper()
	s.step(want)
	s.withoutWrites(func() {
		s.restart(func() {})
		s.step(want)
	})
}

func proxying(s *stage) {
	server := cloudflare.Start(s, zone)
	server.Add(cloudflare.Record{Name: s.host("ssh"), Type: "A", Content: "192.0.2.3", Comment: "not HTTP"})
	s.rigs = []rig{{name: "cloudflare", backend: s.Cloudflare("cloudflare", server), address: server.Address, writes: server.Writes}}
	s.publish(func(spec *spec) {
		spec.Cloudflare.Proxied, spec.Adopt = true, &v1alpha1.Adoption{Unmarked: v1alpha1.AdoptUnmarkedIfIdentical}
	})
	direct := s.ingress("direct", "192.0.2.2")
	direct.SetAnnotations(map[string]string{"external-dns.alpha.kubernetes.io/cloudflare-proxied": "false", "portico.dev/ttl": "5"})
	s.Put(s.ingress("web", "tunnel.elsewhere.example"), direct, s.ingress("ssh", "192.0.2.3"))
	s.names(3)
	s.steady(answers{"web": cloudflare.EdgeAddress, "direct": "192.0.2.2", "ssh": "192.0.2.3"})

	s.Put(s.ingress("direct", "192.0.2.2"), s.ingress("ssh", "192.0.2.4"), s.ingress("private", "10.0.0.1"))
	s.problem("private", "BackendRefused")
	program.Eventually(s, func() error {
		return s.check(answers{"direct": cloudflare.EdgeAddress, "ssh": "192.0.2.4", "private": ""})
	})
}

func (s *stage) useWebhook(quirks webhook.Quirks) *webhook.Provider {
	provider := webhook.Start(s, zone, quirks)
	s.rigs = []rig{{name: "webhook", backend: harness.Webhook(provider.URL), address: provider.Address, writes: provider.Writes}}
	return provider
}

// withoutMarks begins with a record that is in no ledger, as an earlier release left them.
func withoutMarks(s *stage) {
	provider := s.useWebhook(webhook.WithoutTXT())
	provider.Put(webhook.Endpoint{Name: s.host("old"), Type: "A", Targets: []string{"192.0.2.9"}})
	s.publish()
	s.Put(s.ingress("app", "192.0.2.1"), s.ingress("gone", "192.0.2.2"), s.ingress("old", "192.0.2.9"))
	s.problem("old", "ForeignRecord")
	s.steady(answers{"app": "192.0.2.1", "gone": "192.0.2.2", "old": "192.0.2.9"})

	s.edit(func(spec *spec) { spec.Adopt = &v1alpha1.Adoption{Unmarked: v1alpha1.AdoptUnmarkedIfIdentical} })
	s.names(3)
	s.Delete(s.ingress("gone"))
	s.Put(s.ingress("app", "192.0.2.3"), s.ingress("old", "192.0.2.4"))
	s.step(answers{"app": "192.0.2.3", "gone": "", "old": "192.0.2.4"})
}

func properties(s *stage) {
	provider := s.useWebhook(webhook.Quirks{Store: func(endpoint *webhook.Endpoint) {
		endpoint.TTL = max(endpoint.TTL, 600)
		for i := range endpoint.Properties {
			endpoint.Properties[i].Value = strings.ToUpper(endpoint.Properties[i].Value)
		}
	}})
	s.publish()
	app := s.ingress("app", "192.0.2.1")
	app.SetAnnotations(map[string]string{"external-dns.kubernetes.io/webhook-note": `a, "b"=c`})
	s.Put(app)
	s.steady(answers{"app": "192.0.2.1"})
	if got := provider.Endpoints()[1].Properties; len(got) != 1 || got[0] != (webhook.Property{Name: "webhook/note", Value: `A, "B"=C`}) {
		s.Errorf("the provider has the properties %v", got)
	}
}

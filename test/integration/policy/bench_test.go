//go:build integration

package policy_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

// tenRanges allows the benchmark's address by its last range, so that all ten are looked at.
const tenRanges = `{deny: [192.0.2.1/32, 192.0.2.2/32], allow: [10.1.0.0/16, 10.2.0.0/16, 10.3.0.0/16, 10.4.0.0/16,
  10.5.0.0/16, 10.6.0.0/16, 10.7.0.0/16, 192.0.2.0/24]}`

// scenario is a policy, and the object that is created under it.
type scenario struct {
	name, spec, manifest string
	// unaudited stops the policy's operator while the clock runs. Otherwise it audits each new object on the API servers' cores.
	unaudited bool
}

func BenchmarkServiceCreate(b *testing.B) {
	manifest := exposed("192.0.2.80")
	compareCreates(b, []scenario{
		{"no-policy", "{}", manifest, false}, // Shows the noise.
		{"externalIPs", "externalIPs: " + tenRanges, manifest, false},
		{"all-service-sections", fmt.Sprintf("{externalIPs: %s, loadBalancerIPs: %[1]s, loadBalancerStatus: %[1]s}", tenRanges), manifest, false},
	})
}

// BenchmarkIngressCreate reserves 200 domains, each with a selector of its own. The Ingress's host is in the last.
func BenchmarkIngressCreate(b *testing.B) {
	spec := "hosts:\n"
	for i := range 199 {
		spec += fmt.Sprintf("- {domains: [team-%d.example], namespaceSelector: {matchLabels: {team: team-%[1]d}}}\n", i)
	}
	spec += "- {domains: [web.example], namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: bench}}}"
	const manifest = ingress + `spec:
  tls: [{hosts: [www.web.example], secretName: web}]
  rules: [{host: www.web.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]`
	compareCreates(b, []scenario{
		{"no-policy", "{}", manifest, false}, {"200-domains", spec, manifest, false}, {"200-domains-admission-alone", spec, manifest, true},
	})
}

// compareCreates has an ordinary user store the same object in turn on two API servers, of which one has the policy.
// The servers swap roles half-way, so that a difference between them cancels out.
func compareCreates(b *testing.B, scenarios []scenario) {
	sandboxes, operators := [2]*sandbox{}, [2]operator{}
	for i := range sandboxes {
		sandboxes[i] = newSandbox(b, cluster.Start(b), "bench")
		operators[i] = sandboxes[i].operate()
	}
	for _, test := range scenarios {
		b.Run(test.name, func(b *testing.B) {
			const warmUp, pairs = 25, 200
			var with, without []time.Duration
			for b.Loop() {
				for guarded := range sandboxes {
					sandboxes[guarded].enforceToTheEnd(test.spec)
					sandboxes[1-guarded].enforceToTheEnd("{}")
					if test.unaudited {
						operators[guarded].Kill()
					}
					for i := range warmUp + pairs {
						var took [2]time.Duration
						for _, turn := range []int{i % 2, 1 - i%2} {
							took[turn] = sandboxes[turn].timeCreate(b, test.manifest)
						}
						if i >= warmUp {
							with, without = append(with, took[guarded]), append(without, took[1-guarded])
						}
					}
					if test.unaudited {
						operators[guarded].Start()
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(without), "ms-without")
			b.ReportMetric(median(with), "ms-with")
			b.ReportMetric(100*(median(with)/median(without)-1), "%-added")
		})
	}
}

// enforceToTheEnd leaves the policy to go with its API server. A restarted operator ends before enforce's cleanup, which would wait for it.
func (s *sandbox) enforceToTheEnd(spec string) {
	s.Put(s.policy(spec))
	s.waitPolicy("Ready=True")
}

func (s *sandbox) timeCreate(b *testing.B, manifest string) time.Duration {
	created := s.object("web", manifest)
	began := time.Now()
	err := s.user.Create(b.Context(), created)
	took := time.Since(began)
	harness.Must(b, err)
	harness.Must(b, s.Client.Delete(b.Context(), created))
	return took
}

func median(samples []time.Duration) (milliseconds float64) {
	return slices.Sorted(slices.Values(samples))[len(samples)/2].Seconds() * 1000
}

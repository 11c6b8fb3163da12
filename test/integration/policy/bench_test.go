//go:build integration

package policy_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

// tenRanges allows the benchmark's address by its last range, so that all ten are looked at.
const tenRanges = `{deny: [192.0.2.1/32, 192.0.2.2/32], allow: [10.1.0.0/16, 10.2.0.0/16, 10.3.0.0/16, 10.4.0.0/16,
  10.5.0.0/16, 10.6.0.0/16, 10.7.0.0/16, 192.0.2.0/24]}`

// BenchmarkServiceCreate has an ordinary user store the same Service on two API servers, of which one has the policy.
// The servers swap roles half-way, so that a difference between them cancels out.
func BenchmarkServiceCreate(b *testing.B) {
	sandboxes := [2]*sandbox{}
	for i := range sandboxes {
		sandboxes[i] = newSandbox(b, cluster.Start(b), "bench")
		sandboxes[i].operate()
	}
	for _, test := range []struct{ name, spec string }{
		{"no-policy", "{}"}, // Shows the noise.
		{"externalIPs", "externalIPs: " + tenRanges},
		{"all-service-sections", fmt.Sprintf("{externalIPs: %s, loadBalancerIPs: %[1]s, loadBalancerStatus: %[1]s}", tenRanges)},
	} {
		b.Run(test.name, func(b *testing.B) {
			const warmUp, pairs = 25, 200
			var with, without []time.Duration
			for b.Loop() {
				for guarded := range sandboxes {
					sandboxes[guarded].enforce(test.spec)
					sandboxes[1-guarded].enforce("{}")
					for i := range warmUp + pairs {
						var took [2]time.Duration
						for _, turn := range []int{i % 2, 1 - i%2} {
							took[turn] = sandboxes[turn].timeCreate(b)
						}
						if i >= warmUp {
							with, without = append(with, took[guarded]), append(without, took[1-guarded])
						}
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

func (s *sandbox) timeCreate(b *testing.B) time.Duration {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.name, GenerateName: "web-"},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}, ExternalIPs: []string{"192.0.2.80"}},
	}
	began := time.Now()
	err := s.user.Create(b.Context(), service)
	took := time.Since(began)
	harness.Must(b, err)
	harness.Must(b, s.Client.Delete(b.Context(), service))
	return took
}

func median(samples []time.Duration) (milliseconds float64) {
	return slices.Sorted(slices.Values(samples))[len(samples)/2].Seconds() * 1000
}

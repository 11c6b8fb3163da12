//go:build bench

package growth_test

import (
	"fmt"
	"testing"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/router/plan"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// BenchmarkRouterEvent compares the plan for one new Ingress among 1,000 with that among 100. A cost in proportion to the change gives 1.
func BenchmarkRouterEvent(b *testing.B) {
	few, many := routerEvent(b, 100), routerEvent(b, 1000)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(many.Seconds(), "cpu-s")
	b.ReportMetric(float64(many)/float64(few), "cpu-ratio")
}

func routerEvent(b *testing.B, ingresses int) time.Duration {
	router := &v1alpha1.Router{ObjectMeta: metav1.ObjectMeta{Name: "firewall"}, Spec: v1alpha1.RouterSpec{
		Owner: "home", DeleteAfter: &metav1.Duration{}, DeletionLimit: new(int32(5)),
		HAProxy: &v1alpha1.RouterHAProxy{Ingresses: &v1alpha1.HAProxyIngresses{Frontends: []v1alpha1.HAProxyName{"lan"}, Backend: "web"}},
	}}
	selector, err := mirroring.NewSelector(router)
	program.Must(b, err)
	input := plan.Input{Router: router, Selector: selector, Objects: &haproxy.Objects{}, Stored: map[item.Package][]item.Stored{item.HAProxy: {
		{Key: item.Key{Kind: item.Frontend, Name: "lan"}, Row: item.RowOf(map[string]string{"name": "lan", "status": "active", "type": "http"})},
		{Key: item.Key{Kind: item.Backend, Name: "web"}, Row: item.RowOf(map[string]string{"name": "web"})},
	}}}
	for i := range ingresses {
		input.Objects.Ingresses = append(input.Objects.Ingresses, haproxy.ReduceIngress(&networkingv1.Ingress{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("app-", i)},
			Spec:       networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{Host: fmt.Sprintf("app-%d.%s", i, domain)}}},
		}))
	}
	planner, now := plan.New(router), time.Now()
	for _, change := range planner.Decide(input, now).Changes[1:] {
		input.Stored[item.HAProxy] = append(input.Stored[item.HAProxy], item.Stored{Key: change.Key, Row: change.After()})
	}
	const rounds = 20
	return cpuTime(b, func() {
		for range rounds {
			if changes := planner.Decide(input, now).Changes; len(changes) != 1 {
				b.Fatalf("there are %d changes", len(changes))
			}
		}
	}) / rounds
}

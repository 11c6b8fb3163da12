//go:build bench

package growth_test

import (
	"encoding/json"
	"fmt"
	"slices"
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

// BenchmarkRouterEvent compares the plans for one new Ingress among 1,000 with those among 100: the one with its frontend, and the empty one
// after the write. A cost in proportion to the change gives 1. The firewall's reply to the write lists all items, and is measured apart.
func BenchmarkRouterEvent(b *testing.B) {
	const runs = 15
	var few, many, replies []time.Duration
	for range runs {
		small, _ := routerEvent(b, 100)
		large, reply := routerEvent(b, 1000)
		few, many, replies = append(few, small), append(many, large), append(replies, reply)
	}
	median := func(all []time.Duration) float64 { return slices.Sorted(slices.Values(all))[runs/2].Seconds() }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(many), "cpu-s")
	b.ReportMetric(median(many)/median(few), "cpu-ratio")
	b.ReportMetric(median(replies), "reply-cpu-s")
}

func routerEvent(b *testing.B, ingresses int) (planning, decoding time.Duration) {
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
	planner, now := plan.New(router), time.Now()
	add := func(count int) {
		for range count {
			i := len(input.Objects.Ingresses)
			input.Objects.Ingresses = append(input.Objects.Ingresses, haproxy.ReduceIngress(&networkingv1.Ingress{
				ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("app-", i)},
				Spec:       networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{Host: fmt.Sprintf("app-%d.%s", i, domain)}}},
			}))
		}
		changes := planner.Decide(input, now).Changes
		for _, change := range changes {
			input.Stored[item.HAProxy] = append(input.Stored[item.HAProxy], item.Stored{Key: change.Key, Row: change.After()})
		}
		if left := planner.Decide(input, now).Changes; len(changes) != count || len(left) > 0 {
			b.Fatalf("there are %d changes, and then %d", len(changes), len(left))
		}
	}
	const rounds = 20
	add(ingresses - rounds/2)
	planning = cpuTime(b, func() {
		for range rounds {
			add(1)
		}
	})
	return planning / rounds, decodeReply(b, input.Stored[item.HAProxy])
}

// decodeReply returns the time for a reply in which one item is new.
func decodeReply(b *testing.B, items []item.Stored) time.Duration {
	var listed []item.Listed
	var decoder item.Decoder
	for _, stored := range items {
		row, err := json.Marshal(stored.Row)
		program.Must(b, err)
		listed = append(listed, item.Listed{Key: stored.Key, Row: row})
	}
	reply, err := json.Marshal(listed)
	program.Must(b, err)
	_, err = decoder.Decode(listed[1:])
	program.Must(b, err)
	return cpuTime(b, func() {
		var again []item.Listed
		program.Must(b, json.Unmarshal(reply, &again))
		_, err = decoder.Decode(again)
		program.Must(b, err)
	})
}

package status_test

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/reconcile/status"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func wantSeries(t *testing.T, gauges *status.Gauges, want ...string) {
	t.Helper()
	parttest.Advance(time.Minute)
	registry := prometheus.NewRegistry()
	registry.MustRegister(gauges)
	families, err := registry.Gather()
	program.Must(t, err)
	var got []string
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			got = append(got, fmt.Sprint(family.GetName(), " ", metric.GetLabel()[1].GetValue(), " ", metric.GetGauge().GetValue()))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGaugesFollowTheStoredStatus(t *testing.T) {
	const (
		ready = "conditions: [{type: Ready, status: 'True', observedGeneration: 1}]"
		held  = "heldRemovals: {count: 7}"
	)
	router := func(url, status string) string {
		return fmt.Sprintf("{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: fw}, spec: {pfsense: {url: %q, secretRef: {name: fw}}},\n"+
			"  status: {%s}}", url, status)
	}
	synctest.Test(t, func(t *testing.T) {
		c, gauges := parttest.New(t), &status.Gauges{}
		defer c.Env.Store.Subscribe(config.Routers).Close()
		stop := status.Report(gauges, c.Env.Store, config.Routers)
		c.Apply(router("https://a", ""))
		wantSeries(t, gauges, "portico_held_removals fw 0", "portico_ready fw 0")
		c.Apply(router("https://a", ready+", "+held))
		wantSeries(t, gauges, "portico_held_removals fw 7", "portico_ready fw 1")

		t.Log("a condition of an earlier spec does not count")
		c.Apply(router("https://b", ready))
		wantSeries(t, gauges, "portico_held_removals fw 0", "portico_ready fw 0")
		stop()
		wantSeries(t, gauges)
	})
}

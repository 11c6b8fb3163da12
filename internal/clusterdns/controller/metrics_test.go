package controller

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// wantMetrics takes the series of the ClusterDNS "measured" that are not zero.
func (c *cluster) wantMetrics(want ...string) {
	c.Helper()
	registry := prometheus.NewRegistry()
	registry.MustRegister(Collectors()...)
	families, err := registry.Gather()
	program.Must(c, err)
	var got []string
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			labels, series := metric.GetLabel(), strings.TrimPrefix(family.GetName(), "portico_clusterdns_")
			if len(labels) > 1 {
				series += "/" + labels[1].GetValue()
			}
			if value := metric.GetGauge().GetValue() + metric.GetCounter().GetValue(); value != 0 && labels[0].GetValue() == "measured" {
				got = append(got, fmt.Sprint(series, " ", value))
			}
		}
	}
	if !slices.Equal(got, want) {
		c.Errorf("the metrics are %q, want %q", got, want)
	}
}

func TestMetrics(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(clusterDNS("measured", direct))
		c.start()
		c.wantMetrics("replicas 1", "rollouts_total/served 1", "serving_replicas 1")

		c.afflictFirst(c.stale)
		c.Apply(clusterDNS("measured", strings.Replace(direct, "corp", "lab", 1)+", timeout: 1m"))
		parttest.Advance(settle)
		c.wantMetrics("progressing 1", "replicas 1", "rollouts_total/served 1")
		parttest.Advance(5 * time.Minute)
		c.wantMetrics("replicas 1", "rollouts_total/rolled_back 1", "rollouts_total/served 1")

		c.Delete(named("measured"))
		parttest.Advance(settle)
		c.wantMetrics()
	})
}

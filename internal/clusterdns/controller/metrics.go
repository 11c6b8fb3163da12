package controller

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
)

const nameLabel = "clusterdns"

var (
	progressingGauge = gauge("portico_clusterdns_progressing", "1 while a change is being tried or rolled out.")
	replicasGauge    = gauge("portico_clusterdns_replicas", "CoreDNS's running pods.")
	servingGauge     = gauge("portico_clusterdns_serving_replicas", "CoreDNS's ready pods that answered with the revision in force.")
	rolloutsTotal    = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "portico_clusterdns_rollouts_total", Help: "Changes that came to an end, by result: served, canary_failed or rolled_back.",
	}, []string{nameLabel, "result"})

	metricVectors = []*prometheus.MetricVec{
		progressingGauge.MetricVec, replicasGauge.MetricVec, servingGauge.MetricVec, rolloutsTotal.MetricVec,
	}
)

func gauge(name, help string) *prometheus.GaugeVec {
	return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, []string{nameLabel})
}

// Collectors returns the part's metrics.
func Collectors() []prometheus.Collector {
	return []prometheus.Collector{progressingGauge, replicasGauge, servingGauge, rolloutsTotal}
}

func measure(name string, state plan.State) {
	number := map[bool]float64{true: 1}
	progressingGauge.WithLabelValues(name).Set(number[state.Condition == v1alpha1.ConditionProgressing])
	replicasGauge.WithLabelValues(name).Set(float64(state.Replicas))
	servingGauge.WithLabelValues(name).Set(float64(state.Serving))
	// A counter that first shows at 1 has no increase.
	for _, result := range plan.Results {
		rolloutsTotal.WithLabelValues(name, string(result))
	}
}

func forgetMetrics(name string) {
	for _, vector := range metricVectors {
		vector.DeletePartialMatch(prometheus.Labels{nameLabel: name})
	}
}

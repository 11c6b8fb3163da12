package controller

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/portico-k8s/portico/internal/dns/record"
)

var (
	publishDelay = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "portico_dns_publish_delay_seconds",
		Help:    "Time from Portico seeing a claim change to the backend serving it. Removals, which wait on purpose, are left out.",
		Buckets: prometheus.ExponentialBuckets(0.001, 2, 18),
	}, []string{"target"})
	changesTotal = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "portico_dns_changes_total", Help: "Names written, by action: create, update or remove.",
	}, []string{"target", "action"})
	callsTotal = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "portico_dns_backend_calls_total", Help: "Reads and writes of a backend, by result: ok or error.",
	}, []string{"target", "call", "result"})

	namesGauge    = gauge("portico_dns_names", "Names on the backend that are the target's.")
	pendingGauge  = gauge("portico_dns_pending_changes", "Names that wait to be written.")
	heldGauge     = gauge("portico_dns_held_removals", "Removals that wait for portico approve.")
	problemsGauge = gauge("portico_dns_problems", "Problems with single names.")
	readableGauge = gauge("portico_dns_sources_readable", "1 while every selected kind is known.")
	readyGauge    = gauge("portico_dns_ready", "1 while the target's Ready condition is True.")

	metricVectors = []*prometheus.MetricVec{
		publishDelay.MetricVec, changesTotal.MetricVec, callsTotal.MetricVec, namesGauge.MetricVec, pendingGauge.MetricVec,
		heldGauge.MetricVec, problemsGauge.MetricVec, readableGauge.MetricVec, readyGauge.MetricVec,
	}
)

func gauge(name, help string) *prometheus.GaugeVec {
	return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, []string{"target"})
}

// Collectors returns the metrics of all DNSTargets in the process.
func Collectors() []prometheus.Collector {
	collectors := make([]prometheus.Collector, len(metricVectors))
	for i, vector := range metricVectors {
		collectors[i] = vector
	}
	return collectors
}

func countCall(ctx context.Context, target, call string, err error) {
	switch {
	case err == nil:
		callsTotal.WithLabelValues(target, call, "ok").Inc()
	case ctx.Err() == nil:
		callsTotal.WithLabelValues(target, call, "error").Inc()
	}
}

func countChange(target string, change record.Write, changedAt, now time.Time) {
	changesTotal.WithLabelValues(target, string(change.Action())).Inc()
	if !changedAt.IsZero() {
		publishDelay.WithLabelValues(target).Observe(now.Sub(changedAt).Seconds())
	}
}

func measure(target string, report *Report) {
	readableGauge.WithLabelValues(target).Set(oneIf(len(report.Unreadable) == 0))
	readyGauge.WithLabelValues(target).Set(oneIf(report.readiness().Holds))
	if summary := report.Summary; summary != nil {
		namesGauge.WithLabelValues(target).Set(float64(summary.Names))
		pendingGauge.WithLabelValues(target).Set(float64(summary.Pending))
		problemsGauge.WithLabelValues(target).Set(float64(len(summary.Problems)))
		held := 0
		if summary.HeldRemovals != nil {
			held = int(summary.HeldRemovals.Count)
		}
		heldGauge.WithLabelValues(target).Set(float64(held))
	}
}

func forgetMetrics(target string) {
	for _, vector := range metricVectors {
		vector.DeletePartialMatch(prometheus.Labels{"target": target})
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

package runner

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// These have the names and labels that dashboards for Kubernetes controllers query.
var (
	syncs = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "controller_runtime_reconcile_total", Help: "Syncs, by result: success or error.",
	}, []string{"controller", "result"})
	syncErrors = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "controller_runtime_reconcile_errors_total", Help: "Syncs that ended with an error.",
	}, []string{"controller"})
	syncSeconds = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "controller_runtime_reconcile_time_seconds", Help: "Duration of a sync.",
	}, []string{"controller"})
)

// Collectors returns the metrics of all runners in the process.
func Collectors() []prometheus.Collector {
	return []prometheus.Collector{syncs, syncErrors, syncSeconds}
}

func observeSync(controller string, took time.Duration, err error) {
	result, errors := "success", syncErrors.WithLabelValues(controller)
	if err != nil {
		result = "error"
		errors.Inc()
	}
	syncs.WithLabelValues(controller, result).Inc()
	syncSeconds.WithLabelValues(controller).Observe(took.Seconds())
}

package status

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
)

var (
	readyGauge = prometheus.NewDesc("portico_ready", "1 while the object's Ready condition is True for its present spec.", []string{"kind", "name"}, nil)
	heldGauge  = prometheus.NewDesc("portico_held_removals", "Removals that wait for portico approve.", []string{"kind", "name"}, nil)
)

// Gauges reports the stored status of Portico's objects at each scrape. So an object that no worker has reached
// counts as not Ready, and a deleted one is gone at once. The zero value reports nothing.
type Gauges struct {
	// kinds has a func() []prometheus.Metric for each query.
	kinds sync.Map
}

// Describe implements prometheus.Collector.
func (*Gauges) Describe(out chan<- *prometheus.Desc) {
	out <- readyGauge
	out <- heldGauge
}

// Collect implements prometheus.Collector.
func (g *Gauges) Collect(out chan<- prometheus.Metric) {
	for _, measure := range g.kinds.Range {
		for _, metric := range measure.(func() []prometheus.Metric)() {
			out <- metric
		}
	}
}

// Report has gauges report a query's objects, until stop. The caller keeps the query subscribed.
func Report[T Object](gauges *Gauges, objects *store.Store, query *store.Query[T]) (stop func()) {
	gauges.kinds.Store(query, func() (metrics []prometheus.Metric) {
		objects.Read(func(view store.View) {
			current := view.Status(query).Knowledge != store.Unknown
			for one := range query.All(view) {
				metrics = append(metrics, measure(string(query.Kind.Name), one, current)...)
			}
		})
		return metrics
	})
	return func() { gauges.kinds.Delete(query) }
}

func measure(kind string, one Object, current bool) []prometheus.Metric {
	gauge := func(desc *prometheus.Desc, value int32) prometheus.Metric {
		return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), kind, one.GetName())
	}
	var ready, held int32
	if current && condition.Current(one, one.GetConditions(), v1alpha1.ConditionReady).Status == metav1.ConditionTrue {
		ready = 1
	}
	var removals *v1alpha1.HeldRemovals
	switch one := one.(type) {
	case *v1alpha1.DNSTarget:
		removals = one.Status.HeldRemovals
	case *v1alpha1.Router:
		removals = one.Status.HeldRemovals
	default:
		return []prometheus.Metric{gauge(readyGauge, ready)}
	}
	if removals != nil {
		held = removals.Count
	}
	return []prometheus.Metric{gauge(readyGauge, ready), gauge(heldGauge, held)}
}

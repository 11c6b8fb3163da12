package upstream

import "github.com/prometheus/client_golang/prometheus"

var (
	queriesTotal = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "portico_dns_upstream_queries_total", Help: "Queries that the built-in server sent upstream for its clients, by result: ok or error.",
	}, []string{"upstream", "result"})

	// Overflows counts the queries for which no upstream was asked, because too many were waiting.
	Overflows = prometheus.NewCounter(prometheus.CounterOpts{
		Name: "portico_dns_upstream_overflows_total", Help: "Queries for which no upstream was asked, because too many were waiting.",
	})
)

// Collectors returns the metrics of all pools in the process.
func Collectors() []prometheus.Collector { return []prometheus.Collector{queriesTotal, Overflows} }

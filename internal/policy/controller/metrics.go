package controller

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/portico-k8s/portico/internal/policy/plan"
)

var (
	readyGauge      = newGauge("portico_policy_ready", "1 while the policy's Ready condition is True.", "policy")
	auditedGauge    = newGauge("portico_policy_audit_complete", "1 while every kind that the policy's audit needs can be read.", "policy")
	violationsGauge = newGauge("portico_policy_violations",
		"Stored objects that break a section. Absent where none was found and the section could not be wholly checked.", "policy", "section")
)

// Collectors returns the part's metrics.
func Collectors() []prometheus.Collector {
	return []prometheus.Collector{readyGauge, auditedGauge, violationsGauge}
}

func newGauge(name, help string, labels ...string) *prometheus.GaugeVec {
	return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
}

func (o outcome) measure(policy string) {
	number := map[bool]float64{true: 1}
	readyGauge.WithLabelValues(policy).Set(number[o.failure == nil])
	auditedGauge.WithLabelValues(policy).Set(number[o.audited()])

	counts := map[plan.Section]float64{}
	if o.policy != nil {
		for _, section := range o.policy.Sections {
			counts[section] = 0
		}
	}
	for _, gap := range o.report.Gaps {
		delete(counts, gap.Section)
	}
	for _, violation := range o.report.Violations {
		counts[violation.Section]++
	}
	for _, section := range plan.AllSections {
		if count, known := counts[section]; known {
			violationsGauge.WithLabelValues(policy, string(section)).Set(count)
		} else {
			violationsGauge.DeleteLabelValues(policy, string(section))
		}
	}
}

func forgetMetrics(policy string) {
	for _, vector := range []*prometheus.GaugeVec{readyGauge, auditedGauge, violationsGauge} {
		vector.DeletePartialMatch(prometheus.Labels{"policy": policy})
	}
}

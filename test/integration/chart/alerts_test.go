//go:build integration

package chart_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestAlertsFireInPrometheus(t *testing.T) {
	t.Parallel()
	promtool := program.Find(t, "promtool", "prometheus")
	var rule unstructured.Unstructured
	decode(t, render(t, "--set=prometheusRule.enabled=true"), "PrometheusRule", "portico", &rule)
	rules, err := yaml.Marshal(rule.Object["spec"])
	harness.Must(t, err)
	folder := t.TempDir()
	harness.Must(t, os.CopyFS(folder, os.DirFS("testdata")))
	harness.Must(t, os.WriteFile(filepath.Join(folder, "rules.yaml"), rules, 0o644))
	if output, err := exec.Command(promtool, "test", "rules", filepath.Join(folder, "alerts.yaml")).CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
}

func TestServiceMonitorSelectsTheMetricsService(t *testing.T) {
	t.Parallel()
	rendered := render(t, "--set=serviceMonitor.enabled=true,dnsService.enabled=true")
	var (
		monitor      unstructured.Unstructured
		metrics, dns corev1.Service
	)
	decode(t, rendered, "ServiceMonitor", "portico", &monitor)
	decode(t, rendered, "Service", "portico-metrics", &metrics)
	decode(t, rendered, "Service", "portico-dns", &dns)
	selected, _, err := unstructured.NestedStringMap(monitor.Object, "spec", "selector", "matchLabels")
	harness.Must(t, err)
	if selector := labels.SelectorFromSet(selected); !selector.Matches(labels.Set(metrics.Labels)) || selector.Matches(labels.Set(dns.Labels)) {
		t.Errorf("it selects %v; the Services have %v and %v", selected, metrics.Labels, dns.Labels)
	}
}

func TestTheDashboardIsWhereGrafanasSidecarLooks(t *testing.T) {
	t.Parallel()
	file, err := os.ReadFile(chart + "/dashboard.json")
	harness.Must(t, err)
	for values, want := range map[string]string{"": "default 1", ",grafanaDashboard.namespace=grafana,grafanaDashboard.labels.grafana_dashboard=on": "grafana on"} {
		var dashboard corev1.ConfigMap
		decode(t, render(t, "--set=crds.install=false,grafanaDashboard.enabled=true"+values), "ConfigMap", "portico-dashboard", &dashboard)
		if got := dashboard.Namespace + " " + dashboard.Labels["grafana_dashboard"]; got != want || dashboard.Data["portico.json"] != string(file) {
			t.Errorf("the namespace and the label are %q, want %q; the data are %v", got, want, dashboard.Data)
		}
	}
}

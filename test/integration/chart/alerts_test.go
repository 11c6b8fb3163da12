//go:build integration

package chart_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

type ruleFile struct {
	Groups []struct {
		Rules []struct{ Alert, Expr string }
	}
}

// selector matches a metric's name, which unlike the functions in use has two underscores, and its one label if any.
var selector = regexp.MustCompile(`([a-z]+(?:_[a-z]+){2,})(?:\{(.*?)\})?`)

func alertsNameRealMetrics(s *sandbox) {
	text, err := os.ReadFile(chart + "/alerts.yaml")
	harness.Must(s, err)
	var file ruleFile
	harness.Must(s, yaml.Unmarshal(text, &file))

	// Counters appear with their first count, so one backend must be down.
	down := harness.Target("down", "down.example", harness.Builtin)
	down.Spec.Builtin, down.Spec.RFC2136 = nil, &v1alpha1.RFC2136Backend{Server: program.FreeAddress(s)}
	working := harness.Target("working", "working.example", harness.Builtin)
	s.Put(down, working)
	operator := s.operate()

	for _, rule := range file.Groups[0].Rules {
		selectors := selector.FindAllStringSubmatch(rule.Expr, -1)
		if len(selectors) == 0 {
			s.Errorf("found no metric in %s: %s", rule.Alert, rule.Expr)
		}
		for _, match := range selectors {
			series := regexp.MustCompile(`(?m)^` + match[1] + `\{.*` + regexp.QuoteMeta(match[2]))
			program.Eventually(s, func() error {
				if page, err := harness.Scrape(s.http); err != nil || !series.MatchString(string(page)) {
					return fmt.Errorf("%s uses %s, which /metrics lacks (error: %w)", rule.Alert, match[0], err)
				}
				return nil
			})
		}
	}
	container := s.operatorPod().Spec.Containers[0]
	for _, probe := range []*corev1.Probe{container.ReadinessProbe, container.LivenessProbe} {
		program.Eventually(s, func() error {
			_, err := harness.Fetch("http://" + s.http + probe.HTTPGet.Path)
			return err
		})
	}
	operator.Terminate()
	s.Delete(down, working)
}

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

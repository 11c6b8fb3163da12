package operator

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/portico-k8s/portico/test/fixtures/golden"
)

// A Desc shows its parts only as text.
var descText = regexp.MustCompile(`fqName: "(\w+)", help: "([^"]+)", .*variableLabels: \{(.*)\}\}`)

func TestReferenceOfMetrics(t *testing.T) {
	p, err := newProcess(Options{}, nil, nil, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	var rows []string
	for _, collector := range p.collectors() {
		described := make(chan *prometheus.Desc, 16)
		collector.Describe(described)
		close(described)
		for desc := range described {
			match := descText.FindStringSubmatch(desc.String())
			if match == nil {
				t.Fatalf("cannot read %s", desc)
			}
			labels := strings.ReplaceAll(match[3], ",", ", ")
			rows = append(rows, fmt.Sprintf("| `%s` | %s | %s | %s |\n", match[1], metricType(match[1]), labels, match[2]))
		}
	}
	slices.Sort(rows)
	golden.CheckPage(t, "../../docs/reference/metrics.md", "| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n"+strings.Join(rows, ""))
}

// metricType goes by Prometheus's naming rules, since a Desc has no type.
func metricType(name string) string {
	switch {
	case strings.HasSuffix(name, "_total"):
		return "counter"
	case strings.HasSuffix(name, "_seconds"):
		return "histogram"
	}
	return "gauge"
}

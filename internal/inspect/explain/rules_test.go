package explain_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/explain"
	"github.com/portico-k8s/portico/internal/inspect/sitemap"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/test/fixtures/golden"
)

// Each input is judged by DNS, doctor, map and explain, which must agree.
func TestTheCommandsAgree(t *testing.T) {
	golden.Each(t, "testdata/rules/*.yaml", func(t *testing.T, path string) string {
		text, err := os.ReadFile(path)
		must(t, err)
		from := read(t, string(text))
		from.FromFiles = true
		var out strings.Builder
		for _, line := range from.Previews[0].Lines {
			fmt.Fprintf(&out, "DNS: %s %s\n", line.Stored.Name, line.Stored.Records)
		}
		snapshot := doctor.Read(t.Context(), from, time.Now())
		report := doctor.Diagnose(snapshot, doctor.Suppression{})
		for _, finding := range report.Findings {
			fmt.Fprintf(&out, "doctor: %s %s: %s\n", finding.Code, finding.Object, finding.Cause)
		}
		for _, entry := range sitemap.Build(snapshot.Topology(), report).Entries {
			fmt.Fprintf(&out, "map: %s by %s, findings %v\n", entry.Name, entry.Object, entry.Findings)
			for _, link := range follow(t, from, "http://"+entry.Name).Links {
				if link.Step == topology.StepDNS || link.Step == topology.StepRule || link.State == explain.Broken {
					fmt.Fprintf(&out, "explain: %s %s %q\n", link.Step, link.State, link.Facts)
				}
			}
		}
		return out.String()
	})
}

func TestOnlyTheRequestsListenerCounts(t *testing.T) {
	text, err := os.ReadFile("testdata/rules/listener-selector.yaml")
	must(t, err)
	const open = "  listeners:\n  - {name: https, port: 443, protocol: HTTPS, allowedRoutes: {namespaces: {from: All}}}\n"
	both := edited(t, string(text), "  listeners:\n", open)
	want(t, follow(t, read(t, both), "http://app.home.example"), ownBalancer+", rule RouteNotAccepted", "does not select the namespace shop")
	want(t, follow(t, read(t, both), "app.home.example"), ownBalancer)

	// Files that lack the Namespace do not tell its labels.
	from := read(t, edited(t, both, "kind: Namespace", "kind: ConfigMap"))
	from.FromFiles = true
	want(t, follow(t, from, "http://app.home.example"), ownBalancer+", rule skipped", "not in the files: the labels of the Namespace")
}

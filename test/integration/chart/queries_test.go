//go:build integration

package chart_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// query is an alert's or a panel's, with the text that shows its labels.
type query struct{ name, expression, text string }

var (
	// condition is what makes an alert wait for trouble. Without it, the query has a result on a healthy operator too.
	condition = regexp.MustCompile(`(?s)^absent\((.*)\)$|^(.*) (?:==|>) [0-9.]+$`)
	// forgiving are the operators that give a result although one of their selectors matches nothing.
	forgiving  = regexp.MustCompile(`\b(or|unless|absent)\b`)
	shownLabel = regexp.MustCompile(`\{\{ ?(?:\$labels\.)?(\w+) ?\}\}`)
)

func (s *sandbox) chartFile(name string, into any) {
	s.Helper()
	text, err := os.ReadFile(filepath.Join(chart, name))
	harness.Must(s, err)
	harness.Must(s, yaml.Unmarshal(text, into))
}

func (s *sandbox) alertQueries() (queries []query) {
	var file struct {
		Groups []struct {
			Rules []struct {
				Alert, Expr string
				Annotations map[string]string
			}
		}
	}
	s.chartFile("alerts.yaml", &file)
	for _, group := range file.Groups {
		for _, rule := range group.Rules {
			for alternative := range strings.SplitSeq(strings.TrimSpace(rule.Expr), "\nor ") {
				queries = append(queries, query{rule.Alert, condition.ReplaceAllString(alternative, "$1$2"), fmt.Sprint(rule.Annotations)})
			}
		}
	}
	return queries
}

func (s *sandbox) dashboardQueries() (queries []query) {
	var dashboard struct {
		Panels []struct {
			Type, Title string
			Targets     []struct{ Expr, LegendFormat string }
		}
	}
	s.chartFile("dashboard.json", &dashboard)
	for _, panel := range dashboard.Panels {
		if len(panel.Targets) == 0 && panel.Type != "row" {
			s.Errorf("the panel %s has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			queries = append(queries, query{panel.Title, strings.ReplaceAll(target.Expr, "$__rate_interval", "5m"), target.LegendFormat})
		}
	}
	return queries
}

// startPrometheus has a real one scrape the operator, and returns its address.
func (s *sandbox) startPrometheus() string {
	folder, address := s.TempDir(), program.FreeAddress(s)
	config := fmt.Sprintf(`scrape_configs: [{job_name: any, scrape_interval: 2s, static_configs: [{targets: [%q]}]}]`, s.http)
	harness.Must(s, os.WriteFile(filepath.Join(folder, "config.yaml"), []byte(config), 0o644))
	program.Start(s, exec.Command(program.Find(s, "prometheus", "prometheus"), "--config.file", filepath.Join(folder, "config.yaml"),
		"--storage.tsdb.path", filepath.Join(folder, "data"), "--web.listen-address", address))
	return address
}

// queriesHaveResults needs an operator with all parts, and an object of each kind. A wrong metric or matcher gives no result,
// and a wrong label in `by` gives one that lacks what the text shows.
func queriesHaveResults(s *sandbox) {
	prometheus := s.startPrometheus()
	// Counters appear with their first count, so a backend and an upstream must be down, and one name must come late.
	down := harness.Target("down", "down.example", harness.Builtin)
	down.Spec.Builtin, down.Spec.RFC2136 = nil, &v1alpha1.RFC2136Backend{Server: program.FreeAddress(s)}
	shared := harness.Target("shared", "shared.example", harness.Builtin)
	shared.Spec.Builtin.Upstreams = []string{program.FreeAddress(s)}
	s.Put(harness.Ingress("default", "late", "late.home.example", "192.0.2.1"))
	s.Put(down, shared, harness.Ingress("default", "own", "own.shared.example", "192.0.2.1"))
	harness.WaitA(s, s.DNS, "own.shared.example", "192.0.2.1")
	if harness.Answers(s.DNS, "public.shared.example", "A") == nil {
		s.Error("a name that only the upstream can have was answered")
	}

	alerts, panels := s.alertQueries(), s.dashboardQueries()
	if len(alerts) == 0 || len(panels) == 0 {
		s.Fatalf("found %d alerts and %d panels", len(alerts), len(panels))
	}
	for _, one := range append(alerts, panels...) {
		if forgiving.MatchString(one.expression) {
			s.Errorf("%s could have a result with a wrong metric: %s", one.name, one.expression)
		}
		program.Eventually(s, func() error { return one.check(prometheus) })
	}
}

func (q query) check(prometheus string) error {
	page, err := harness.Fetch("http://" + prometheus + "/api/v1/query?query=" + url.QueryEscape(q.expression))
	var answer struct {
		Data struct {
			Result []struct{ Metric map[string]string }
		}
	}
	if err == nil {
		err = json.Unmarshal([]byte(page), &answer)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", q.name, err)
	}
	if len(answer.Data.Result) == 0 {
		return fmt.Errorf("%s has no result: %s", q.name, q.expression)
	}
	for _, shown := range shownLabel.FindAllStringSubmatch(q.text, -1) {
		if labels := answer.Data.Result[0].Metric; labels[shown[1]] == "" {
			return fmt.Errorf("%s shows the label %s, and its result has only %v", q.name, shown[1], labels)
		}
	}
	return nil
}

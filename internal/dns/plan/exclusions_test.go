package plan_test

import (
	"regexp"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
)

func TestWhatABackendExcludesIsNotPlanned(t *testing.T) {
	b := newFixture(t, func(rules *plan.Rules) {
		rules.Capabilities.Exclusions = record.Exclusions{
			{Name: regexp.MustCompile(`^localhost\.`), Why: "use another name"},
			{Types: []record.Type{record.AAAA}, Value: regexp.MustCompile(`^fd00:`), Why: "use another address"},
		}
	})
	b.ask("a/local", "localhost", "10.0.0.1")
	b.ask("a/web", "web", "10.0.0.2", "fd00::1")
	b.want("localhost")
	b.want("web", "10.0.0.2")
	b.wantProblems("Unsupported a/local", "Unsupported a/web")
}

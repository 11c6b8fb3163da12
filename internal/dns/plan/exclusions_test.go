package plan_test

import (
	"regexp"
	"strings"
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

func TestNothingIsPlannedBelowACut(t *testing.T) {
	b := newFixture(t, func(rules *plan.Rules) {
		rules.Cuts = record.Cuts{domain: "", full("lab"): "it is delegated", full("own.lab"): ""}
	})
	for who, name := range map[string]string{"a/cut": "lab", "a/below": "app.lab", "a/child": "app.own.lab", "a/beside": "slab"} {
		b.ask(who, name, "10.0.0.1")
	}
	b.want("app.lab")
	b.want("app.own.lab", "10.0.0.1")
	b.wantProblems("Reserved a/below", "Reserved a/cut")
}

func TestANameOverTheLimitsOfASetStaysAsItIs(t *testing.T) {
	text := func(char string, count int) string { return "TXT " + strings.Repeat(char, count) }
	for limits, targets := range map[record.SetLimits][2][]string{
		{Values: 1}:           {{"MX 1 a.example"}, {"MX 1 a.example", "MX 2 b.example"}},
		{Values: 1, Texts: 2}: {{"TXT a", "TXT b"}, {"TXT a", "TXT b", "TXT c"}},
		{Text: 6}:             {{"TXT abc", "TXT def"}, {"TXT abc", "TXT defg"}},
		{QuotedValue: 4000}:   {{text("x", 3953)}, {text("x", 3954)}},
		{QuotedValue: 10}:     {{text("é", 1)}, {text(`"`, 5)}},
		{QuotedText: 10}:      {{"TXT abc", "TXT def"}, {"TXT abc", "TXT defg"}},
	} {
		b := newFixture(t, func(rules *plan.Rules) { rules.Capabilities.SetLimits = limits })
		b.ask("a/app", "app", targets[0]...)
		b.want("app", targets[0]...)
		b.ask("a/app", "app", targets[1]...)
		b.wait(2 * delay)
		b.want("app", targets[0]...)
		b.wantProblems("Unsupported a/app")
	}
}

func TestClaimsCountTogetherTowardsTheLimitsOfASet(t *testing.T) {
	b := newFixture(t, func(rules *plan.Rules) { rules.Capabilities.SetLimits.Values = 1 })
	b.ask("a/one", "app", "10.0.0.1")
	b.settle()
	b.ask("a/two", "app", "10.0.0.2")
	b.want("app", "10.0.0.1")
	b.wantProblems("Unsupported a/one", "Unsupported a/two")

	b.edit(func(rules *plan.Rules) { rules.Capabilities.SetLimits.Values = 2 })
	b.want("app", "10.0.0.1", "10.0.0.2")
	b.edit(func(rules *plan.Rules) { rules.Capabilities.SetLimits.Values = 1 }) // What is stored shows that the quota was raised.
	b.settle()
	b.wantProblems()
}

package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile"
)

type targetPlan struct {
	Name     string             `json:"name"`
	Backend  string             `json:"backend"`
	DryRun   bool               `json:"dryRun"`
	Changes  []changeView       `json:"changes"`
	Repair   string             `json:"repair,omitempty"`
	Problems []v1alpha1.Problem `json:"problems"`
	// Unknown lists what could not be read. While it is not empty, Changes is incomplete.
	Unknown []string `json:"unknown"`

	status exitStatus
}

type changeView struct {
	Action reconcile.Action `json:"action"`
	Name   string           `json:"name"`
	// State is Pending, or Leaving or Held for a change that waits.
	State  plan.State  `json:"state"`
	Object string      `json:"object"`
	Before record.Sets `json:"before,omitempty"`
	After  record.Sets `json:"after,omitempty"`
}

func planDNS(ctx context.Context, opened *input) []report {
	var plans []report
	for _, s := range opened.previews(ctx) {
		plans = append(plans, targetPlan{
			Name: s.target.Name, Backend: s.Backend(), DryRun: s.target.Spec.DryRun,
			Changes: changesOf(s), Repair: s.Repair, Problems: problemsOf(s.Problems()), Unknown: s.unknowns(), status: s.verdict(),
		})
	}
	return plans
}

func (t targetPlan) verdict() exitStatus { return t.status }

func changesOf(s survey) []changeView {
	changes := []changeView{}
	for _, line := range s.Lines {
		if s.Failure != nil || line.After == nil || line.State == plan.Waiting {
			continue
		}
		change := record.Write{Before: line.Stored, After: *line.After}
		mark := change.After.Mark
		if mark.IsZero() {
			mark = change.Before.Mark
		}
		changes = append(changes, changeView{
			Action: change.Action(), Name: change.Name(), State: line.State, Object: mark.Holders[0].String(),
			Before: change.Replaced(), After: change.After.Records,
		})
	}
	return changes
}

func problemsOf(problems []reconcile.Problem) []v1alpha1.Problem {
	views := []v1alpha1.Problem{}
	for _, problem := range problems {
		views = append(views, problem.Status())
	}
	return views
}

func (t targetPlan) text(out *strings.Builder) {
	mode := t.Backend
	if t.DryRun {
		mode += ", dry run"
	}
	fmt.Fprintf(out, "DNSTarget %s (%s)\n", t.Name, mode)
	counts := map[reconcile.Action]int{}
	var rows [][]string
	for _, change := range t.Changes {
		counts[change.Action]++
		rows = append(rows, change.cells(t.Name))
	}
	writeTable(out, rows)
	if t.Repair != "" {
		fmt.Fprintf(out, "  ~ repair: %s\n", printable(t.Repair))
	}
	writeProblems(out, t.Problems)
	writeUnknowns(out, t.Unknown)
	writeTotals(out, counts, len(t.Unknown) == 0 && t.Repair == "")
}

func (c changeView) cells(target string) []string {
	sign, records := "+", c.After.String()
	switch {
	case c.Action == reconcile.Remove:
		sign, records = "-", c.Before.String()
	case c.Action == reconcile.Create:
	case c.Before.Equal(c.After):
		sign, records = "~", records+" (only the ownership mark)"
	case c.Before.String() == records:
		sign, records = "~", fmt.Sprintf("%s (TTL %d -> %d)", records, c.Before[0].TTL, c.After[0].TTL)
	default:
		sign, records = "~", c.Before.String()+" -> "+records
	}
	return []string{"  " + sign + " " + string(c.Action), c.Name, records, c.Object + waitRemark(c.State, target)}
}

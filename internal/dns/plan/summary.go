package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// Summary is the state of a target as of the last Advance.
type Summary struct {
	v1alpha1.RemovalStatus

	Stale *v1alpha1.StaleStatus
	// Installations are the others whose marks have this target's owner.
	Installations []ownership.Other
	// Names counts those that carry the target's mark, but for those that may be another installation's.
	Names   int
	Pending int
	// Retrying counts the changes that the backend rejected.
	Retrying int
	// Problems are sorted by name.
	Problems []reconcile.Problem
}

// Summary costs in proportion to the problems.
func (p *Planner) Summary() Summary {
	summary := Summary{
		RemovalStatus: p.gate.Status(), Stale: p.stale.status(), Installations: p.otherInstallations(),
		Names: p.owned - len(p.twins.doubted), Pending: len(p.pending), Retrying: len(p.retries.byName),
	}
	for n := range p.withProblems {
		summary.Problems = append(summary.Problems, n.decision.problems...)
	}
	for problems := range maps.Values(p.objectProblems) {
		summary.Problems = append(summary.Problems, problems...)
	}
	slices.SortFunc(summary.Problems, func(a, b reconcile.Problem) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), a.Object.Compare(b.Object), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Message, b.Message))
	})
	summary.Problems = slices.Compact(summary.Problems)
	return summary
}

// Line is the state of one name, for the commands that list them.
type Line struct {
	State  State
	Stored record.Entry
	// After is what the name becomes, now or once it is let through. It is nil if nothing is to change.
	After     *record.Entry
	Claimants []object.Ref
	Problems  []reconcile.Problem
	// Copy is true if the name is there only to repeat a wildcard's answer.
	Copy bool
}

// Lines returns every name that is claimed or is the target's, sorted. A name outside the domains has no State.
func (p *Planner) Lines() []Line {
	var lines []Line
	for _, n := range p.names {
		if !n.hasLine() {
			continue
		}
		line := Line{State: n.decision.state, Stored: *n.actual(), After: n.decision.after, Problems: n.decision.problems}
		if n.decision.write != nil {
			line.State, line.After = Pending, n.decision.write
		} else if line.State == "" && n.copied != nil {
			line.State = Published
		}
		line.Copy = len(n.claims) == 0 && n.stored.Mark.IsZero() && (n.copied != nil || line.State == Pending || line.State == Refused)
		for _, c := range n.claims {
			line.Claimants = append(line.Claimants, c.Object)
		}
		slices.SortFunc(line.Claimants, object.Ref.Compare)
		lines = append(lines, line)
	}
	slices.SortFunc(lines, func(a, b Line) int { return strings.Compare(a.Stored.Name, b.Stored.Name) })
	return lines
}

func (n *name) hasLine() bool {
	return n.decision.state != "" || len(n.claims) > 0 || n.decision.write != nil || n.copied != nil
}

// Others returns the records at the names that Lines leaves out.
func (p *Planner) Others() map[string]record.Sets {
	others := map[string]record.Sets{}
	for _, n := range p.names {
		if !n.hasLine() && !n.stored.IsEmpty() {
			others[n.stored.Name] = n.stored.All()
		}
	}
	return others
}

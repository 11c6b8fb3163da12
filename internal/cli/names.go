package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/portico-k8s/portico/api/v1alpha1"
	dns "github.com/portico-k8s/portico/internal/dns/controller"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// States that only this command has.
const (
	// stateUnknown is for a name whose backend could not be read.
	stateUnknown plan.State = "Unknown"
	// stateUnmatched is for a name that is in no domain of a DNSTarget that selects its object.
	stateUnmatched plan.State = "Unmatched"
)

func namesCommand() *cobra.Command {
	return reportCommand(&cobra.Command{
		Use:     "names",
		Short:   "List every name with its targets, object, DNSTarget and state",
		Example: "  portico names\n  portico names -f examples/homelab -o json",
	}, func(ctx context.Context, opened *input) (report, error) {
		result := namesOf(opened.previews(ctx))
		result.Names, result.Notes = append(result.Names, opened.inferredNames()...), opened.notes()
		return result, opened.noTargets
	})
}

type namesView struct {
	Names []nameView `json:"names"`
	// Repairs are those of the DNSTargets that have a Published name, which may then not be served.
	Repairs []string `json:"repairs,omitempty"`
	// Problems are those that no element of Names has.
	Problems []v1alpha1.Problem `json:"problems"`
	Unknown  []string           `json:"unknown"`
	Notes    []string           `json:"notes,omitempty"`
}

type nameView struct {
	Name string `json:"name"`
	// Records are what the name says, or will say if its state is Pending.
	Records   record.Sets        `json:"records,omitempty"`
	Objects   []string           `json:"objects"`
	DNSTarget string             `json:"dnsTarget,omitempty"`
	State     plan.State         `json:"state"`
	Problems  []v1alpha1.Problem `json:"problems,omitempty"`
}

func namesOf(previews []dns.Preview) namesView {
	result := namesView{Names: []nameView{}, Problems: []v1alpha1.Problem{}, Unknown: []string{}}
	for _, preview := range previews {
		result.add(preview)
	}
	// Unmatched has no DNSTarget and so sorts first: it stays only if it is the last line of its name.
	slices.SortStableFunc(result.Names, func(a, b nameView) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.DNSTarget, b.DNSTarget))
	})
	all := result.Names
	result.Names = all[:0]
	for i, name := range all {
		if name.State != stateUnmatched || i == len(all)-1 || all[i+1].Name != name.Name {
			result.Names = append(result.Names, name)
		}
	}
	return result
}

func (v *namesView) add(preview dns.Preview) {
	shown, published := map[v1alpha1.Problem]bool{}, false
	for _, line := range preview.Lines {
		name := nameOf(preview, line)
		v.Names, published = append(v.Names, name), published || name.State == plan.Published
		for _, problem := range name.Problems {
			shown[problem] = true
		}
	}
	for _, problem := range v.Problems {
		shown[problem] = true
	}
	for _, problem := range reconcile.Statuses(preview.Problems()) {
		if !shown[problem] {
			v.Problems, shown[problem] = append(v.Problems, problem), true
		}
	}
	prefix := "DNSTarget " + preview.Target().Name + ": "
	if published && preview.Repair != "" {
		v.Repairs = append(v.Repairs, prefix+preview.Repair)
	}
	for _, unknown := range preview.Unknown() {
		v.Unknown = append(v.Unknown, prefix+unknown)
	}
}

func nameOf(preview dns.Preview, line plan.Line) nameView {
	objects := line.Claimants
	if len(objects) == 0 {
		objects = line.Stored.Mark.Holders
	}
	name := nameView{Name: line.Stored.Name, DNSTarget: preview.Target().Name, State: line.State, Objects: convert(objects, object.Ref.String)}
	switch {
	case line.State == "":
		name.DNSTarget, name.State = "", stateUnmatched
	case preview.Failure != nil:
		name.State = stateUnknown
	default:
		name.Records, name.Problems = recordsOf(line), reconcile.Statuses(line.Problems)
	}
	return name
}

func recordsOf(line plan.Line) record.Sets {
	switch {
	case line.State == plan.Pending:
		return line.After.Records
	case line.Stored.Mark.IsZero() && (line.State == plan.Published || line.State == plan.Kept):
		return line.Stored.Unmarked
	}
	return line.Stored.Records
}

func (v namesView) verdict() exitStatus {
	needsWork := slices.ContainsFunc(v.Names, func(name nameView) bool {
		_, changes := name.State.Stage()
		return changes || len(name.Problems) > 0
	})
	return statusOf(len(v.Unknown) > 0, needsWork || len(v.Problems)+len(v.Repairs) > 0)
}

func (v namesView) text(out *strings.Builder) {
	rows := [][]string{{"NAME", "TARGETS", "OBJECT", "DNSTARGET", "STATE"}}
	var problems []v1alpha1.Problem
	for _, name := range v.Names {
		claimant := "-"
		if len(name.Objects) > 0 {
			claimant = name.Objects[0]
		}
		if more := len(name.Objects) - 1; more > 0 {
			claimant += fmt.Sprintf(" +%d", more)
		}
		rows = append(rows, []string{name.Name, cmp.Or(name.Records.String(), "-"), claimant, cmp.Or(name.DNSTarget, "-"), string(name.State)})
		problems = append(problems, name.Problems...)
	}
	writeTable(out, rows)
	problems = append(slices.Compact(problems), v.Problems...)
	if len(v.Repairs)+len(problems)+len(v.Unknown)+len(v.Notes) > 0 {
		out.WriteString("\n")
	}
	writeRepairs(out, v.Repairs)
	writeProblems(out, problems)
	writeUnknowns(out, v.Unknown)
	writeNotes(out, "  ", v.Notes)
}

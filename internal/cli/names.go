package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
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
		return namesOf(opened.previews(ctx)), opened.noTargets
	})
}

type namesView struct {
	Names []nameView `json:"names"`
	// Problems are those of a whole DNSTarget, and of names that are not valid.
	Problems []v1alpha1.Problem `json:"problems"`
	Unknown  []string           `json:"unknown"`

	status exitStatus
}

func (v namesView) verdict() exitStatus { return v.status }

type nameView struct {
	Name string `json:"name"`
	// Records are what the name says, or will say if its state is Pending.
	Records   record.Sets        `json:"records,omitempty"`
	Objects   []string           `json:"objects"`
	DNSTarget string             `json:"dnsTarget,omitempty"`
	State     plan.State         `json:"state"`
	Problems  []v1alpha1.Problem `json:"problems,omitempty"`
}

func namesOf(surveys []survey) namesView {
	result := namesView{Names: []nameView{}, Problems: []v1alpha1.Problem{}, Unknown: []string{}}
	matched, unmatched := map[string]bool{}, map[string]nameView{}
	for _, s := range surveys {
		result.status = worse(result.status, s.verdict())
		listed := map[string]bool{}
		for _, line := range s.Lines {
			name := nameOf(s, line)
			if listed[name.Name] = true; name.State == stateUnmatched {
				unmatched[name.Name] = name
				continue
			}
			matched[name.Name] = true
			result.Names = append(result.Names, name)
		}
		for _, problem := range problemsOf(s.Problems()) {
			if !listed[problem.Name] && !slices.Contains(result.Problems, problem) {
				result.Problems = append(result.Problems, problem)
			}
		}
		for _, unknown := range s.unknowns() {
			result.Unknown = append(result.Unknown, "DNSTarget "+s.target.Name+": "+unknown)
		}
	}
	for host, name := range unmatched {
		if !matched[host] {
			result.Names = append(result.Names, name)
		}
	}
	slices.SortFunc(result.Names, func(a, b nameView) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.DNSTarget, b.DNSTarget))
	})
	return result
}

func nameOf(s survey, line plan.Line) nameView {
	name := nameView{Name: line.Stored.Name, DNSTarget: s.target.Name, State: line.State, Objects: []string{}}
	objects := line.Claimants
	if len(objects) == 0 {
		objects = line.Stored.Mark.Holders
	}
	for _, ref := range objects {
		name.Objects = append(name.Objects, ref.String())
	}
	switch {
	case line.State == "":
		name.DNSTarget, name.State = "", stateUnmatched
	case s.Failure != nil:
		name.State = stateUnknown
	case line.State == plan.Pending:
		name.Records, name.Problems = line.After.Records, problemsOf(line.Problems)
	case line.Stored.Mark.IsZero() && (line.State == plan.Published || line.State == plan.Kept):
		name.Records, name.Problems = line.Stored.Unmarked, problemsOf(line.Problems)
	default:
		name.Records, name.Problems = line.Stored.Records, problemsOf(line.Problems)
	}
	return name
}

func (v namesView) text(out *strings.Builder) {
	rows := [][]string{{"NAME", "TARGETS", "OBJECT", "DNSTARGET", "STATE"}}
	var problems []v1alpha1.Problem
	for _, name := range v.Names {
		object := "-"
		if len(name.Objects) > 0 {
			object = name.Objects[0]
		}
		if more := len(name.Objects) - 1; more > 0 {
			object += fmt.Sprintf(" +%d", more)
		}
		rows = append(rows, []string{name.Name, cmp.Or(name.Records.String(), "-"), object, cmp.Or(name.DNSTarget, "-"), string(name.State)})
		problems = append(problems, name.Problems...)
	}
	writeTable(out, rows)
	if problems = append(slices.Compact(problems), v.Problems...); len(problems)+len(v.Unknown) > 0 {
		out.WriteString("\n")
	}
	writeProblems(out, problems)
	writeUnknowns(out, v.Unknown)
}

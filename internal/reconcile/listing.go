package reconcile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
)

// MaxAlike is how many problems, Events or log lines are shown for one object and one reason.
const MaxAlike = 50

// Statuses returns the problems in the form that a status and the command line show.
func Statuses(problems []Problem) (shown []v1alpha1.Problem) {
	for _, problem := range problems {
		shown = append(shown, problem.Status())
	}
	return shown
}

// Condensed keeps the first MaxAlike problems of each object and reason, and adds one that counts the rest.
// Problems that have no object all stay.
func Condensed(problems []Problem) (kept []Problem) {
	counts := map[Problem]int{}
	var crowded []Problem
	for _, problem := range problems {
		group := Problem{Object: problem.Object, Reason: problem.Reason}
		counts[group]++
		if counts[group] <= MaxAlike || problem.Object == (object.Ref{}) {
			kept = append(kept, problem)
		} else if counts[group] == MaxAlike+1 {
			crowded = append(crowded, group)
		}
	}
	for _, group := range crowded {
		group.Message = fmt.Sprintf("the object has %d more problems with this reason; only the first %d are listed", counts[group]-MaxAlike, MaxAlike)
		kept = append(kept, group)
	}
	return kept
}

// Listed returns as many problems as a status lists, in their order. Those of the DNSTarget or Router itself are chosen first.
// Then the namespaces take turns, as do the objects in each and the reasons of each object, so that none crowds out another.
func Listed(problems []Problem) []v1alpha1.Problem {
	if len(problems) <= condition.MaxProblems {
		return Statuses(problems)
	}
	order := make([]int, len(problems))
	for i := range order {
		order[i] = i
	}
	takeTurns(order, func(i int) Problem { return Problem{Object: problems[i].Object, Reason: problems[i].Reason} })
	takeTurns(order, func(i int) object.Ref { return problems[i].Object })
	takeTurns(order, func(i int) string { return problems[i].Object.Namespace })
	own := func(i int) bool { return problems[i].Name == "" && problems[i].Object == object.Ref{} }
	order = append(slices.DeleteFunc(slices.Clone(order), func(i int) bool { return !own(i) }), slices.DeleteFunc(order, own)...)
	var listed []v1alpha1.Problem
	for _, i := range slices.Sorted(slices.Values(order[:condition.MaxProblems])) {
		listed = append(listed, problems[i].Status())
	}
	return listed
}

// takeTurns reorders a permutation: the first index of each group, then the second of each, and so on.
func takeTurns[G comparable](order []int, groupOf func(int) G) {
	turns, taken := make([]int, len(order)), map[G]int{}
	for _, i := range order {
		group := groupOf(i)
		turns[i] = taken[group]
		taken[group]++
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(turns[a], turns[b]) })
}

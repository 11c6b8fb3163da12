package reconcile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

func problemsOf(namespace, name string, reason fault.Reason, count int) (problems []reconcile.Problem) {
	for i := range count {
		problems = append(problems, reconcile.Problem{
			Name: fmt.Sprint("h", i), Object: object.Ref{Kind: object.Ingress, Namespace: namespace, Name: name}, Reason: reason,
		})
	}
	return problems
}

func TestNoObjectOrNamespaceCrowdsAnotherOutOfAStatus(t *testing.T) {
	var crowd []reconcile.Problem
	for i := range 100 {
		crowd = append(crowd, problemsOf("many", fmt.Sprint("app", i), "NoAddress", 1)...)
	}
	rare := slices.Concat(
		problemsOf("large", "app", "InvalidName", 1), problemsOf("large", "other", "NoAddress", 1), problemsOf("small", "app", "NoAddress", 1),
		[]reconcile.Problem{{Reason: "TargetConflict"}},
	)
	listed := reconcile.Listed(slices.Concat(problemsOf("large", "app", "NoAddress", 9000), crowd, rare))
	if len(listed) != condition.MaxProblems || !slices.Equal(listed[len(listed)-len(rare):], reconcile.Statuses(rare)) {
		t.Errorf("got %v", listed)
	}
	if !slices.ContainsFunc(listed, func(problem v1alpha1.Problem) bool { return problem.Object == "Ingress/many/app9" }) {
		t.Errorf("the room that is left is not shared: %v", listed)
	}
}

func TestProblemsOfOneObjectAreCondensed(t *testing.T) {
	rest := slices.Concat(problemsOf("a", "app", "InvalidName", 1), problemsOf("a", "other", "NoAddress", reconcile.MaxAlike))
	kept := reconcile.Condensed(slices.Concat(problemsOf("a", "app", "NoAddress", 9000), rest))
	last := kept[len(kept)-1]
	if !slices.Equal(kept[reconcile.MaxAlike:len(kept)-1], rest) || last.Reason != "NoAddress" || !strings.Contains(last.Message, "8950 more") {
		t.Errorf("got %d problems, the last being %v", len(kept), last)
	}
}

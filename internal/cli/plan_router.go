package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/portico-k8s/portico/api/v1alpha1"
	dnsplan "github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/reconcile"
	router "github.com/portico-k8s/portico/internal/router/controller"
	"github.com/portico-k8s/portico/internal/router/item"
)

type routerPlan struct {
	Name    string           `json:"name"`
	DryRun  bool             `json:"dryRun"`
	Changes []itemChangeView `json:"changes"`
	Repairs []string         `json:"repairs,omitempty"`
	// Waiting is why none of the changes is made yet.
	Waiting  string             `json:"waiting,omitempty"`
	Problems []v1alpha1.Problem `json:"problems"`
	// Unknown lists what could not be read. While it is not empty, Changes is incomplete.
	Unknown []string `json:"unknown"`
}

type itemChangeView struct {
	Action reconcile.Action `json:"action"`
	Kind   item.Kind        `json:"kind"`
	Name   string           `json:"name"`
	State  dnsplan.State    `json:"state"`
	Object string           `json:"object"`
	// Adopted is true if the item is not the Router's yet.
	Adopted bool     `json:"adopted,omitempty"`
	Diff    []string `json:"diff,omitempty"`
}

var removalStates = map[reconcile.Stage]dnsplan.State{reconcile.Due: dnsplan.Pending, reconcile.Delayed: dnsplan.Leaving, reconcile.Held: dnsplan.Held}

func planRouters(ctx context.Context, opened *input) []report {
	routers := opened.catalog.PackageRouters()
	plans := make([]report, len(routers))
	var planning sync.WaitGroup
	for i, firewall := range routers {
		planning.Go(func() {
			plans[i] = routerPlanOf(router.Preview(ctx, firewall, opened.catalog, opened.store, opened.shared.Gates))
		})
	}
	planning.Wait()
	return plans
}

func routerPlanOf(found *router.Report) routerPlan {
	view := routerPlan{
		Name: found.Router.Name, DryRun: found.Router.Spec.DryRun, Repairs: found.Repairs,
		Changes: []itemChangeView{}, Problems: []v1alpha1.Problem{}, Unknown: append([]string{}, found.Unreadable...),
	}
	failures := []error{found.Failure, found.Packages[item.HAProxy], found.Packages[item.FRR]}
	if found.KPCRuns() {
		view.Waiting = found.Waiting.Error()
	} else {
		failures = append(failures, found.Waiting)
	}
	for _, failure := range failures {
		if failure != nil && !slices.Contains(view.Unknown, failure.Error()) {
			view.Unknown = append(view.Unknown, failure.Error())
		}
	}
	for _, change := range found.Plan.Changes {
		view.Changes = append(view.Changes, itemChangeView{
			Action: change.Action, Kind: change.Kind, Name: change.Name, State: removalStates[change.Stage], Object: change.Object.String(),
			Adopted: change.Action == reconcile.Update && change.Before.Standing != item.Own, Diff: change.Diff(),
		})
	}
	for _, problem := range found.Plan.Problems {
		view.Problems = append(view.Problems, problem.Status())
	}
	return view
}

func (r routerPlan) verdict() exitStatus {
	switch {
	case len(r.Unknown) > 0:
		return statusCouldNotTell
	case len(r.Changes)+len(r.Repairs)+len(r.Problems) > 0:
		return statusNeedsWork
	}
	return statusFine
}

func (r routerPlan) text(out *strings.Builder) {
	out.WriteString("Router " + r.Name)
	if r.DryRun {
		out.WriteString(" (dry run)")
	}
	out.WriteString("\n")
	counts := map[reconcile.Action]int{}
	for _, change := range r.Changes {
		counts[reconcile.Action(change.Action)]++
		sign := map[reconcile.Action]string{reconcile.Create: "+", reconcile.Update: "~", reconcile.Remove: "-"}[change.Action]
		fmt.Fprintf(out, "  %s %s %s %s  %s%s\n", sign, change.Action, change.Kind, printable(change.Name), printable(change.Object), change.remark(r.Name))
		for _, line := range change.Diff {
			fmt.Fprintf(out, "      %s\n", printable(line))
		}
	}
	for _, repair := range r.Repairs {
		fmt.Fprintf(out, "  ~ repair: %s\n", printable(repair))
	}
	if r.Waiting != "" {
		fmt.Fprintf(out, "  ! %s\n", printable(r.Waiting))
	}
	writeProblems(out, r.Problems)
	writeUnknowns(out, r.Unknown)
	writeTotals(out, counts, len(r.Unknown)+len(r.Repairs) == 0)
}

func (c itemChangeView) remark(router string) string {
	switch {
	case c.State != dnsplan.Pending:
		return waitRemark(c.State, "router/"+router)
	case c.Action == reconcile.Update && len(c.Diff) == 0:
		return " (only the ownership mark)"
	case c.Adopted:
		return " (adopted)"
	}
	return ""
}

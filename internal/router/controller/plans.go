package controller

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/internal/remote/redact"
	"github.com/portico-k8s/portico/internal/router/item"
)

// Operator plans for a command, which may have neither a firewall's Secret nor a way to it.
type Operator interface {
	// PlanRouter returns no plan if the command is to make it. The error, if any, then says why.
	PlanRouter(ctx context.Context, router *v1alpha1.Router) (*reconcile.Plan, error)
}

// Plans returns the plan of each Router that has haproxy or bgp. The firewalls are read side by side. operator may be nil.
func Plans(ctx context.Context, own *config.Snapshot, from *store.Store, limiters *remote.Limiters, operator Operator) []reconcile.Plan {
	routers := own.PackageRouters()
	plans := make([]reconcile.Plan, len(routers))
	var running sync.WaitGroup
	for i, router := range routers {
		running.Go(func() {
			var plan *reconcile.Plan
			var unasked error
			if operator != nil {
				plan, unasked = operator.PlanRouter(ctx, router)
			}
			if plan == nil {
				plan = new(Preview(ctx, router, own, from, limiters).plan(unasked))
			}
			plans[i] = *plan
		})
	}
	running.Wait()
	return plans
}

// Summary returns the report as `portico plan` shows it.
func (r *Report) Summary() reconcile.Plan { return r.plan(nil) }

// plan takes why the operator was not asked, if there is a reason.
func (r *Report) plan(unasked error) reconcile.Plan {
	result := reconcile.Plan{
		Name: r.Router.Name, DryRun: r.Router.Spec.DryRun, Repairs: r.Repairs,
		Problems: reconcile.Statuses(reconcile.Condensed(r.Plan.Problems)), Unknown: slices.Clip(r.Unreadable),
	}
	failures := []error{r.Failure, r.Packages[item.HAProxy], r.Packages[item.FRR]}
	if r.KPCRuns() {
		result.Waiting = r.Waiting.Error()
	} else {
		failures = append(failures, r.Waiting)
	}
	if edit := r.pendingEdit(); edit != nil {
		result.Waiting = cmp.Or(result.Waiting, edit.Error())
	}
	for _, failure := range failures {
		if failure = fault.Unasked(failure, unasked); failure != nil && !slices.Contains(result.Unknown, failure.Error()) {
			result.Unknown = append(result.Unknown, failure.Error())
		}
	}
	for _, write := range r.Plan.Changes {
		change := write.Change()
		for i, line := range change.Details {
			change.Details[i] = redact.URLs(line)
		}
		result.Changes = append(result.Changes, change)
	}
	return result
}

package controller

import (
	"context"
	"slices"
	"sync"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// Previews previews all DNSTargets side by side, so that dead backends cost one timeout in all.
func Previews(ctx context.Context, own *config.Snapshot, shared *connect.Shared, objects *store.Store) []Preview {
	return previewAll(ctx, own, shared, objects, true)
}

func previewAll(ctx context.Context, own *config.Snapshot, shared *connect.Shared, objects *store.Store, allNames bool) []Preview {
	targets := own.SortedTargets()
	previews := make([]Preview, len(targets))
	var running sync.WaitGroup
	for i, target := range targets {
		running.Go(func() {
			setup := Prepare(target, own)
			setup.allNames = allNames
			previews[i] = previewForCommand(ctx, setup, shared, objects)
		})
	}
	running.Wait()
	return previews
}

// Plans returns the plan of each DNSTarget.
func Plans(ctx context.Context, own *config.Snapshot, shared *connect.Shared, objects *store.Store) (plans []reconcile.Plan) {
	for _, preview := range previewAll(ctx, own, shared, objects, false) {
		plans = append(plans, preview.plan())
	}
	return plans
}

// Target returns the DNSTarget that was previewed.
func (p Preview) Target() *v1alpha1.DNSTarget { return p.setup.target }

// Unknown says what could not be read, the backend included.
func (p Preview) Unknown() []string {
	if p.Failure == nil {
		return p.Unreadable
	}
	return append(slices.Clip(p.Unreadable), p.Failure.Error())
}

func (p Preview) plan() reconcile.Plan {
	result := reconcile.Plan{
		Name: p.Target().Name, Mode: p.Backend(), DryRun: p.Target().Spec.DryRun,
		Problems: reconcile.Statuses(reconcile.Condensed(p.Problems())), Unknown: p.Unknown(),
	}
	if p.Repair != "" {
		result.Repairs = []string{p.Repair}
	}
	if p.Failure != nil {
		return result
	}
	for _, line := range p.Lines {
		if change, changes := line.Change(); changes {
			result.Changes = append(result.Changes, change)
		}
	}
	return result
}

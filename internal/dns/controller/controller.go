// Package controller is the DNS part. Each DNSTarget has a worker that feeds a planner from the store and the backend,
// and applies what it decides. `portico plan` runs the same steps through NewPreview.
package controller

import (
	"context"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/internal/reconcile/part"
	"github.com/portico-k8s/portico/internal/reconcile/runner"
	"github.com/portico-k8s/portico/internal/reconcile/status"
)

// +kubebuilder:rbac:groups=portico.dev,resources=dnstargets;routers,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=portico.dev,resources=dnstargets/status;routers/status,verbs=update
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=dnstargets.portico.dev,verbs=get
// +kubebuilder:rbac:groups="",namespace=portico-system,resources=secrets,verbs=list;watch

// Options is what the part needs besides its Env.
type Options struct {
	Shared *connect.Shared
	// ServesNames, if set, is told of each report in which a builtin target has names.
	ServesNames func(context.Context, backend.Scope)
}

// controller is what all workers share.
type controller struct {
	part.Env
	Options

	statuses  *status.Background[*v1alpha1.DNSTarget]
	finalizer part.RecordsFinalizer[*v1alpha1.DNSTarget]
}

// Run publishes names until ctx ends.
func Run(ctx context.Context, env part.Env, options Options) {
	c := &controller{
		Env: env, Options: options,
		statuses:  status.NewBackground(env.Status, env.Store, config.Targets),
		finalizer: part.RecordsFinalizer[*v1alpha1.DNSTarget]{Env: env, Objects: config.Targets},
	}
	defer background.Go(ctx, c.statuses.Run)()
	runner.New(env.Store, env.Log, runner.Controller[*Setup]{
		Name: "dnstarget", Needs: []store.Need{config.Targets, config.Routers, config.Secrets},
		Desired: new(setups).desired, Compare: compare, NewWorker: c.newWorker, Deleted: c.deleted,
	}).Run(ctx)
}

func compare(before, after *Setup) runner.Difference {
	switch {
	// In a file a target's owner can change.
	case before.target.UID != after.target.UID || before.target.Spec.Owner != after.target.Spec.Owner:
		return runner.Replaced
	case !after.sameBackend(before): // A new password or dryRun must not wait for a call that hangs.
		return runner.Superseded
	case !after.same(before):
		return runner.Changed
	}
	return runner.Same
}

func (c *controller) deleted(ctx context.Context, name string) error {
	if c.Cluster == nil {
		c.Log.Info("DNSTarget is no longer in the files; its records stay", "name", name)
	}
	return c.Shared.Builtin.Forget(ctx, name)
}

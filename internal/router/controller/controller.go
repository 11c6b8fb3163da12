// Package controller is the router part. Each Router has a worker that keeps its HAProxy and BGP configuration,
// or else only checks its login. `portico plan` runs the same steps through Preview.
package controller

import (
	"context"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/internal/reconcile/part"
	"github.com/portico-k8s/portico/internal/reconcile/runner"
	"github.com/portico-k8s/portico/internal/reconcile/status"
	"github.com/portico-k8s/portico/internal/remote"
)

// +kubebuilder:rbac:groups=portico.dev,resources=routers,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=portico.dev,resources=routers/status,verbs=update
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=routers.portico.dev,verbs=get
// +kubebuilder:rbac:groups="",namespace=portico-system,resources=secrets,verbs=list;watch
// Refused logins are noted in a ConfigMap.
// +kubebuilder:rbac:groups="",namespace=portico-system,resources=configmaps,verbs=list;create;update

// Options is what the part needs besides its Env.
type Options struct {
	// Limiters is shared with DNS, since both save the same config.xml.
	Limiters *remote.Limiters
	// LoginOnly leaves HAProxy and BGP alone. It is for an operator that runs the DNS part without this one.
	LoginOnly bool
}

// controller is what all workers share.
type controller struct {
	part.Env
	Options

	statuses  *status.Background[*v1alpha1.Router]
	finalizer part.RecordsFinalizer[*v1alpha1.Router]
}

// Run looks after Routers until ctx ends.
func Run(ctx context.Context, env part.Env, options Options) {
	c := &controller{
		Env: env, Options: options,
		statuses:  status.NewBackground(env.Status, env.Store, config.Routers),
		finalizer: part.RecordsFinalizer[*v1alpha1.Router]{Env: env, Objects: config.Routers},
	}
	defer background.Go(ctx, c.statuses.Run)()
	runner.New(env.Store, env.Log, runner.Controller[*setup]{
		Name: "router", Needs: []store.Need{config.Routers, config.Secrets},
		Desired: desired, Compare: compare, NewWorker: c.newWorker,
	}).Run(ctx)
}

func desired(view store.View) map[string]*setup {
	objects, setups := config.From(view), map[string]*setup{}
	for name, router := range objects.Routers {
		setups[name] = newSetup(router, objects)
	}
	return setups
}

func compare(before, after *setup) runner.Difference {
	switch {
	case before.router.UID != after.router.UID || before.router.Spec.UsesPackages() != after.router.Spec.UsesPackages():
		return runner.Replaced
	case !before.sameSpec(after): // A sync must neither save after dryRun is set, nor wait for a firewall whose address was corrected.
		return runner.Superseded
	case !before.equal(after):
		return runner.Changed
	}
	return runner.Same
}

// Preview decides as an operator that started now would, and has HAProxy check the result. It saves nothing.
func Preview(ctx context.Context, router *v1alpha1.Router, objects *config.Snapshot, from *store.Store, limiters *remote.Limiters) *Report {
	s := &syncer{store: from, limiters: limiters, feed: from.Subscribe()}
	defer s.feed.Close()
	s.configure(newSetup(router, objects))
	from.Load(ctx, s.queries()...)
	from.Read(func(view store.View) { s.policies.Refresh(view) })
	from.Load(ctx, s.queries()...) // The policies say whether the labels of Namespaces are needed.
	return s.pass(ctx, s.drain())
}

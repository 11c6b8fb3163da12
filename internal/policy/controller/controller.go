// Package controller is the policy part. Each ExposurePolicy has a worker that keeps it enforced and audited.
package controller

import (
	"context"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/internal/reconcile/part"
	"github.com/portico-k8s/portico/internal/reconcile/runner"
)

// +kubebuilder:rbac:groups=portico.dev,resources=exposurepolicies,verbs=get;list;watch
// The probe is a dry-run patch of the status.
// +kubebuilder:rbac:groups=portico.dev,resources=exposurepolicies/status,verbs=update;patch

// Objects are the part's own.
var Objects = store.Whole[*v1alpha1.ExposurePolicy](store.Selection{Kind: store.ExposurePolicies})

// Run looks after ExposurePolicies until ctx ends.
func Run(ctx context.Context, env part.Env) {
	defer background.Go(ctx, func(ctx context.Context) { awaitChartPolicy(ctx, env) })()
	runner.New(env.Store, env.Log, runner.Controller[*desired]{
		Name: "exposurepolicy", Needs: []store.Need{Objects, admissionPolicies, admissionBindings},
		Desired: desiredStates, Compare: compare,
		NewWorker: func(handle *runner.Handle) runner.Worker[*desired] {
			return &worker{Env: env, name: handle.Name, feed: handle.Feed}
		},
		Deleted: func(ctx context.Context, name string) error { return removeAdmission(ctx, env, name) },
	}).Run(ctx)
}

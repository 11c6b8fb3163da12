// Package controller is the operator's part that keeps ExposurePolicies enforced and audited.
package controller

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/policy/admission"
	"github.com/portico-k8s/portico/internal/policy/rules"
	"github.com/portico-k8s/portico/internal/policy/stored"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

// +kubebuilder:rbac:groups=portico.dev,resources=exposurepolicies,verbs=get;list;watch
// +kubebuilder:rbac:groups=portico.dev,resources=exposurepolicies/status,verbs=patch

const (
	kind = "ExposurePolicy"
	// auditDelay lets a burst of changes cost one audit.
	auditDelay = time.Second
	retryDelay = 10 * time.Second
	// A policy that waits for the API server to load it must not make the others wait.
	parallelPolicies = 8
)

type reconciler struct {
	env part.Env
	// client reads from the cache, and live does not.
	client, live client.Client
	prober       *prober
	objects      *stored.Follower
	proofs       proofs
}

// Objects are the part's own.
var Objects = store.Whole[*v1alpha1.ExposurePolicy](store.Selection{Kind: store.ExposurePolicies})

// Run is the part.
func Run(ctx context.Context, env part.Env) error {
	defer forgetAllMetrics()
	mgr, err := env.NewManager(manager.Options{})
	if err != nil {
		return err
	}
	r := &reconciler{env: env, client: mgr.GetClient()}
	r.live, err = client.New(mgr.GetConfig(), client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return err
	}
	if r.prober, err = newProber(env.Cluster.API); err != nil {
		return err
	}
	err = ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.ExposurePolicy{}).
		WatchesRawSource(source.Func(r.watch)).
		WithOptions(controller.Options{MaxConcurrentReconciles: parallelPolicies}).
		Complete(r)
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// watch follows everything but the policies. Informers would hide a refused list, or stop the part over it.
func (r *reconciler) watch(ctx context.Context, work workqueue.TypedRateLimitingInterface[ctrl.Request]) (err error) {
	request := func(policy string) ctrl.Request {
		return ctrl.Request{NamespacedName: types.NamespacedName{Name: policy}}
	}
	r.objects, err = stored.NewFollower(ctx, r.env.Cluster.API, func(policy string) { work.AddAfter(request(policy), auditDelay) })
	if err != nil {
		return err
	}
	return followGenerated(ctx, r.env.Cluster.API, &r.proofs, func(policy string) { work.Add(request(policy)) })
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	source := &v1alpha1.ExposurePolicy{}
	err := r.client.Get(ctx, request.NamespacedName, source)
	if apierrors.IsNotFound(err) {
		// Protection is not withdrawn on the word of a cache.
		err = r.live.Get(ctx, request.NamespacedName, source)
	}
	switch {
	case apierrors.IsNotFound(err), err == nil && source.DeletionTimestamp != nil:
		r.objects.Need(request.Name)
		r.proofs.forget(request.Name)
		forgetMetrics(request.Name)
		// The garbage collector does the same while Portico is down.
		_, err = r.apply(ctx, admission.Nothing(request.Name))
		return ctrl.Result{}, err
	case err != nil:
		return ctrl.Result{}, err
	}

	var result ctrl.Result
	var found outcome
	if found.policy, err = rules.Parse(source); err != nil {
		r.objects.Need(source.Name)
		found.failure = fault.New(fault.InvalidSpec, "%w; what was enforced before stays as it is", err)
	} else {
		r.objects.Need(source.Name, found.policy.Kinds()...)
		if found.failure = r.enforce(ctx, source, found.policy); found.failure != nil {
			result.RequeueAfter = retryDelay
		}
		found.report, found.starting = r.objects.Audit(found.policy)
	}
	if ctx.Err() != nil {
		return ctrl.Result{}, nil //nolint:nilerr // Shutting down says nothing about the policy.
	}
	found.measure(source.Name)
	if err := r.report(ctx, source, found); err != nil {
		return ctrl.Result{}, err
	}
	return result, nil
}

func (r *reconciler) report(ctx context.Context, source *v1alpha1.ExposurePolicy, found outcome) error {
	updated := source.DeepCopy()
	found.describe(&updated.Status, source.Generation)
	if equality.Semantic.DeepEqual(source.Status, updated.Status) {
		return nil
	}
	err := r.client.Status().Patch(ctx, updated, part.GuardedPatch(source))
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil // The change that the cache has yet to see brings another pass.
	}
	if err == nil {
		r.env.Announce(kind, updated, source.Status.Conditions, updated.Status.Conditions)
	}
	return err
}

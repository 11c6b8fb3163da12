// Package controller rolls a ClusterDNS out: it reads, has package plan decide, and applies.
package controller

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/observe"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

// +kubebuilder:rbac:groups=portico.dev,resources=clusterdnses,verbs=list;watch;patch
// +kubebuilder:rbac:groups=portico.dev,resources=clusterdnses/status,verbs=patch
// +kubebuilder:rbac:groups="",namespace=kube-system,resources=configmaps,resourceNames=coredns;coredns-custom;rke2-coredns-rke2-coredns,verbs=get;patch
// +kubebuilder:rbac:groups="",namespace=kube-system,resources=configmaps,resourceNames=portico-coredns;portico-rke2-coredns-rke2-coredns,verbs=get;patch;delete
// +kubebuilder:rbac:groups="",namespace=kube-system,resources=configmaps;pods,verbs=create
// +kubebuilder:rbac:groups="",namespace=kube-system,resources=pods,resourceNames=portico-coredns-canary;portico-rke2-coredns-rke2-coredns-canary,verbs=get;delete
// +kubebuilder:rbac:groups="",namespace=kube-system,resources=pods;services,verbs=list
// +kubebuilder:rbac:groups="",namespace=kube-system,resources=pods/log,verbs=get
// +kubebuilder:rbac:groups=apps,namespace=kube-system,resources=deployments,verbs=list

const (
	kind = "ClusterDNS"
	// CoreDNS's objects are read at intervals: what a pod serves is in no watch, and rights by name allow none.
	restInterval = 15 * time.Second
	busyInterval = time.Second
	soon         = 50 * time.Millisecond
	// passTimeout keeps a call that hangs from holding up a revert for good.
	passTimeout = time.Minute
	// parallelObjects keeps the pods of one installation from making another's wait.
	parallelObjects = 4
)

type reconciler struct {
	env    part.Env
	client client.Client
	pods   corev1client.PodsGetter
}

// Objects are the part's own.
var Objects = store.Whole[*v1alpha1.ClusterDNS](store.Selection{Kind: store.ClusterDNSes})

// Run is the clusterdns part.
func Run(ctx context.Context, env part.Env) error {
	if err := awaitCRD(ctx, env); err != nil {
		return err
	}
	mgr, err := env.NewManager(manager.Options{})
	if err != nil {
		return err
	}
	// No step is decided from a cache. The watch only says when to decide.
	live := env.Cluster.Client
	pods, err := corev1client.NewForConfigAndClient(env.Cluster.Config, env.Cluster.HTTP)
	if err != nil {
		return err
	}
	err = ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.ClusterDNS{}, builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: parallelObjects,
			ReconciliationTimeout:   passTimeout,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](soon, restInterval),
		}).
		Complete(&reconciler{env: env, client: client.WithFieldOwner(live, plan.FieldManager), pods: pods})
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// awaitCRD idles on a cluster whose CRDs are those of a release without ClusterDNS.
func awaitCRD(ctx context.Context, env part.Env) error {
	told := false
	return wait.PollUntilContextCancel(ctx, restInterval, true, func(ctx context.Context) (bool, error) {
		versions, err := env.Cluster.ServedVersions(ctx, v1alpha1.GroupVersion.WithResource("clusterdnses").GroupResource())
		if err == nil && len(versions) == 0 && !told {
			told = true
			env.Log.Info("The cluster has no ClusterDNS CRD, so this part waits for one")
		}
		return len(versions) > 0, err
	})
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	all, err := observe.List(ctx, r.client)
	i := slices.IndexFunc(all, func(object v1alpha1.ClusterDNS) bool { return object.Name == request.Name })
	if i < 0 {
		return ctrl.Result{}, err
	}
	next, err := r.step(ctx, all[i].DeepCopy(), all)
	if isRace(err) {
		return ctrl.Result{RequeueAfter: soon}, nil
	}
	return ctrl.Result{RequeueAfter: next}, err
}

// isRace reports whether an error only says that something changed after it was read.
func isRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// step returns the time until the next one.
func (r *reconciler) step(ctx context.Context, object *v1alpha1.ClusterDNS, all []v1alpha1.ClusterDNS) (time.Duration, error) {
	// This comes before any read that could fail, so Retain always lets the object go.
	restores := object.Spec.DeletionPolicy == v1alpha1.ClusterDNSRestore
	if object.DeletionTimestamp != nil && (!restores || !slices.Contains(object.Finalizers, v1alpha1.CorefileFinalizer)) {
		return 0, r.release(ctx, object)
	}
	if err := part.SetFinalizer(ctx, r.client, object, v1alpha1.CorefileFinalizer, restores); err != nil {
		return 0, err
	}

	observed, err := observe.Read(ctx, r.client, object, all)
	if err != nil {
		return 0, r.fail(ctx, object, plan.ReasonReadFailed, err)
	}
	decided := plan.Decide(observed)
	if decided.Inquiry != nil {
		observed.Replies = r.inquire(ctx, decided.Inquiry)
		if ctx.Err() != nil {
			return 0, ctx.Err() // Queries that were cut short say nothing about the pods.
		}
		decided = plan.Decide(observed)
	}
	if err := r.apply(ctx, observed, decided); err != nil {
		return 0, r.fail(ctx, object, plan.ReasonWriteFailed, err)
	}
	if decided.Release {
		return 0, r.release(ctx, object)
	}
	if err := r.setStatus(ctx, object, decided.State); err != nil {
		return 0, err
	}
	switch {
	case decided.Record != nil || decided.Write != nil:
		return soon, nil
	case decided.State.Condition == v1alpha1.ConditionProgressing:
		return busyInterval, nil
	}
	return restInterval, nil
}

func (r *reconciler) release(ctx context.Context, object *v1alpha1.ClusterDNS) error {
	return client.IgnoreNotFound(part.SetFinalizer(ctx, r.client, object, v1alpha1.CorefileFinalizer, false))
}

// fail shows an error in the status, and returns it so that the step is repeated.
func (r *reconciler) fail(ctx context.Context, object *v1alpha1.ClusterDNS, reason string, failure error) error {
	if isRace(failure) {
		return failure
	}
	message := failure.Error()
	if apierrors.IsForbidden(failure) {
		message += "; the chart's Role covers CoreDNS's usual ConfigMaps in kube-system, and any other needs a Role like it"
	}
	if err := r.setStatus(ctx, object, plan.Failed(object, reason, message)); err != nil {
		r.env.Log.Error(err, "The status cannot be written", "name", object.Name)
	}
	return failure
}

func (r *reconciler) setStatus(ctx context.Context, object *v1alpha1.ClusterDNS, state plan.State) error {
	before := object.DeepCopy()
	if object.Status = state.Status(object); equality.Semantic.DeepEqual(before.Status, object.Status) {
		return nil
	}
	if err := r.client.Status().Patch(ctx, object, part.GuardedPatch(before)); err != nil {
		return client.IgnoreNotFound(err)
	}
	// A roll-out on its way is not Ready, and yet no cause for a warning.
	if len(part.LogTransitions(r.env.Log, kind, object.Name, before.Status.Conditions, object.Status.Conditions)) > 0 {
		r.env.Tell(kind, object, state.Condition == v1alpha1.ConditionDegraded, state.Reason, state.Message)
	}
	return nil
}

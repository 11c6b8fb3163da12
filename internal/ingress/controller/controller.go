// Package controller runs IngressControllers: it reads, has package plan decide, and applies.
package controller

import (
	"context"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

// +kubebuilder:rbac:groups=portico.dev,resources=ingresscontrollers,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=portico.dev,resources=ingresscontrollers/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=configmaps;serviceaccounts;services,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;create
// +kubebuilder:rbac:groups="",resources=events,verbs=list
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=autoscaling,resources=horizontalpodautoscalers,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterrolebindings;clusterroles,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingressclasses,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=gatewayclasses,verbs=list;create;patch;delete

const (
	// These intervals find what no watch reports: CRDs, nodes' addresses, others' objects and Ingresses that hold a change back.
	readyInterval   = 2 * time.Minute
	unreadyInterval = 10 * time.Second
	// watchPatience bounds each wait for the watch of Services.
	watchPatience = 20 * time.Second
)

// Objects are the part's own.
var Objects = store.Whole[*v1alpha1.IngressController](store.Selection{Kind: store.IngressControllers})

// Run is the operator's part.
func Run(ctx context.Context, env part.Env) error {
	labelled, err := labels.Parse(v1alpha1.IngressControllerLabel)
	if err != nil {
		return err
	}
	mgr, err := env.NewManager(manager.Options{Cache: cache.Options{
		DefaultLabelSelector: labelled,
		ByObject: map[client.Object]cache.ByObject{
			&v1alpha1.IngressController{}: {Label: labels.Everything()},
			&networkingv1.Ingress{}:       {Label: labels.Everything(), Transform: trimIngress},
		},
	}})
	if err != nil {
		return err
	}
	// A decision about the way in is never made from a cache. The watches only say when to make one.
	live := env.Cluster.Client
	announcing, err := newAnnouncer(mgr, env)
	if err != nil {
		return err
	}
	r := &reconciler{env: env, client: client.WithFieldOwner(live, plan.FieldManager), witness: newWitness()}
	reconciling, err := ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.IngressController{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WithOptions(controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](50*time.Millisecond, unreadyInterval)}).
		Build(r)
	if err != nil {
		return err
	}
	// A cluster with no IngressController pays for no further watch.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r.startWatches = sync.OnceFunc(func() {
		if err := r.watch(ctx, mgr.GetCache(), reconciling); err != nil {
			stop(err)
		} else if err := announcing.Watch(source.Kind(mgr.GetCache(), &networkingv1.Ingress{}, &handler.TypedEnqueueRequestForObject[*networkingv1.Ingress]{})); err != nil {
			stop(err)
		}
	})
	if err := mgr.Start(ctx); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// watch follows the labelled objects. A kind that cannot be listed holds nothing up: reading it fails, and a condition says so.
func (r *reconciler) watch(ctx context.Context, informers cache.Cache, reconciling controller.Controller) error {
	owner := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []ctrl.Request {
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Name: object.GetLabels()[v1alpha1.IngressControllerLabel]}}}
	})
	witnessing := predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool { r.witness.heard(e.Object, false); return true },
		DeleteFunc: func(e event.DeleteEvent) bool { r.witness.heard(e.Object, true); return true },
	}
	var last cache.Informer
	for _, kind := range []client.Object{
		&appsv1.Deployment{}, &corev1.Pod{}, &corev1.ConfigMap{}, &corev1.ServiceAccount{}, &networkingv1.IngressClass{},
		&rbacv1.ClusterRole{}, &rbacv1.ClusterRoleBinding{}, &policyv1.PodDisruptionBudget{}, &autoscalingv2.HorizontalPodAutoscaler{},
		&corev1.Service{},
	} {
		var err error
		if last, err = informers.GetInformer(ctx, kind, cache.BlockUntilSynced(false)); err != nil {
			return err
		}
		filters := []predicate.Predicate{witnessing}
		if _, isAutoscaler := kind.(*autoscalingv2.HorizontalPodAutoscaler); isAutoscaler {
			filters = append(filters, autoscalerSpecChanged)
		}
		if err := reconciling.Watch(&source.Informer{Informer: last, Handler: owner, Predicates: filters}); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, watchPatience)
	defer cancel()
	toolscache.WaitForCacheSync(ctx.Done(), last.HasSynced)
	return nil
}

// An autoscaler's status changes with every measurement.
var autoscalerSpecChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return !same(e.ObjectOld.(*autoscalingv2.HorizontalPodAutoscaler).Spec, e.ObjectNew.(*autoscalingv2.HorizontalPodAutoscaler).Spec)
}}

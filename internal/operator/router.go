package operator

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/catalog"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote/opnsense"
	"github.com/portico-k8s/portico/internal/remote/pfsense"
	packages "github.com/portico-k8s/portico/internal/router/controller"
)

// +kubebuilder:rbac:groups=portico.dev,resources=routers,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=portico.dev,resources=routers/status,verbs=patch

const (
	healthyProbeInterval = 5 * time.Minute
	failingProbeInterval = 15 * time.Second
	// A probe of a dead firewall takes its whole timeout, and must not make the others wait.
	parallelProbes = 16
)

var errRouterPartOff = fault.New("PartDisabled", "the firewall accepts the credentials, but nothing keeps spec.haproxy or spec.bgp, "+
	"since the operator runs without the part router; switch it on in the chart's values, or add it to --parts")

// routerReconciler logs in to each Router now and then, so that its status says whether that works.
// It leaves a Router with haproxy or bgp to the part router, unless that is off.
type routerReconciler struct{ *controllers }

func (r *routerReconciler) register(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.Router{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(source.Func(func(ctx context.Context, work queue) error {
			r.secrets.listen(ctx, func(secret string) {
				var list v1alpha1.RouterList
				_ = r.client.List(ctx, &list) // As for targets, a failure loses nothing.
				for _, firewall := range list.Items {
					if secret == "" || secret == firewall.Spec.Endpoint().SecretRef.Name {
						work.Add(requestFor(firewall.Name))
					}
				}
			})
			return nil
		})).
		WithOptions(controller.Options{MaxConcurrentReconciles: parallelProbes}).
		Complete(r)
}

func (r *routerReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	objects, err := r.catalog(ctx)
	if err != nil {
		return ctrl.Result{}, err
	}
	firewall := objects.Routers[request.Name]
	if firewall == nil {
		return ctrl.Result{}, nil
	}
	if firewall.Spec.UsesPackages() && slices.Contains(r.Parts, routerPart) {
		return ctrl.Result{}, nil
	}
	if !packages.RemovesItems(&firewall.Spec) {
		if err := packages.SetFinalizer(ctx, r.client, firewall, false); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
	}
	version, failure := r.probe(ctx, firewall, objects)
	if failure == nil && firewall.Spec.UsesPackages() {
		failure = errRouterPartOff
	}
	if ctx.Err() != nil {
		return ctrl.Result{}, nil //nolint:nilerr // Shutting down says nothing about the firewall.
	}

	updated, next := firewall.DeepCopy(), healthyProbeInterval
	status := &updated.Status
	*status = v1alpha1.RouterStatus{
		ObservedGeneration: firewall.Generation, Version: cmp.Or(condition.Clip(version), status.Version),
		Conditions: slices.DeleteFunc(status.Conditions, func(c metav1.Condition) bool { return c.Type != v1alpha1.ConditionReady }),
	}
	if firewall.Spec.UsesPackages() {
		// DNS publishes the mirrored names at these frontends, and a hold must be there when the part is back.
		status.Frontends, status.HeldRemovals = firewall.Status.Frontends, firewall.Status.HeldRemovals
	}
	if failure == nil {
		condition.Set(&status.Conditions, firewall.Generation, v1alpha1.ConditionReady, true, "LoggedIn", "the firewall accepts the credentials")
	} else {
		condition.Set(&status.Conditions, firewall.Generation, v1alpha1.ConditionReady, false, string(fault.ReasonOf(failure)), failure.Error())
		if !errors.Is(failure, errRouterPartOff) {
			next = max(failingProbeInterval, time.Until(fault.NotBefore(failure)))
		}
	}
	if !equality.Semantic.DeepEqual(firewall.Status, updated.Status) {
		if err := r.client.Status().Patch(ctx, updated, client.MergeFrom(firewall)); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		r.env.Announce("Router", updated, firewall.Status.Conditions, updated.Status.Conditions)
	}
	return ctrl.Result{RequeueAfter: next}, nil
}

func (r *routerReconciler) probe(ctx context.Context, firewall *v1alpha1.Router, objects *catalog.Catalog) (version string, err error) {
	endpoint, err := objects.Endpoint(firewall)
	if err != nil {
		return "", err
	}
	if firewall.Spec.OPNsense != nil {
		api, err := opnsense.NewClient(endpoint, r.shared.Gates)
		if err != nil {
			return "", err
		}
		return api.Version(ctx)
	}
	api, err := pfsense.NewClient(endpoint, r.shared.Gates)
	if err != nil {
		return "", err
	}
	return api.Version(ctx)
}

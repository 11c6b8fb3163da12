package operator

import (
	"context"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/publish"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

// +kubebuilder:rbac:groups=portico.dev,resources=dnstargets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=portico.dev,resources=dnstargets/status,verbs=update
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=dnstargets.portico.dev,verbs=get

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// targetReconciler hands each DNSTarget to its publisher, and writes back what that reports. It never calls a backend.
type targetReconciler struct {
	*controllers

	fleet *publish.Fleet
	queue atomic.Pointer[queue]
}

func newTargetReconciler(c *controllers) *targetReconciler {
	r := &targetReconciler{controllers: c}
	r.fleet = c.newFleet(c.inventory, r)
	return r
}

func (r *targetReconciler) register(mgr ctrl.Manager) error {
	// Targets are few, and each depends on the others, on Routers and on Secrets.
	all := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []ctrl.Request {
		var requests []ctrl.Request
		for _, target := range r.targets(ctx) {
			requests = append(requests, requestFor(target.Name))
		}
		return requests
	})
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.DNSTarget{}).
		Watches(&v1alpha1.DNSTarget{}, all).
		Watches(&v1alpha1.Router{}, all).
		WatchesRawSource(source.Func(func(ctx context.Context, work queue) error {
			r.queue.Store(&work)
			r.secrets.listen(ctx, func(string) {
				for _, target := range r.targets(ctx) {
					work.Add(requestFor(target.Name))
				}
			})
			return nil
		})).
		Complete(r)
}

func requestFor(name string) ctrl.Request {
	return ctrl.Request{NamespacedName: client.ObjectKey{Name: name}}
}

func (r *targetReconciler) targets(ctx context.Context) []v1alpha1.DNSTarget {
	var list v1alpha1.DNSTargetList
	_ = r.client.List(ctx, &list) // The cache fails only before it starts, when every target is yet to be queued, or after it stops.
	return list.Items
}

// Reported implements publish.Observer.
func (r *targetReconciler) Reported(target string) { (*r.queue.Load()).Add(requestFor(target)) }

func (r *targetReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	err := r.reconcile(ctx, request.Name)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		err = nil // The newer version is on its way through the watch.
	}
	return ctrl.Result{}, err
}

func (r *targetReconciler) reconcile(ctx context.Context, name string) error {
	objects, err := r.catalog(ctx)
	if err != nil {
		return err
	}
	target := objects.Targets[name]
	if target == nil {
		r.fleet.Remove(name)
		return r.shared.Builtin.Forget(ctx, name)
	}
	removes := target.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDelete && !target.Spec.DryRun
	guarded, err := r.env.NeedsFinalizer(ctx, "dnstargets", target, removes)
	if err != nil {
		r.fleet.Remove(name)
		return r.reportStuck(ctx, target, err)
	}
	if !guarded && target.DeletionTimestamp != nil {
		r.fleet.Remove(name)
		return r.setFinalizer(ctx, target, false)
	}
	if guarded != controllerutil.ContainsFinalizer(target, v1alpha1.RecordsFinalizer) {
		return r.setFinalizer(ctx, target, guarded)
	}

	r.fleet.Ensure(target, objects)
	report := r.fleet.Report(name)
	if !report.Describes(target) {
		return nil
	}
	if report.TornDown() {
		return r.setFinalizer(ctx, target, false)
	}
	updated, changed := report.Applied(target)
	r.hint(ctx, updated)
	if !changed {
		return nil
	}
	return r.writeStatus(ctx, target, updated)
}

func (r *targetReconciler) reportStuck(ctx context.Context, target *v1alpha1.DNSTarget, cause error) error {
	updated := target.DeepCopy()
	condition.Set(&updated.Status.Conditions, target.Generation, v1alpha1.ConditionReady, false, "Deleting",
		cause.Error()+". To leave the records instead, set deletionPolicy to Retain")
	if err := r.writeStatus(ctx, target, updated); err != nil {
		return err
	}
	return cause
}

func (r *targetReconciler) setFinalizer(ctx context.Context, target *v1alpha1.DNSTarget, present bool) error {
	return part.SetFinalizer(ctx, r.client, target.DeepCopy(), v1alpha1.RecordsFinalizer, present) // Its publisher shares target.
}

func (r *targetReconciler) writeStatus(ctx context.Context, before, after *v1alpha1.DNSTarget) error {
	if err := r.client.Status().Update(ctx, after); err != nil {
		return err
	}
	r.env.Announce("DNSTarget", after, before.Status.Conditions, after.Status.Conditions)
	return nil
}

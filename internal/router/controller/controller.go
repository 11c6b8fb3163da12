// Package controller keeps a Router's HAProxy and BGP configuration.
package controller

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/catalog"
	"github.com/portico-k8s/portico/internal/kube/inventory"
	"github.com/portico-k8s/portico/internal/kube/inventory/cluster"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/reconcile/part"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/internal/router/plan"
	"github.com/portico-k8s/portico/internal/router/source"
	"github.com/portico-k8s/portico/internal/router/upkeep"
)

// +kubebuilder:rbac:groups=portico.dev,resources=routers,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=portico.dev,resources=routers/status,verbs=update
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=routers.portico.dev,verbs=get
// +kubebuilder:rbac:groups="",namespace=portico-system,resources=secrets,verbs=list;watch
// The gates note refused logins in a ConfigMap.
// +kubebuilder:rbac:groups="",namespace=portico-system,resources=configmaps,verbs=list;create;update

// Shared is what this part has in common with the one for DNS.
type Shared struct {
	Gates  *remote.Gates
	Resync time.Duration
	// Secret returns the data of a Secret in the operator's namespace.
	Secret func(name string) (map[string][]byte, error)
	// OnSecrets has changed called, until ctx ends, whenever a Secret may have changed.
	OnSecrets func(ctx context.Context, changed func(name string))
}

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// reconciler hands each Router that has haproxy or bgp to the fleet, and writes back what that reports.
type reconciler struct {
	Shared
	upkeep.Journal

	env       part.Env
	client    client.Client
	inventory *inventory.Inventory
	fleet     *upkeep.Fleet
	queue     atomic.Pointer[queue]
}

// Run is the part.
func Run(ctx context.Context, env part.Env, shared Shared) error {
	mgr, err := env.NewManager(manager.Options{})
	if err != nil {
		return err
	}
	r := &reconciler{Shared: shared, Journal: upkeep.Journal{Log: env.Log}, env: env, client: mgr.GetClient(), inventory: inventory.New()}
	r.fleet = upkeep.NewFleet(upkeep.Options{Inventory: r.inventory, Gates: shared.Gates, Reader: mgr.GetAPIReader(), Resync: shared.Resync, Observer: r})
	defer r.fleet.Close()
	err = ctrl.NewControllerManagedBy(mgr).Named("router-packages").For(&v1alpha1.Router{}).WatchesRawSource(ctrlsource.Func(r.watchSecrets)).Complete(r)
	if err != nil {
		return fmt.Errorf("setting up the controller: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	var following sync.WaitGroup
	defer following.Wait()
	defer cancel()
	following.Go(func() { cluster.Follow(ctx, env.Cluster.API, r.inventory, source.Kinds) })
	return mgr.Start(ctx)
}

func (r *reconciler) watchSecrets(ctx context.Context, work queue) error {
	r.queue.Store(&work)
	r.OnSecrets(ctx, func(string) {
		var list v1alpha1.RouterList
		_ = r.client.List(ctx, &list) // The cache fails only before it starts, when every Router is yet to be queued, or after it stops.
		for _, firewall := range list.Items {
			r.Reported(firewall.Name)
		}
	})
	return nil
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	err := r.reconcile(ctx, request.Name)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		err = nil // The newer version is on its way through the watch.
	}
	return ctrl.Result{}, err
}

func (r *reconciler) reconcile(ctx context.Context, name string) error {
	firewall := &v1alpha1.Router{}
	if err := r.client.Get(ctx, client.ObjectKey{Name: name}, firewall); err != nil {
		if apierrors.IsNotFound(err) {
			r.fleet.Remove(name)
		}
		return err
	}
	guarded, err := r.env.NeedsFinalizer(ctx, "routers", firewall, RemovesItems(&firewall.Spec))
	if err != nil {
		r.fleet.Remove(name)
		updated := firewall.DeepCopy()
		condition.Set(&updated.Status.Conditions, firewall.Generation, v1alpha1.ConditionReady, false, "Deleting",
			err.Error()+". To leave the items instead, set deletionPolicy to Retain")
		_ = r.writeStatus(ctx, firewall, updated) // It is tried again with the rest.
		return fmt.Errorf("deleting the Router %s: %w", name, err)
	}
	if !guarded && (firewall.DeletionTimestamp != nil || !firewall.Spec.UsesPackages()) {
		r.fleet.Remove(name)
		return SetFinalizer(ctx, r.client, firewall, false)
	}
	if guarded != controllerutil.ContainsFinalizer(firewall, v1alpha1.RecordsFinalizer) {
		return SetFinalizer(ctx, r.client, firewall, guarded)
	}

	r.fleet.Ensure(firewall, catalog.New(nil, nil, r.Secret))
	report := r.fleet.Report(name)
	if !report.Describes(firewall) {
		return nil
	}
	if report.TornDown() {
		return SetFinalizer(ctx, r.client, firewall, false)
	}
	if updated, changed := report.Applied(firewall); changed {
		return r.writeStatus(ctx, firewall, updated)
	}
	return nil
}

// RemovesItems reports whether a Router's spec has its items go with it.
func RemovesItems(spec *v1alpha1.RouterSpec) bool {
	return spec.UsesPackages() && spec.DeletionPolicy == v1alpha1.DeletionPolicyDelete && !spec.DryRun
}

// SetFinalizer adds or removes the finalizer of a Router.
func SetFinalizer(ctx context.Context, writer client.Writer, firewall *v1alpha1.Router, present bool) error {
	return part.SetFinalizer(ctx, writer, firewall.DeepCopy(), v1alpha1.RecordsFinalizer, present) // The fleet shares firewall.
}

func (r *reconciler) writeStatus(ctx context.Context, before, after *v1alpha1.Router) error {
	if err := r.client.Status().Update(ctx, after); err != nil {
		return err
	}
	r.env.Announce("Router", after, before.Status.Conditions, after.Status.Conditions)
	return nil
}

// Reported implements upkeep.Observer.
func (r *reconciler) Reported(name string) {
	(*r.queue.Load()).Add(ctrl.Request{NamespacedName: client.ObjectKey{Name: name}})
}

// Changed implements upkeep.Observer.
func (r *reconciler) Changed(name string, change plan.Change) {
	r.Journal.Changed(name, change)
	if change.Action == plan.Remove {
		r.tell(change.Object, false, "Removed", fmt.Sprintf("%s was removed from Router %s", change.Key, name))
	} else {
		r.tell(change.Object, false, "Applied", fmt.Sprintf("%s was written to Router %s", change.Key, name))
	}
}

// Troubled implements upkeep.Observer.
func (r *reconciler) Troubled(name string, problem reconcile.Problem) {
	r.Journal.Troubled(name, problem)
	subject := "Router " + name
	if problem.Name != "" {
		subject = problem.Name + " on " + subject
	}
	r.tell(problem.Object, true, string(problem.Reason), subject+": "+problem.Message)
}

// tell adds an Event to an object, if it still exists.
func (r *reconciler) tell(ref object.Ref, warning bool, reason, message string) {
	if subject := r.inventory.Get(ref); subject != nil {
		r.env.Events.Add(corev1.ObjectReference{
			APIVersion: source.Kinds[ref.Kind].Resource.GroupVersion().String(),
			Kind:       string(ref.Kind), Namespace: ref.Namespace, Name: ref.Name, UID: types.UID(subject.Metadata().UID),
		}, warning, reason, message)
	}
}

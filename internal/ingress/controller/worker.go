package controller

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/internal/ingress/service"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

const (
	// These intervals find what no watch reports: CRDs, nodes' addresses, others' objects and Ingresses that hold a change back.
	readyInterval   = 2 * time.Minute
	unreadyInterval = 10 * time.Second
	staleRetryDelay = 100 * time.Millisecond
	// maxPasses is enough to adopt, delete, release and create a Service, and then see the result.
	maxPasses = 5
)

var (
	errAwaitingWatch = errors.New("the last state of the deleted Service is not known yet")
	errOutdated      = errors.New("the IngressController has changed since it was read")
)

// worker looks after the objects of one IngressController.
// It decides from live reads, and the store's copies only say when to decide.
type worker struct {
	part.Env

	name    string
	feed    *store.Feed
	writer  client.Writer
	deleted *deletedServices

	// watching is the number of queries that the feed follows.
	watching int
	service  *knownService
	// serving is that of the last status.
	serving v1alpha1.IngressServing
	claims  claims
	// synced is the store's copy at the last sync, and due is when that sync must be repeated.
	synced *v1alpha1.IngressController
	due    time.Time
}

func (w *worker) Sync(ctx context.Context, cached *v1alpha1.IngressController) (next time.Time, err error) {
	if changed := w.ownedChanged(); !changed && cached == w.synced && time.Now().Before(w.due) {
		return w.due, nil
	}
	w.synced, w.due = cached, time.Time{}
	interval, err := w.reconcile(ctx)
	switch {
	case isStale(err):
		interval = staleRetryDelay
	case err != nil:
		return time.Time{}, err
	}
	w.due = time.Now().Add(interval)
	return w.due, nil
}

func (w *worker) Close() { w.forgetService() }

// ownedChanged reports whether an object with this IngressController's label has changed since the last call,
// or the labels of a namespace, or an Ingress whose guard the engine does not read, or the paths that several namespaces ask for.
func (w *worker) ownedChanged() (changed bool) {
	w.feed.Drain(func(view store.View, events store.Events) {
		reclaimed := false
		for ref := range events {
			if ref.Kind == object.Ingress {
				ingress, _ := ingresses.Get(view, ref.Namespace, ref.Name)
				changed = changed || bearsOnGuards(w.serving, ingress)
				reclaimed = reclaimed || w.claims.differ(w.serving, ref.Namespace+"/"+ref.Name, ingress)
			} else {
				changed = changed || ref.Name == w.name || ref.Kind == object.Namespace
			}
		}
		if before := w.claims.contested; reclaimed {
			w.claims.update(w.serving, ingresses.All(view))
			changed = changed || !maps.Equal(before, w.claims.contested)
		}
	})
	return changed
}

// watchOwned waits only for the watch of Services, which must see a deletion that follows this sync.
// A kind that cannot be listed holds nothing up: reading it fails, and a condition says so.
func (w *worker) watchOwned(ctx context.Context, spec *v1alpha1.IngressControllerSpec) {
	needs := append([]store.Need{w.deleted.query, ingresses}, ownedQueries...)
	if spec.NamespaceSelector != nil {
		needs = append(needs, namespaceLabels)
	}
	if w.watching == len(needs) {
		return
	}
	w.watching = len(needs)
	w.feed.Drain(func(store.View, store.Events) { w.feed.Need(needs...) })
	services := w.Store.Subscribe(w.deleted.query)
	defer services.Close()
	services.AwaitLists(ctx, serviceWatchTimeout)
}

// reconcile returns the time until the next one.
func (w *worker) reconcile(ctx context.Context) (time.Duration, error) {
	controller := &v1alpha1.IngressController{}
	if err := w.Store.Reader().Get(ctx, client.ObjectKey{Name: w.name}, controller); err != nil {
		return unreadyInterval, client.IgnoreNotFound(err)
	}
	if controller.DeletionTimestamp != nil {
		return unreadyInterval, w.finalize(ctx, controller)
	}
	if err := w.converge(ctx, controller); err != nil || !meta.IsStatusConditionTrue(controller.Status.Conditions, v1alpha1.ConditionReady) {
		return unreadyInterval, err
	}
	return readyInterval, nil
}

// isStale reports whether an error only says that something changed after it was read.
func isStale(err error) bool {
	return fault.IsStale(err) || errors.Is(err, errAwaitingWatch) || errors.Is(err, errOutdated) || errors.Is(err, state.ErrConflict)
}

// converge reads again after it has written, so that the status of a generation shows that generation's effect.
func (w *worker) converge(ctx context.Context, controller *v1alpha1.IngressController) error {
	if err := part.SetFinalizer(ctx, w.writer, controller, v1alpha1.IngressFinalizer, true); err != nil {
		return err
	}
	w.watchOwned(ctx, &controller.Spec)
	for pass := 1; ; pass++ {
		observed, record, err := observe(ctx, w.Store, controller)
		if err != nil {
			return errors.Join(err, w.setStatus(ctx, controller, plan.Unread(controller, err)))
		}
		decided, err := w.decide(ctx, observed)
		if err != nil {
			return err
		}
		// A record that cannot be stored must not delay an allow-list, which the status has too.
		unrecorded := record.update(ctx, controller, decided.Service.Memory)
		if err := w.checkCurrent(ctx, controller, decided.Changes); err != nil {
			return err
		}
		failure := w.apply(ctx, controller, decided.Changes)
		if isStale(failure) || isStale(unrecorded) {
			return errors.Join(failure, unrecorded)
		}
		if failure != nil || len(decided.Changes) == 0 || pass == maxPasses {
			failure = errors.Join(failure, unrecorded)
			observed.LoadBalancerWarning = w.loadBalancerWarning(ctx, decided.Service.Own)
			return errors.Join(failure, w.setStatus(ctx, controller, plan.Status(observed, decided, failure)))
		}
	}
}

// decide also stores what is known of the Service, so that a crash at any later point loses none of it.
func (w *worker) decide(ctx context.Context, observed *plan.Observed) (plan.Plan, error) {
	controller := observed.Controller
	var err error
	if observed.DeletedService, err = w.deletedService(service.Recall(&controller.Status).UID(), observed.Service); err != nil {
		return plan.Plan{}, err
	}
	observed.SidecarImage, observed.Applies = w.Image, true
	w.Store.Read(func(view store.View) {
		setGuarded(observed, ingresses.All(view), view.Status(ingresses))
		w.claims.update(controller.Status.Serving, ingresses.All(view))
	})
	observed.Contested = w.claims.contested
	decided := plan.Decide(observed)
	if err := w.remember(ctx, controller, decided.Service.Memory); err != nil {
		return decided, err
	}
	if own := decided.Service.Own; own != nil {
		w.service = known(own)
	} else {
		w.forgetService()
	}
	return decided, nil
}

func (w *worker) remember(ctx context.Context, controller *v1alpha1.IngressController, memory service.Memory) error {
	status := *controller.Status.DeepCopy()
	memory.Store(&status)
	return w.setStatus(ctx, controller, status)
}

// checkCurrent keeps changes from being made for an IngressController that was edited or deleted while its objects were read.
func (w *worker) checkCurrent(ctx context.Context, controller *v1alpha1.IngressController, changes []plan.Write) error {
	if len(changes) == 0 {
		return nil
	}
	var now v1alpha1.IngressController
	if err := w.Store.Reader().Get(ctx, client.ObjectKey{Name: w.name}, &now); client.IgnoreNotFound(err) != nil {
		return err
	}
	if now.UID != controller.UID || now.Generation != controller.Generation || now.DeletionTimestamp != nil {
		return errOutdated
	}
	return nil
}

func (w *worker) setStatus(ctx context.Context, controller *v1alpha1.IngressController, status v1alpha1.IngressControllerStatus) error {
	before := controller.DeepCopy()
	controller.Status, w.serving = status, status.Serving
	return w.Status.Write(ctx, object.IngressController, before, controller)
}

// allocationRepairers are the API server's own. They also warn of a sound new Service, while their caches lag.
var allocationRepairers = []string{"ipallocator-repair-controller", "portallocator-repair-controller"}

// loadBalancerWarning quotes the provider on a Service that has no address. It is a hint, so a failure to read it is none.
func (w *worker) loadBalancerWarning(ctx context.Context, own *corev1.Service) string {
	if own == nil || own.Spec.Type != corev1.ServiceTypeLoadBalancer || len(service.LoadBalancerAddresses(own)) > 0 {
		return ""
	}
	var events corev1.EventList
	about := client.MatchingFields{"involvedObject.uid": string(own.UID), "type": corev1.EventTypeWarning}
	_ = w.Store.Reader().List(ctx, &events, client.InNamespace(own.Namespace), about)
	theirs := slices.DeleteFunc(events.Items, func(event corev1.Event) bool {
		return event.Source.Component == "portico" || slices.Contains(allocationRepairers, event.ReportingController)
	})
	if len(theirs) == 0 {
		return ""
	}
	latest := slices.MaxFunc(theirs, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	return latest.Reason + ": " + latest.Message
}

func (w *worker) event(controller *v1alpha1.IngressController, warning bool, reason, message string) {
	w.Log.Info("IngressController: "+message, "name", controller.Name, "reason", reason)
	w.Events.AddOwn(object.IngressController, controller, warning, reason, message)
}

func same[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }

package controller

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
	"github.com/portico-k8s/portico/internal/clusterdns/read"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

const (
	// CoreDNS's objects are read at intervals: what a pod serves is in no watch, and rights by name allow none.
	idleInterval  = 15 * time.Second
	busyInterval  = time.Second
	nextStepDelay = 50 * time.Millisecond
	// syncTimeout keeps a call that hangs from holding up a revert for good.
	syncTimeout = time.Minute
)

// worker rolls one ClusterDNS out. It decides from live reads, and the store's copy only says when to decide.
type worker struct {
	part.Env

	name    string
	writer  client.Writer
	network PodNetwork
}

func (w *worker) Sync(ctx context.Context, cached *v1alpha1.ClusterDNS) (next time.Time, err error) {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	all, err := read.List(ctx, w.Store.Reader())
	i := slices.IndexFunc(all, func(live v1alpha1.ClusterDNS) bool { return live.Name == cached.Name })
	if err != nil {
		measure(w.name, plan.Failed(cached, plan.ReasonReadFailed, err.Error()))
	}
	if i < 0 {
		return time.Now().Add(idleInterval), err
	}
	interval, err := w.step(ctx, all[i].DeepCopy(), all)
	switch {
	case fault.IsStale(err):
		interval = nextStepDelay
	case err != nil:
		return time.Time{}, err
	}
	return time.Now().Add(interval), nil
}

func (w *worker) Close() { forgetMetrics(w.name) }

// step returns the time until the next one.
func (w *worker) step(ctx context.Context, object *v1alpha1.ClusterDNS, all []v1alpha1.ClusterDNS) (time.Duration, error) {
	if mayGo(object) {
		return idleInterval, w.release(ctx, object)
	}
	if object.Spec.DeletionPolicy == v1alpha1.ClusterDNSRestore {
		if err := part.SetFinalizer(ctx, w.writer, object, v1alpha1.CorefileFinalizer, true); err != nil {
			return 0, err
		}
	}

	observed, err := read.Observed(ctx, w.Store.Reader(), object, all)
	if err != nil {
		return 0, w.fail(ctx, object, plan.ReasonReadFailed, err)
	}
	decided := plan.Decide(observed)
	if decided.Probe != nil {
		observed.ProbeResults = w.probePods(ctx, decided.Probe)
		if ctx.Err() != nil {
			return 0, ctx.Err() // Queries that were cut short say nothing about the pods.
		}
		decided = plan.Decide(observed)
	}
	if object.DeletionTimestamp == nil {
		if err := part.SetFinalizer(ctx, w.writer, object, v1alpha1.CorefileFinalizer, decided.Finalizer); err != nil {
			return 0, err
		}
	}
	if err := w.apply(ctx, observed, decided); err != nil {
		return 0, w.fail(ctx, object, plan.ReasonWriteFailed, err)
	}
	if decided.Result != "" {
		rolloutsTotal.WithLabelValues(w.name, string(decided.Result)).Inc()
	}
	if decided.Release {
		return idleInterval, w.release(ctx, object)
	}
	if err := w.setStatus(ctx, object, decided.State); err != nil {
		return 0, err
	}
	switch {
	case decided.Record != nil || decided.Write != nil:
		return nextStepDelay, nil
	case decided.State.Condition == v1alpha1.ConditionProgressing:
		return busyInterval, nil
	}
	return idleInterval, nil
}

// mayGo reports whether a deleted object is let go without a look at CoreDNS. It needs no read that could fail,
// so Retain always ends the wait.
func mayGo(object *v1alpha1.ClusterDNS) bool {
	if object.DeletionTimestamp == nil {
		return false
	}
	stuck := meta.IsStatusConditionTrue(object.Status.Conditions, v1alpha1.ConditionDegraded) ||
		time.Since(object.DeletionTimestamp.Time) > object.Spec.Timeout.Duration+syncTimeout
	return !slices.Contains(object.Finalizers, v1alpha1.CorefileFinalizer) || stuck && object.Spec.DeletionPolicy != v1alpha1.ClusterDNSRestore
}

func (w *worker) release(ctx context.Context, object *v1alpha1.ClusterDNS) error {
	return client.IgnoreNotFound(part.SetFinalizer(ctx, w.writer, object, v1alpha1.CorefileFinalizer, false))
}

// fail shows an error in the status, and returns it so that the step is repeated.
func (w *worker) fail(ctx context.Context, object *v1alpha1.ClusterDNS, reason string, failure error) error {
	if fault.IsStale(failure) {
		return failure
	}
	message := failure.Error()
	if apierrors.IsForbidden(failure) {
		message += "; the chart's Role covers CoreDNS's usual ConfigMaps in kube-system, and any other needs a Role like it"
	}
	if err := w.setStatus(ctx, object, plan.Failed(object, reason, message)); err != nil {
		w.Log.Error(err, "The status cannot be written", "name", object.Name)
	}
	return failure
}

func (w *worker) setStatus(ctx context.Context, object *v1alpha1.ClusterDNS, state plan.State) error {
	measure(w.name, state)
	before := object.DeepCopy()
	object.Status = state.Status(object)
	return w.Status.WritePhase(ctx, Objects.Kind.Name, before, object)
}

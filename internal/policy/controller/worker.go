package controller

import (
	"context"
	"time"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/policy/plan"
	"github.com/portico-k8s/portico/internal/policy/read"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

const (
	// auditDelay lets a burst of changes cost one audit.
	auditDelay = time.Second
	retryDelay = 10 * time.Second
)

// worker enforces and audits one policy.
type worker struct {
	part.Env

	name string
	feed *store.Feed

	// synced is the state of the last sync, unless that failed. due is when it must be repeated, or zero.
	synced *desired
	due    time.Time
	// enforced is the last state that the API server was shown to enforce.
	enforced *desired
}

func (w *worker) Sync(ctx context.Context, wanted *desired) (next time.Time, err error) {
	if wanted.policy == nil {
		return time.Now().Add(retryDelay), removeAdmission(ctx, w.Env, w.name)
	}
	if wanted == w.synced && (w.due.IsZero() || time.Now().Before(w.due)) { // Only audited objects have changed.
		w.due = reconcile.Earliest(w.due, time.Now().Add(auditDelay))
		return w.due, nil
	}
	w.synced, w.due = nil, time.Time{}

	found := w.check(ctx, wanted)
	if ctx.Err() != nil {
		return time.Time{}, ctx.Err() // Calls that were cut short say nothing about the policy.
	}
	found.measure(w.name)
	updated := wanted.policy.DeepCopy()
	found.describe(&updated.Status, updated.Generation)
	if err := w.Status.Write(ctx, object.ExposurePolicy, wanted.policy, updated); err != nil {
		return time.Time{}, err
	}
	w.synced = wanted
	// Admission objects that cannot be watched are polled.
	if found.policy != nil && (w.enforced == nil || !wanted.watched) {
		w.due = time.Now().Add(retryDelay)
	}
	return w.due, nil
}

func (w *worker) Close() { forgetMetrics(w.name) }

func (w *worker) check(ctx context.Context, wanted *desired) outcome {
	policy, err := plan.Parse(wanted.policy)
	if err != nil {
		w.need()
		return outcome{failure: fault.New(fault.InvalidSpec, "%w; what was enforced before stays as it is", err)}
	}
	w.need(read.Needs(policy)...)
	found := outcome{policy: policy}
	if !wanted.watched || !wanted.sameAdmission(w.enforced) {
		var wrote bool
		wrote, found.failure = w.enforce(ctx, wanted.policy, policy)
		w.enforced = wanted
		// A state that needed a write is not enforced, and whoever undoes that write brings it back.
		if wrote || found.failure != nil {
			w.enforced = nil
		}
	}
	var snapshot plan.Snapshot
	w.feed.Drain(func(view store.View, _ store.Events) {
		snapshot, found.starting = read.Current(view, policy), len(view.Unread(read.Needs(policy)...)) > 0
	})
	found.report = policy.Audit(snapshot)
	return found
}

func (w *worker) need(queries ...store.Need) {
	w.feed.Drain(func(store.View, store.Events) { w.feed.Need(queries...) })
}

package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/reconcile/events"
	"github.com/portico-k8s/portico/internal/reconcile/part"
	"github.com/portico-k8s/portico/internal/reconcile/runner"
	"github.com/portico-k8s/portico/internal/router/plan"
)

// worker looks after one Router.
type worker struct {
	*controller
	*runner.Handle

	syncer *syncer
	// report is that of the last pass, and nextPass is when another is due although no object has changed.
	report   *Report
	nextPass time.Time
	// announced holds when each problem last got an Event.
	announced  map[reconcile.Problem]time.Time
	logLimiter events.Limiter
}

func (c *controller) newWorker(handle *runner.Handle) runner.Worker[*setup] {
	w := &worker{controller: c, Handle: handle}
	w.syncer = &syncer{store: c.Store, limiters: c.Limiters, feed: handle.Feed, resync: c.Resync, saved: w.announceChange}
	return w
}

func (w *worker) Close() { w.statuses.Forget(w.Name) }

func (w *worker) Sync(ctx context.Context, desired *setup) (time.Time, error) {
	if w.Resumed {
		w.report = nil
		w.syncer.forgetReads()
	}
	router := desired.router
	removes := router.Spec.UsesPackages() && router.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDelete && !router.Spec.DryRun
	loginOnly := w.LoginOnly || !router.Spec.UsesPackages()
	if loginOnly && removes { // The finalizer waits for an operator that has this part.
		return w.checkLogin(ctx, desired), nil
	}
	proceed, err := w.finalizer.Ensure(ctx, router, removes)
	switch {
	case part.IsDeletionBlocked(err):
		w.statuses.Set(router, func(stored *v1alpha1.Router) {
			condition.Setter(&stored.Status.Conditions, router.Generation)(v1alpha1.ConditionReady, condition.Deleting(err.Error(), "the items"))
		})
		w.report = nil
		w.Feed.Pause()
		return time.Time{}, err
	case !proceed:
		return w.finalizer.Recheck(), err
	case loginOnly:
		return w.checkLogin(ctx, desired), nil
	}
	if w.report == nil || desired != w.syncer.setup || !time.Now().Before(w.nextPass) || w.syncer.outdated() {
		w.pass(ctx, desired)
	}
	if w.report != nil && w.report.TornDown() {
		return w.nextPass, w.finalizer.Release(ctx, router)
	}
	return w.nextPass, nil
}

// pass leaves no report if it has to wait for a first list, or is cancelled.
func (w *worker) pass(ctx context.Context, desired *setup) {
	s, previous := w.syncer, w.syncer.setup
	w.report, w.nextPass = nil, time.Time{}
	s.configure(desired)
	objects := s.drain()
	if previous != nil && !previous.sameSpec(desired) {
		s.planner.Forget()
	}
	// The objects just read may have come with an edit of the Router, such as dryRun.
	w.Refresh()
	if objects == nil || ctx.Err() != nil {
		return
	}
	report := s.pass(ctx, objects)
	if ctx.Err() != nil {
		return
	}
	w.report, w.nextPass = report, s.nextPass(report)
	w.announceProblems(report)
	w.statuses.Set(desired.router, func(stored *v1alpha1.Router) { report.update(&stored.Status) })
}

// announceChange logs no field, since some hold passwords.
func (w *worker) announceChange(change plan.Write) {
	w.logLimiter.Logger(w.Log, change.Object, "Changed").Info("Changed",
		"router", w.Name, "action", change.Action, "item", change.String(), "object", change.Object.String())
	if change.Action == reconcile.Remove {
		w.addEvent(change.Object, false, "Removed", fmt.Sprintf("%s was removed from Router %s", change.Key, w.Name))
	} else {
		w.addEvent(change.Object, false, "Applied", fmt.Sprintf("%s was written to Router %s", change.Key, w.Name))
	}
}

// announceProblems tells of a problem when it arises, and now and then while it lasts.
func (w *worker) announceProblems(report *Report) {
	before := w.announced
	w.announced = map[reconcile.Problem]time.Time{}
	if report.Router.Spec.DryRun {
		return
	}
	if !report.Complete() {
		maps.Copy(w.announced, before)
	}
	for _, problem := range slices.Concat(report.Plan.Problems, report.waits()) {
		w.announced[problem] = before[problem]
		if time.Since(before[problem]) <= events.ReminderInterval {
			continue
		}
		w.announced[problem] = time.Now()
		w.logLimiter.Logger(w.Log, problem.Object, string(problem.Reason)).Info("Problem", "router", w.Name,
			"name", reconcile.Shorten(problem.Name), "object", problem.Object.String(), "reason", problem.Reason, "message", reconcile.Shorten(problem.Message))
		subject := "Router " + w.Name
		if problem.Name != "" {
			subject = problem.Name + " on " + subject
		}
		w.addEvent(problem.Object, true, string(problem.Reason), subject+": "+problem.Message)
	}
}

func (w *worker) addEvent(ref object.Ref, warning bool, reason, message string) {
	if subject, exists := queries.Reference(w.Store, ref); exists {
		w.Events.Add(subject, warning, reason, message)
	}
}

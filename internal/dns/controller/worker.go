package controller

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/reconcile/events"
	"github.com/portico-k8s/portico/internal/reconcile/part"
	"github.com/portico-k8s/portico/internal/reconcile/runner"
)

// reportInterval keeps a busy target from writing its status for every change.
const reportInterval = 500 * time.Millisecond

const upstreamInterval = 2 * time.Second

// worker looks after one DNSTarget.
type worker struct {
	*controller
	*runner.Handle

	setup   *Setup
	tracker *tracker
	conn    *connection
	report  *Report
	// listDeadline ends the wait for a new setup's first lists. Until then the oldest claim on a name may be unseen.
	listDeadline time.Time
	wait         editWait

	nextReport, nextReminder time.Time
	logLimiter               events.Limiter
}

func (c *controller) newWorker(handle *runner.Handle) runner.Worker[*Setup] {
	return &worker{
		controller: c, Handle: handle, tracker: newTracker(handle.Feed), conn: &connection{},
		nextReminder: time.Now().Add(events.ReminderInterval),
	}
}

func (w *worker) Close() {
	w.conn.close()
	w.statuses.Forget(w.Name)
	forgetMetrics(w.Name)
}

func (w *worker) Sync(ctx context.Context, setup *Setup) (time.Time, error) {
	if w.Resumed {
		w.conn.forgetRead()
	}
	target := setup.target
	removes := target.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDelete && !target.Spec.DryRun
	proceed, err := w.finalizer.Ensure(ctx, target, removes)
	if part.IsDeletionBlocked(err) {
		w.statuses.Set(target, func(stored *v1alpha1.DNSTarget) {
			condition.Setter(&stored.Status.Conditions, target.Generation)(v1alpha1.ConditionReady, condition.Deleting(err.Error(), "the records"))
		})
	}
	if !proceed {
		if target.DeletionTimestamp != nil {
			w.report = nil
			w.tracker.pause()
			forgetMetrics(w.Name)
		}
		return w.finalizer.Recheck(), err
	}
	if setup != w.setup {
		w.configure(setup)
	}
	next := reconcile.Earliest(w.pass(ctx), w.remind())
	if w.report != nil && w.report.setup == setup && w.report.TornDown() {
		return next, w.finalizer.Release(ctx, target)
	}
	return next, nil
}

func (w *worker) configure(setup *Setup) {
	if !setup.sameBackend(w.setup) {
		w.conn.close()
		w.conn = connectTo(setup, w.Shared)
		if w.tracker.planner != nil {
			w.tracker.planner.Reconnected()
		}
		w.listDeadline = time.Now().Add(runner.FirstListTimeout)
	}
	w.setup = setup
	if setup.invalid == nil {
		w.tracker.configure(setup, w.conn)
	}
}

// pass does what is due, and returns when more will be, or the zero time.
func (w *worker) pass(ctx context.Context) (next time.Time) {
	if w.setup.invalid != nil {
		return w.publishReport(ctx)
	}
	w.tracker.drain()
	conn := w.conn
	w.followKPC(ctx)
	if conn.backend != nil && !time.Now().Before(conn.nextRead) {
		err := conn.read(ctx, w.setup, w.tracker.planner)
		countCall(ctx, w.Name, "read", err)
		if err == nil {
			conn.nextRead = time.Now().Add(w.Resync)
		}
		w.tracker.drain()
	}
	if conn.backend != nil {
		next = conn.nextRead
	}
	if w.tracker.unread && time.Now().Before(w.listDeadline) && !w.setup.rules.Teardown {
		return reconcile.Earliest(next, w.listDeadline)
	}
	// The objects just read may have come with an edit of the target, such as dryRun.
	w.Refresh()
	if conn.current && ctx.Err() == nil {
		next = reconcile.Earliest(w.converge(ctx), conn.nextRead)
	}
	if ctx.Err() != nil && conn.backend != nil {
		// A cancelled call is no failure of the backend. The next sync reads first.
		conn.current, conn.err, conn.nextRead = false, nil, time.Time{}
		return time.Now()
	}
	return reconcile.Earliest(next, conn.kpc.nextRead(), w.publishReport(ctx), w.nextUpstreamCheck())
}

func (w *worker) hasUpstreams() bool {
	spec := &w.setup.target.Spec
	return spec.Builtin != nil && len(spec.Builtin.Upstreams) > 0 && !spec.DryRun && w.conn.backend != nil
}

// nextUpstreamCheck is when to look at the server's probes again. Their results wake nobody.
func (w *worker) nextUpstreamCheck() time.Time {
	if !w.hasUpstreams() {
		return time.Time{}
	}
	return time.Now().Add(upstreamInterval)
}

// converge decides, writes if a write is due, and returns when to come back.
func (w *worker) converge(ctx context.Context) time.Time {
	planner, conn := w.tracker.planner, w.conn
	w.advance()
	switch {
	case w.setup.target.Spec.DryRun || (planner.Pending() == 0 && conn.repair == ""):
		conn.succeed()
	case conn.waiting != "":
		w.awaitEdit()
	case time.Now().Before(conn.nextWrite):
		return reconcile.Earliest(conn.nextWrite, planner.NextAdvance())
	default:
		if !w.write(ctx, planner.Changes()) {
			return time.Time{}
		}
		w.advance()
		if planner.Pending() > 0 {
			return conn.nextWrite
		}
	}
	return planner.NextAdvance()
}

func (w *worker) advance() {
	for _, problem := range w.tracker.planner.Advance(time.Now()) {
		if !w.setup.target.Spec.DryRun {
			w.announceProblem(problem)
		}
	}
}

// write reports whether the planner still knows what the backend holds.
func (w *worker) write(ctx context.Context, changes []record.Write) (current bool) {
	planner, conn := w.tracker.planner, w.conn
	if conn.repair != "" {
		w.Log.Info("Bringing the backend in line with what is saved", "target", w.Name, "difference", conn.repair)
	}
	refusals, err := conn.backend.Apply(ctx, changes)
	now := time.Now()
	conn.nextWrite = now.Add(conn.traits.WriteInterval)
	countCall(ctx, w.Name, "write", err)
	if err != nil {
		conn.fail(err)
		return false
	}
	conn.repair, w.wait = "", editWait{}
	conn.succeed()
	for _, change := range changes {
		cause, refused := refusals[change.Name()]
		if refused {
			planner.Rejected(change, cause, now)
			if errors.Is(cause, backend.ErrChanged) {
				conn.current, conn.nextRead = false, now.Add(conn.backoff.First)
			}
			continue
		}
		countChange(w.Name, change, planner.Applied(change), now)
		w.announceChange(change, planner.ClaimantsOf(change.Name()))
	}
	return conn.current
}

// publishReport hands the present state to the status writer if it differs. If it is too soon, it returns when to try again.
func (w *worker) publishReport(ctx context.Context) time.Time {
	if time.Now().Before(w.nextReport) {
		return w.nextReport
	}
	if !w.conn.current && w.conn.err == nil {
		return time.Time{} // Another writer came between the read and the write. The next read gives the state.
	}
	report := newReport(w.setup, w.tracker, w.conn)
	if w.hasUpstreams() {
		report.upstreams = w.Shared.Builtin.UpstreamHealth(w.setup.rules.Domains)
	}
	unchanged := reflect.DeepEqual(report, w.report)
	w.report = report
	if unchanged {
		return time.Time{}
	}
	w.nextReport = time.Now().Add(reportInterval)
	measure(w.Name, report)
	w.statuses.Set(w.setup.target, func(stored *v1alpha1.DNSTarget) { report.update(&stored.Status) })
	if w.ServesNames != nil && w.setup.target.Spec.Builtin != nil && report.Summary != nil && report.Summary.Names > 0 {
		w.ServesNames(ctx, backend.Scope{Target: w.Name, Domains: w.setup.rules.Domains})
	}
	return time.Time{}
}

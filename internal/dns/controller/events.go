package controller

import (
	"fmt"
	"time"

	"github.com/go-logr/logr"

	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/events"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// announceChange logs a change that the backend made, and adds an Event to the objects whose name it is.
func (w *worker) announceChange(change record.Write, claimants []object.Ref) {
	if change.Action() == reconcile.Remove {
		holder := change.Before.Mark.Holders[0]
		w.logAbout(holder, "Removed").Info("Removed", "target", w.Name, "name", change.Name(), "records", reconcile.Shorten(change.Before.Records.String()))
		w.addEvent(holder, false, "Removed", fmt.Sprintf("%s was removed from DNSTarget %s", change.Name(), w.Name))
		return
	}
	holder, records := change.After.Mark.Holders[0], reconcile.Shorten(change.After.Records.String())
	w.logAbout(holder, "Published").Info("Published", "target", w.Name, "name", change.Name(), "records", records, "object", holder.String())
	for _, claimant := range claimants {
		w.addEvent(claimant, false, "Published", fmt.Sprintf("%s is %s on DNSTarget %s", change.Name(), records, w.Name))
	}
}

func (w *worker) announceProblem(problem reconcile.Problem) {
	w.logAbout(problem.Object, string(problem.Reason)).Info("Problem", "target", w.Name, "name", problem.Name, "object", problem.Object.String(),
		"reason", problem.Reason, "message", problem.Message)
	w.addProblemEvent(problem)
}

func (w *worker) logAbout(ref object.Ref, reason string) logr.Logger {
	return w.logLimiter.Logger(w.Log, ref, reason)
}

func (w *worker) addProblemEvent(problem reconcile.Problem) {
	warning := problem.Reason != plan.NoAddress // Every new Ingress lacks an address for a moment.
	subject := "DNSTarget " + w.Name
	if problem.Name != "" {
		subject = problem.Name + " on " + subject
	}
	w.addEvent(problem.Object, warning, string(problem.Reason), subject+": "+problem.Message)
}

func (w *worker) addEvent(ref object.Ref, warning bool, reason, message string) {
	if subject, exists := kinds.Queries.Reference(w.Store, ref); exists {
		w.Events.Add(subject, warning, reason, message)
	}
}

// remind repeats the Events of problems that last, and returns when it next will.
func (w *worker) remind() time.Time {
	if time.Now().Before(w.nextReminder) {
		return w.nextReminder
	}
	w.nextReminder = time.Now().Add(events.ReminderInterval)
	if w.report != nil && !w.setup.target.Spec.DryRun {
		for _, problem := range w.report.Problems() {
			w.addProblemEvent(problem)
		}
	}
	return w.nextReminder
}

package operator

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/inventory"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// An API server keeps Events for an hour by default, and a refusal must stay where its owner looks.
const reminderInterval = 45 * time.Minute

// Changed implements publish.Observer.
func (r *targetReconciler) Changed(target string, change record.Change, claimants []object.Ref) {
	r.journal.Changed(target, change, claimants)
	if change.Action() == record.Remove {
		r.tell(change.Before.Mark.Holders[0], false, "Removed", fmt.Sprintf("%s was removed from DNSTarget %s", change.Name(), target))
	}
	for _, claimant := range claimants {
		r.tell(claimant, false, "Published", fmt.Sprintf("%s is %s on DNSTarget %s", change.Name(), change.After.Records, target))
	}
}

// Troubled implements publish.Observer.
func (r *targetReconciler) Troubled(target string, problem reconcile.Problem) {
	r.journal.Troubled(target, problem)
	r.tellProblem(target, problem)
}

func (r *targetReconciler) tellProblem(target string, problem reconcile.Problem) {
	// Every new Ingress lacks an address for a moment.
	r.tell(problem.Object, problem.Reason != plan.NoAddress, string(problem.Reason),
		fmt.Sprintf("%s on DNSTarget %s: %s", problem.Name, target, problem.Message))
}

// tell adds an Event to an object, if it still exists.
func (r *targetReconciler) tell(ref object.Ref, warning bool, reason, message string) {
	if subject := r.inventory.Get(ref); subject != nil {
		r.env.Events.Add(corev1.ObjectReference{
			APIVersion: inventory.Kinds[ref.Kind].Resource.GroupVersion().String(),
			Kind:       string(ref.Kind), Namespace: ref.Namespace, Name: ref.Name, UID: types.UID(subject.Metadata().UID),
		}, warning, reason, message)
	}
}

// remind repeats the Events of problems that last.
func (r *targetReconciler) remind(ctx context.Context) {
	ticker := time.NewTicker(reminderInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		for _, target := range r.targets(ctx) {
			if report := r.fleet.Report(target.Name); report != nil && !target.Spec.DryRun {
				for _, problem := range report.Problems() {
					r.tellProblem(target.Name, problem)
				}
			}
		}
	}
}

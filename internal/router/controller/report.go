package controller

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/ownership/kpc"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/router/plan"
)

// Report is the state of one Router after a pass.
type Report struct {
	Router  *v1alpha1.Router
	Version string
	// Failure is why the firewall cannot be called at all.
	Failure error
	// Packages are those that the spec asks for, each with its failure, if it has one.
	Packages map[item.Package]error
	// Unreadable says, for each needed kind that is unknown, why.
	Unreadable []string
	// Waiting is why nothing is taken over from kpc.
	Waiting error
	// Repairs are the reloads that are owed.
	Repairs []string
	// Plan is what is left to do, for the packages that could be read.
	Plan *plan.Plan

	read []item.Package
	// emptyFiles names those that are.
	emptyFiles []string
	// edits holds, for each package whose changes wait for an administrator to apply an edit, that reason.
	edits map[item.Package]error
}

func (r *Report) pendingEdit() error { return cmp.Or(r.edits[item.HAProxy], r.edits[item.FRR]) }

// waits returns a problem for each object whose changes wait for an edit.
func (r *Report) waits() (problems []reconcile.Problem) {
	for name, edit := range r.edits {
		for _, one := range groupsOf(r.Plan.Due(name)) {
			problems = append(problems, reconcile.Problem{Object: one.object, Reason: fault.EditPending, Message: edit.Error()})
		}
	}
	return problems
}

// Complete reports whether every package could be read.
func (r *Report) Complete() bool { return len(r.read) == len(r.Packages) }

// KPCRuns reports whether the adoption waits only for kpc to stop.
func (r *Report) KPCRuns() bool { return r.Waiting != nil && fault.ReasonOf(r.Waiting) == kpc.Running }

// TornDown reports whether a deleted Router has nothing more to remove.
func (r *Report) TornDown() bool {
	return r.Router.DeletionTimestamp != nil && r.Complete() && len(r.Plan.Changes)+len(r.Repairs) == 0
}

// update puts the report into a status. What the report does not know stays as it was.
func (r *Report) update(status *v1alpha1.RouterStatus) {
	generation := r.Router.Generation
	status.ObservedGeneration, status.Version = generation, cmp.Or(condition.Clip(r.Version), status.Version)
	if len(r.read) > 0 {
		status.Items, status.PendingChanges = int32(r.Plan.Own), int32(len(r.Plan.Due(item.HAProxy))+len(r.Plan.Due(item.FRR)))
		status.ProblemCount, status.Problems = int32(len(r.Plan.Problems)), reconcile.Listed(r.Plan.Problems)
		status.RemovalStatus = r.Plan.RemovalStatus
	}
	if slices.Contains(r.read, item.HAProxy) || r.Router.Spec.HAProxy == nil {
		status.Frontends = r.Plan.Primaries
	}
	set := condition.Setter(&status.Conditions, generation)
	set(v1alpha1.ConditionReady, r.readiness())
	for _, section := range []struct {
		name          item.Package
		conditionType string
	}{{item.HAProxy, v1alpha1.ConditionHAProxyReady}, {item.FRR, v1alpha1.ConditionBGPReady}} {
		if _, asked := r.Packages[section.name]; asked {
			set(section.conditionType, r.stateOf(section.name))
		} else {
			meta.RemoveStatusCondition(&status.Conditions, section.conditionType)
		}
	}
	set(v1alpha1.ConditionSourcesReadable, condition.SourcesReadable(r.Unreadable).Noting(r.emptyFiles))
	set(v1alpha1.ConditionDeletionsHeld, condition.DeletionsHeld(status.HeldRemovals, "the Router's items", "router/"+r.Router.Name).Noting(r.emptyFiles))
}

func (r *Report) readiness() condition.State {
	found := r.outcome(cmp.Or(r.Failure, r.Packages[item.HAProxy], r.Packages[item.FRR]), r.pendingEdit())
	switch twin := ownership.ActiveTwin(r.Plan.Installations); {
	case r.Router.DeletionTimestamp != nil:
		return condition.Deleting("removing the Router's items: "+found.Message, "them")
	case found.Holds && len(r.Unreadable) > 0:
		return condition.SourcesReadable(r.Unreadable)
	case found.Holds && twin != nil:
		return condition.False(string(ownership.SharedOwner), twin.Message(string(r.Router.Spec.Owner)))
	case found.Holds && r.Plan.HeldRemovals != nil:
		found.Message += "; removals wait for `portico approve`"
	}
	if found.Holds && len(r.Plan.Problems) > 0 {
		found.Message += "; see status.problems for what is left out"
	}
	return found
}

func (r *Report) stateOf(name item.Package) condition.State {
	return r.outcome(cmp.Or(r.Failure, r.Packages[name]), r.edits[name])
}

func (r *Report) outcome(failure, edit error) condition.State {
	switch {
	case failure != nil:
		return condition.Failed(failure)
	case r.Waiting != nil && (!r.Router.Spec.DryRun || !r.KPCRuns()):
		return condition.Failed(r.Waiting)
	case r.Router.Spec.DryRun:
		return condition.DryRun()
	case edit != nil:
		return condition.Failed(edit)
	}
	return condition.True("Applied", "the firewall has what the objects ask for")
}

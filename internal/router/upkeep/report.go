package upkeep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/condition"
	"github.com/portico-k8s/portico/internal/fault"
	"github.com/portico-k8s/portico/internal/kpc"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/router/plan"
)

// maxProblems keeps a status small.
const maxProblems = 50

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
}

// Complete reports whether every package could be read.
func (r *Report) Complete() bool { return len(r.read) == len(r.Packages) }

// KPCRuns reports whether the adoption waits only for kpc to stop.
func (r *Report) KPCRuns() bool { return r.Waiting != nil && fault.ReasonOf(r.Waiting) == kpc.Running }

// Describes reports whether the report was made from this version of the Router.
func (r *Report) Describes(firewall *v1alpha1.Router) bool {
	return r != nil && r.Router.Generation == firewall.Generation && (r.Router.DeletionTimestamp == nil) == (firewall.DeletionTimestamp == nil)
}

// TornDown reports whether a deleted Router has nothing more to remove.
func (r *Report) TornDown() bool {
	return r.Router.DeletionTimestamp != nil && r.Complete() && len(r.Plan.Changes)+len(r.Repairs) == 0
}

// Applied returns a copy of the Router with the report in its status, and whether that changed anything.
// What the report does not know stays as it was.
func (r *Report) Applied(firewall *v1alpha1.Router) (updated *v1alpha1.Router, changed bool) {
	updated = firewall.DeepCopy()
	status, generation := &updated.Status, r.Router.Generation
	status.ObservedGeneration, status.Version = generation, cmp.Or(condition.Clip(r.Version), status.Version)
	if len(r.read) > 0 {
		status.Items, status.PendingChanges = int32(len(r.Plan.Own)), int32(len(r.Plan.Due(item.HAProxy))+len(r.Plan.Due(item.FRR)))
		status.ProblemCount, status.Problems = int32(len(r.Plan.Problems)), nil
		for _, problem := range r.Plan.Problems[:min(len(r.Plan.Problems), maxProblems)] {
			status.Problems = append(status.Problems, problem.Status())
		}
		status.HeldRemovals = r.Plan.Hold.Status(r.Router.Spec.DeletionLimit)
	}
	if slices.Contains(r.read, item.HAProxy) || r.Router.Spec.HAProxy == nil {
		status.Frontends = r.Plan.Primaries
	}
	set := func(conditionType string, found finding) {
		condition.Set(&status.Conditions, generation, conditionType, found.ok, found.reason, found.message)
	}
	set(v1alpha1.ConditionReady, r.readiness())
	for _, section := range []struct {
		name          item.Package
		conditionType string
	}{{item.HAProxy, v1alpha1.ConditionHAProxyReady}, {item.FRR, v1alpha1.ConditionBGPReady}} {
		if _, asked := r.Packages[section.name]; asked {
			set(section.conditionType, r.findingOn(section.name))
		} else {
			meta.RemoveStatusCondition(&status.Conditions, section.conditionType)
		}
	}
	set(v1alpha1.ConditionSourcesReadable, r.sources())
	set(v1alpha1.ConditionDeletionsHeld, r.holding(status.HeldRemovals))
	return updated, !equality.Semantic.DeepEqual(firewall.Status, updated.Status)
}

// finding is the content of one condition.
type finding struct {
	ok              bool
	reason, message string
}

func failed(err error) finding { return finding{false, string(fault.ReasonOf(err)), err.Error()} }

func (r *Report) readiness() finding {
	found := r.outcome(cmp.Or(r.Failure, r.Packages[item.HAProxy], r.Packages[item.FRR]))
	switch {
	case r.Router.DeletionTimestamp != nil:
		return finding{false, "Deleting", "removing the Router's items: " + found.message + ". To leave them instead, set deletionPolicy to Retain"}
	case found.ok && len(r.Unreadable) > 0:
		return r.sources()
	case found.ok && r.Plan.Hold != nil:
		found.message += "; removals wait for `portico approve`"
	}
	if found.ok && len(r.Plan.Problems) > 0 {
		found.message += "; see status.problems for what is left out"
	}
	return found
}

func (r *Report) findingOn(name item.Package) finding {
	return r.outcome(cmp.Or(r.Failure, r.Packages[name]))
}

func (r *Report) outcome(failure error) finding {
	switch {
	case failure != nil:
		return failed(failure)
	case r.Waiting != nil && (!r.Router.Spec.DryRun || !r.KPCRuns()):
		return failed(r.Waiting)
	case r.Router.Spec.DryRun:
		return finding{true, "DryRun", "nothing is written; `portico plan` shows what would be"}
	}
	return finding{true, "Applied", "the firewall has what the objects ask for"}
}

func (r *Report) sources() finding {
	if len(r.Unreadable) > 0 {
		return finding{false, "SourcesUnknown", "nothing is removed until this is mended: " + strings.Join(r.Unreadable, "; ")}
	}
	return finding{true, "Known", "every needed kind is read"}
}

func (r *Report) holding(held *v1alpha1.HeldRemovals) finding {
	if held == nil {
		return finding{false, "NoneHeld", "no removal waits for approval"}
	}
	return finding{true, "ApprovalNeeded", fmt.Sprintf(
		"nothing asks for %d of the Router's items any more, and Portico did not see why. Restore their objects, or run `portico approve router/%s`",
		held.Count, r.Router.Name)}
}

// Journal is the share of an Observer that logs.
type Journal struct{ Log logr.Logger }

// Changed logs no field, since some hold passwords.
func (j Journal) Changed(router string, change plan.Change) {
	j.Log.Info("Changed", "router", router, "action", change.Action, "item", change.String(), "object", change.Object.String())
}

// Troubled implements Observer.
func (j Journal) Troubled(router string, problem item.Problem) {
	j.Log.Info("Problem", "router", router, "name", problem.Name, "object", problem.Object.String(), "reason", problem.Reason, "message", problem.Message)
}

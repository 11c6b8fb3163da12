package controller

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin"
	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/ownership/kpc"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// Report is the state of one DNSTarget after a pass.
type Report struct {
	setup *Setup
	// unknownKinds says, for each needed kind that is unknown, why.
	unknownKinds []string
	// emptyFiles names those that are.
	emptyFiles []string
	// kpcWait is why nothing is taken over from kpc yet.
	kpcWait error
	// waiting is why the changes that are due are not written, and unrepaired is what a repair has left unserved.
	waiting, unrepaired string
	// upstreams is what this replica has found of builtin.upstreams.
	upstreams builtin.UpstreamHealth
	// Unreadable is all that could not be read, apart from the backend.
	Unreadable []string
	// Failure is why the backend cannot be used.
	Failure error
	// Summary is nil while what the backend holds is unknown.
	Summary *plan.Summary
}

func newReport(setup *Setup, tracker *tracker, conn *connection) *Report {
	report := &Report{setup: setup, Failure: conn.err, kpcWait: conn.kpc.wait, emptyFiles: tracker.empty.Notes()}
	if setup.invalid == nil {
		report.unknownKinds, report.Unreadable = tracker.causes, tracker.causes
	}
	if conn.kpc.unreadable() {
		report.Unreadable = append(slices.Clip(report.Unreadable), conn.kpc.wait.Error())
	}
	if conn.current {
		report.Summary = new(tracker.planner.Summary())
		report.unrepaired = conn.unrepaired
		if report.Summary.Pending > 0 || conn.repair != "" {
			report.waiting = conn.waiting
		}
	}
	return report
}

// Backend returns the kind of backend.
func (r *Report) Backend() string { return r.setup.place.Kind }

// TornDown reports whether a deleted target has no more records to remove.
func (r *Report) TornDown() bool {
	return r.setup.rules.Teardown && r.Failure == nil && r.waiting == "" && r.Summary != nil && r.Summary.Pending+r.Summary.Retrying == 0
}

// Problems returns those of the target itself, and then those of its names.
func (r *Report) Problems() []reconcile.Problem {
	var problems []reconcile.Problem
	if err := r.setup.untransferable; err != nil {
		problems = append(problems, reconcile.Problem{Reason: fault.ReasonOf(err), Message: err.Error()})
	}
	problems = append(problems, r.upstreams.Problems...)
	if fault.ReasonOf(r.kpcWait) == kpc.Running {
		problems = append(problems, reconcile.Problem{Reason: kpc.Running, Message: r.kpcWait.Error()})
	}
	if r.waiting != "" {
		problems = append(problems, reconcile.Problem{Reason: fault.EditPending, Message: r.waiting})
	}
	if r.unrepaired != "" {
		problems = append(problems, reconcile.Problem{Reason: fault.NotServed, Message: r.unrepaired})
	}
	for _, peer := range r.setup.overlaps {
		problems = append(problems, reconcile.Problem{Reason: plan.TargetConflict, Message: overlapMessage(peer)})
	}
	for _, message := range r.setup.ineffective {
		problems = append(problems, reconcile.Problem{Reason: claim.NoEffect, Message: message})
	}
	if r.Summary == nil {
		return problems
	}
	for _, other := range r.Summary.Installations {
		problems = append(problems, reconcile.Problem{Reason: ownership.SharedOwner, Message: other.Message(r.setup.rules.Owner)})
	}
	return append(problems, r.Summary.Problems...)
}

func overlapMessage(peer plan.Peer) string {
	winner := "this one"
	if peer.Precedes {
		winner = peer.Target
	}
	return fmt.Sprintf("DNSTarget %s has the same backend and owner, and a domain in common. Each keeps its own records, "+
		"and new names in that domain go to %s. Give one of them another owner or other domains", peer.Target, winner)
}

// update puts the report into a status. What the report does not know stays as it was.
func (r *Report) update(status *v1alpha1.DNSTargetStatus) {
	generation := r.setup.target.Generation
	status.ObservedGeneration, status.Backend = generation, r.Backend()
	status.Domains = r.domains(status.Domains)
	if r.Summary != nil {
		r.updateCounts(status)
	}
	set := condition.Setter(&status.Conditions, generation)
	set(v1alpha1.ConditionReady, r.readiness())
	if r.setup.invalid != nil {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionSourcesReadable)
	} else {
		set(v1alpha1.ConditionSourcesReadable, condition.SourcesReadable(r.unknownKinds).Noting(r.emptyFiles))
	}
	set(v1alpha1.ConditionBackendReachable, r.reachability())
	set(v1alpha1.ConditionDeletionsHeld, condition.DeletionsHeld(status.HeldRemovals, "the target's names", r.setup.target.Name).Noting(r.emptyFiles))
}

func (r *Report) updateCounts(status *v1alpha1.DNSTargetStatus) {
	problems := r.Problems()
	status.Names, status.PendingChanges, status.ProblemCount = int32(r.Summary.Names), int32(r.Summary.Pending), int32(len(problems))
	status.Problems = reconcile.Listed(problems)
	status.RemovalStatus, status.Stale = r.Summary.RemovalStatus, r.Summary.Stale
}

// domains returns the spec's, and those of before in which records may remain.
func (r *Report) domains(before []string) []string {
	domains := slices.Clone(r.setup.rules.Domains)
	for _, domain := range before {
		if r.Summary == nil || slices.ContainsFunc(r.Summary.Problems, func(problem reconcile.Problem) bool {
			return problem.Reason == plan.DomainDropped && dnsname.Within(problem.Name, domain)
		}) {
			domains = append(domains, domain)
		}
	}
	slices.Sort(domains)
	return slices.Compact(domains)
}

func (r *Report) readiness() condition.State {
	rules := &r.setup.rules
	yielding := slices.IndexFunc(r.setup.overlaps, func(peer plan.Peer) bool { return peer.Precedes })
	switch reachable, sources := r.reachability(), condition.SourcesReadable(r.unknownKinds); {
	case rules.Teardown:
		return condition.Deleting("removing the target's records. "+cmp.Or(r.waiting, reachable.Message), "them")
	case !reachable.Holds:
		return reachable
	case !sources.Holds:
		return sources
	case r.kpcWait != nil && (!r.setup.target.Spec.DryRun || fault.ReasonOf(r.kpcWait) != kpc.Running):
		return condition.Failed(r.kpcWait)
	case r.waiting != "" && !r.setup.target.Spec.DryRun:
		return condition.False(string(fault.EditPending), r.waiting)
	case r.upstreams.Outage != nil:
		return condition.False(string(r.upstreams.Outage.Reason), "names are published, but no other name can be looked up: "+r.upstreams.Outage.Message)
	case r.setup.untransferable != nil:
		return condition.False(string(fault.ReasonOf(r.setup.untransferable)), "names are published, but zone transfer is at fault: "+r.setup.untransferable.Error())
	case yielding >= 0:
		return condition.False(string(plan.TargetConflict), overlapMessage(r.setup.overlaps[yielding]))
	case r.twin() != nil:
		return condition.False(string(ownership.SharedOwner), r.twin().Message(rules.Owner))
	case r.setup.target.Spec.DryRun:
		return condition.DryRun()
	case r.Summary.HeldRemovals != nil:
		return condition.True("Published", "names are published, and removals wait for `portico approve`")
	case slices.ContainsFunc(r.Problems(), func(problem reconcile.Problem) bool { return problem.Reason != claim.NoEffect }):
		return condition.True("Published", "names are published, but for those in status.problems")
	}
	return condition.True("Published", "names are published")
}

// twin returns another installation that runs with this owner and has names on the backend, or nil.
func (r *Report) twin() *ownership.Other { return ownership.ActiveTwin(r.Summary.Installations) }

func (r *Report) reachability() condition.State {
	if r.Failure != nil {
		return condition.Failed(r.Failure)
	}
	return condition.True("Reachable", "the backend answers")
}

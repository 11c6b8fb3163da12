package plan

import (
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/ownership/removal"
	"github.com/portico-k8s/portico/internal/reconcile"
)

func (p *Planner) removalPolicy() removal.Policy {
	return removal.Policy{Limits: p.rules.Limits, Delay: p.rules.DeleteAfter, Owned: p.owned, Approval: p.rules.Approval}
}

// propose takes a decision that releases a name to the gate.
func (p *Planner) propose(n *name, d decision, now time.Time) {
	evidence := p.evidence(n, d)
	if evidence != removal.Observed && len(p.gaps.Unknown) > 0 {
		return // The claim may be among the objects that cannot be read.
	}
	passes := handover(n, d)
	if d.after.Mark.IsZero() && !n.vacated && p.keepsRivalOut(n) {
		passes = removal.Takeover // The rival would get what this name answers or speaks for, and keep it when the holder returns.
	}
	n.vacated = n.vacated || (len(n.claims) == 0 && passes != removal.Takeover && len(p.gaps.Unknown) == 0)
	p.gate.Propose(removal.Removal{Key: n.stored.Name, Holder: n.stored.Mark.Holders[0], Evidence: evidence, Handover: passes}, now)
}

// withdraw tells the gate of a decision that releases nothing.
func (p *Planner) withdraw(n *name, d decision) {
	if d.state == Published {
		p.gate.Restore(n.stored.Name)
	} else {
		p.gate.Withdraw(n.stored.Name)
	}
	n.withdrawnBy, n.vacated = nil, false
	n.doubted = n.doubted && d.state != Published && d.state != Stale
}

func (p *Planner) evidence(n *name, d decision) removal.Evidence {
	mark := n.stored.Mark
	unselected := func(problem reconcile.Problem) bool {
		return problem.Reason == claim.ClusterIPNotSelected && problem.Name == n.stored.Name
	}
	doubtful := func(holder object.Ref) bool {
		return slices.Contains(p.gaps.Doubtful, holder.Kind) || slices.ContainsFunc(p.objectProblems[holder], unselected) ||
			(p.Doubts != nil && p.Doubts(holder))
	}
	switch {
	case n.doubted, p.isFromOther(mark):
		return removal.Doubtful
	case slices.Contains(n.withdrawnBy, mark.Holders[0].Namespace), d.lost != 0 && d.lost&^n.givenUp == 0, d.addressless:
		return removal.Observed
	case slices.ContainsFunc(mark.Holders, doubtful), !p.rules.wrote(mark): // Another DNSTarget left it behind, perhaps on purpose.
		return removal.Doubtful
	}
	return removal.Inferred
}

// handover says how a decision that releases a name passes it to another namespace.
func handover(n *name, d decision) removal.Handover {
	if d.after.Mark.IsZero() {
		return removal.NoHandover
	}
	switch next := d.after.Mark.Holders[0].Namespace; {
	case next == n.stored.Mark.Holders[0].Namespace:
		return removal.NoHandover
	case n.heldIn(next) && len(pointing(d.after.Records)) == 0:
		return removal.NoHandover // An apex loses its address, and keeps its guests' records.
	case d.after.Records.SameValues(n.stored.Records):
		return removal.Move
	case n.vacated:
		return removal.NoHandover // The name was about to be free.
	}
	return removal.Takeover
}

// gated holds back a decision that takes a name from its holder, until the gate lets it through.
func (p *Planner) gated(n *name, d decision) decision {
	when := "when that record would be removed"
	switch stage := p.gate.Stage(n.stored.Name); {
	case !d.releases:
		p.gate.Withdraw(n.stored.Name)
		return d
	case len(p.gaps.Unknown) > 0:
		d.state = Waiting
	case stage == reconcile.Held:
		d.state, when = Held, "after `portico approve "+p.rules.Target+"`, unless that object comes back"
	case stage == reconcile.Delayed:
		d.state = Leaving
	default:
		return d
	}
	for _, c := range n.claims {
		if !n.heldIn(c.Object.Namespace) && slices.Contains(d.after.Mark.Holders, ownership.Holder(c.Object)) {
			d.problems = append(d.problems, c.Problem(NameHeld, "%s still holds this name; it passes on %s", n.stored.Mark.Holders[0], when))
		}
	}
	return d
}

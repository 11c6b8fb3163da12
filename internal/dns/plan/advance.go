package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// Advance decides the names that were touched or whose time has come, and returns the problems that are new.
// Call it only while what was given to SetStored and Applied can be trusted.
func (p *Planner) Advance(now time.Time) []reconcile.Problem {
	p.retries.expire(now, p.touch)
	for _, host := range p.stale.advance(now, p.rules.StaleAfter) {
		p.touch(p.name(host))
	}
	// A decision can touch the names above and below it.
	for again := true; again; again = len(p.touched) > 0 {
		p.decideTouched(now)
		p.tellTwins()
	}
	newProblems := p.newProblems
	p.newProblems = nil
	return newProblems
}

func (p *Planner) decideTouched(now time.Time) {
	// Every removal must be counted before any is let through, so those are settled last.
	var releasing []*name
	for _, n := range p.takeTouched() {
		d := p.decide(n)
		if p.timeStale(n, d); !d.releases {
			p.withdraw(n, d)
			p.settle(n, d)
			continue
		}
		p.propose(n, d, now)
		if !n.decision.releases {
			n.decision.state = Leaving // The names below must not take it for gone yet.
		}
		n.decision.after, n.decision.releases = d.after, true
		releasing = append(releasing, n)
	}
	if len(p.gaps.Unknown) == 0 {
		for _, host := range p.gate.Review(p.removalPolicy(), now) {
			releasing = append(releasing, p.names[host])
		}
	}
	for _, n := range releasing {
		wasDue := n.decision.state == Pending
		if p.settle(n, p.gated(n, p.decide(n))); wasDue != (n.decision.state == Pending) {
			p.touchRelatives(n)
		}
	}
}

// NextAdvance returns when Advance has work even without new input, or the zero time.
func (p *Planner) NextAdvance() time.Time {
	var review time.Time
	if len(p.gaps.Unknown) == 0 {
		review = p.gate.NextReview(p.removalPolicy())
	}
	return reconcile.Earliest(review, p.retries.next, p.stale.next(p.rules.StaleAfter))
}

// settle stores the decision on a name, and updates the indexes.
func (p *Planner) settle(n *name, d decision) {
	reported := n.decision.problems
	n.decision = d
	n.decision.write = p.write(n)
	n.decision = p.retries.apply(n, n.decision)
	d = n.decision
	p.newProblems = appendNew(p.newProblems, reported, d.problems)
	setMember(p.pending, n, d.write != nil)
	setMember(p.withProblems, n, len(d.problems) > 0)
	if d.state != Pending || d.releases {
		n.changedAt = time.Time{}
	}
	p.indexWriter(n)
	p.setExists(n, n.existing > 0 || (n.outlook().Mark.Owner == p.rules.Owner && len(n.outlook().Records) > 0))
	p.forget(n)
}

func setMember(set map[*name]struct{}, n *name, member bool) {
	if member {
		set[n] = struct{}{}
	} else {
		delete(set, n)
	}
}

// Changes returns what should be written now, as of the last Advance, sorted by name.
// Copies of wildcards are made first and removed last, so that no name lacks an answer between two batches.
func (p *Planner) Changes() []record.Write {
	type turn struct {
		*name
		// order is below 0 for a copy that is made, and above it for one that goes.
		order int
	}
	turns := make([]turn, 0, len(p.pending))
	hasCopy := func(entry *record.Entry) bool { return slices.Contains(entry.Mark.Holders, p.rules.ref()) }
	for n := range p.pending {
		turns = append(turns, turn{n, compareBool(hasCopy(n.actual()), hasCopy(n.decision.write))})
	}
	slices.SortFunc(turns, func(a, b turn) int { return cmp.Or(a.order-b.order, strings.Compare(a.stored.Name, b.stored.Name)) })
	changes := make([]record.Write, len(turns))
	for i, n := range turns {
		changes[i] = record.Write{Before: *n.actual(), After: *n.decision.write}
	}
	return changes
}

// Applied records that a change from Changes was made. It returns when the name's claims changed,
// or the zero time if the change repaired drift or was delayed on purpose.
func (p *Planner) Applied(change record.Write) (changedAt time.Time) {
	n := p.names[change.Name()]
	changedAt, n.changedAt = n.changedAt, time.Time{}
	p.store(n, change.After)
	delete(p.pending, n)
	// A map never shrinks, and walking one that a first sync filled would cost as much as all names.
	if len(p.pending) == 0 {
		p.pending = map[*name]struct{}{}
	}
	return changedAt
}

// ClaimantsOf returns the objects that claim a name from the namespace that holds it.
func (p *Planner) ClaimantsOf(host string) (claimants []object.Ref) {
	n := p.names[host]
	for _, c := range n.claims {
		if n.heldIn(c.Object.Namespace) && len(c.Records) > 0 {
			claimants = append(claimants, c.Object)
		}
	}
	return claimants
}

// Rejected records that the backend would not make a change from Changes. It is tried again later.
func (p *Planner) Rejected(change record.Write, cause error, now time.Time) {
	n := p.names[change.Name()]
	p.retries.add(n, change.After, cause, now)
	p.touch(n)
}

// Pending returns the length of Changes.
func (p *Planner) Pending() int { return len(p.pending) }

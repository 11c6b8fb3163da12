package plan

import (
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
	// Every removal must be counted before any is let through, so those are settled last.
	var releasing []*name
	for _, n := range p.takeTouched() {
		if d := p.decide(n); d.releases {
			p.propose(n, d, now)
			releasing = append(releasing, n)
		} else {
			p.withdraw(n, d)
			p.settle(n, d)
		}
	}
	if len(p.gaps.Unknown) == 0 {
		for _, host := range p.gate.Review(p.removalPolicy(), now) {
			releasing = append(releasing, p.names[host])
		}
	}
	for _, n := range releasing {
		p.settle(n, p.gated(n, p.decide(n)))
	}
	newProblems := p.newProblems
	p.newProblems = nil
	return newProblems
}

// NextAdvance returns when Advance has work even without new input, or the zero time.
func (p *Planner) NextAdvance() time.Time {
	next := p.retries.next
	if review := p.gate.NextReview(p.removalPolicy()); len(p.gaps.Unknown) == 0 && !review.IsZero() && (next.IsZero() || review.Before(next)) {
		next = review
	}
	return next
}

func (p *Planner) takeTouched() []*name {
	touched := p.touched
	p.touched = nil
	for _, n := range touched {
		n.touched = false
	}
	return touched
}

// settle stores the decision on a name, and updates the indexes.
func (p *Planner) settle(n *name, d decision) {
	d = p.retries.apply(n, d)
	p.newProblems = appendNew(p.newProblems, n.decision.problems, d.problems)
	n.decision = d
	setMember(p.pending, n, d.state == Pending)
	setMember(p.withProblems, n, len(d.problems) > 0)
	if d.state != Pending || d.releases {
		n.changedAt = time.Time{}
	}
	if len(n.claims) == 0 && n.stored.IsEmpty() {
		delete(p.names, n.stored.Name)
	}
}

func setMember(set map[*name]struct{}, n *name, member bool) {
	if member {
		set[n] = struct{}{}
	} else {
		delete(set, n)
	}
}

// Changes returns what should be written now, as of the last Advance, sorted by name.
func (p *Planner) Changes() []record.Write {
	changes := make([]record.Write, 0, len(p.pending))
	for n := range p.pending {
		changes = append(changes, record.Write{Before: n.stored, After: *n.decision.after})
	}
	slices.SortFunc(changes, func(a, b record.Write) int { return strings.Compare(a.Name(), b.Name()) })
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

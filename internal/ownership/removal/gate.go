// Package removal is the gate on removals: it decides when something that is no longer wanted may be removed.
// It knows its subjects only by key, so that host names and router items are guarded by the same code.
//
// A removal waits out a delay, and is counted. Too many of them are all held until a user approves exactly that set.
package removal

import (
	"time"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// Evidence is how Portico came to think that something is no longer wanted.
type Evidence int

const (
	// Inferred means that it was found missing.
	Inferred Evidence = iota
	// Observed means that its object was deleted or edited under a watch.
	Observed
	// Doubtful means inferred in a way that needs approval whatever the limits, such as from a missing CRD.
	Doubtful
)

// EvidenceOf returns the evidence of a change that a watch saw, or did not see.
func EvidenceOf(observed bool) Evidence {
	if observed {
		return Observed
	}
	return Inferred
}

// Handover says whether another namespace gets what is removed.
type Handover int

const (
	// NoHandover is a plain removal.
	NoHandover Handover = iota
	// Move keeps the targets. It counts towards no limit, and is held only with a burst.
	Move
	// Takeover gives a rival other targets, and always needs approval.
	Takeover
)

// Removal is one thing that is no longer wanted.
type Removal struct {
	Key string
	// Holder is the object that wanted it.
	Holder   object.Ref
	Evidence Evidence
	Handover Handover
}

// Policy is the settings of a Review.
type Policy struct {
	Limits

	Delay time.Duration
	// Owned is how many names or items there are, with those that are proposed.
	Owned int
	// Approval is the ID of a hold that a user accepted.
	Approval string
}

type proposal struct {
	Removal

	since                   time.Time
	elapsed, held, approved bool
	// wasDue says that it may have been carried out, whatever its stage is now: a reply can be lost.
	wasDue bool
}

// Gate holds the removals that are proposed. Its zero value is ready.
// It does no work unless a proposal changed, and then in proportion to the recent removals.
type Gate struct {
	proposals map[string]*proposal
	// delayed is in order of age, and may hold proposals that were withdrawn since.
	delayed []*proposal
	window  window
	hold    *hold
	recount bool
	// limits and approval are those of the last count.
	limits   Limits
	approval string
}

// Propose asks for a removal. A repeat keeps the first time and evidence, except that Inferred can become Doubtful.
func (g *Gate) Propose(removal Removal, now time.Time) {
	if p := g.proposals[removal.Key]; p != nil {
		if removal.Evidence != Doubtful || p.Evidence != Inferred {
			removal.Evidence = p.Evidence
		}
		g.recount = g.recount || p.Removal != removal
		p.Removal = removal
		return
	}
	if g.proposals == nil {
		g.proposals = map[string]*proposal{}
	}
	p := &proposal{Removal: removal, since: now, wasDue: g.window.removed[removal.Key] != nil}
	g.proposals[removal.Key], g.delayed, g.recount = p, append(g.delayed, p), true
	g.window.forget(removal.Key)
}

// Withdraw ends the proposal for key. One that was due may have been carried out, so it still counts towards a burst.
func (g *Gate) Withdraw(key string) {
	p := g.proposals[key]
	if p == nil {
		return
	}
	if p.wasDue && !p.approved && p.Handover != Move {
		g.window.add(p)
	}
	delete(g.proposals, key)
	g.recount = g.recount || p.held
}

// Restore says that key is wanted again, so that its removal no longer counts.
func (g *Gate) Restore(key string) {
	g.Withdraw(key)
	g.window.forget(key)
}

// ForgetInferred withdraws the removals that were not observed, because a source became unknown. A hold stays in force.
func (g *Gate) ForgetInferred() {
	for key, p := range g.proposals {
		if p.Evidence != Observed && !p.approved {
			g.Withdraw(key)
		}
	}
}

// Review brings the gate up to now, and returns the keys whose stage may have changed.
// Call it only while every source is known, after all proposals of one pass.
func (g *Gate) Review(policy Policy, now time.Time) (changed []string) {
	for len(g.delayed) > 0 && !now.Before(g.delayed[0].since.Add(policy.Delay)) {
		if p := g.delayed[0]; g.proposals[p.Key] == p {
			p.elapsed = true
			changed = append(changed, p.Key)
		}
		g.delayed[0], g.delayed = nil, g.delayed[1:]
	}
	if !policy.equal(g.limits) {
		g.limits, g.hold, g.recount = policy.Limits, nil, true // What is held is judged anew.
	}
	if g.recount || policy.Approval != g.approval {
		g.recount, g.approval = false, policy.Approval
		changed = append(changed, g.count(policy, now)...)
	}
	for _, key := range changed {
		if g.Stage(key) == reconcile.Due {
			g.proposals[key].wasDue = true
		}
	}
	return changed
}

// Stage returns how far a proposed removal has come.
func (g *Gate) Stage(key string) reconcile.Stage {
	switch p := g.proposals[key]; {
	case p == nil:
		return reconcile.Delayed
	case p.held:
		return reconcile.Held
	case p.approved || p.elapsed:
		return reconcile.Due
	}
	return reconcile.Delayed
}

// NextReview returns when the next delay ends, or the zero time.
func (g *Gate) NextReview(policy Policy) time.Time {
	if len(g.delayed) == 0 {
		return time.Time{}
	}
	return g.delayed[0].since.Add(policy.Delay)
}

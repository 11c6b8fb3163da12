// Package removal is the gate on removals: it decides when something that is no longer wanted may be removed.
// It knows its subjects only by key, so that host names and router items are guarded by the same code.
//
// A removal waits out a delay. One that was inferred, rather than observed, is also counted:
// too many at once are all held until a user approves exactly that set.
package removal

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile"
)

// Evidence is how Portico came to think that something is no longer wanted.
type Evidence int

const (
	// Inferred means that it was found missing.
	Inferred Evidence = iota
	// Observed means that its object was deleted or edited under a watch.
	Observed
	// Doubtful means inferred in a way that needs approval whatever the limit, such as from a missing CRD.
	Doubtful
)

// Hold is a set of removals that waits for approval.
type Hold struct {
	// ID covers Keys and Since, so an old approval cannot release the same set on a later occasion.
	ID    string
	Since time.Time
	// Count may exceed the length of Keys in a hold that was resumed from a status, which lists only the first keys.
	Count int
	Keys  []string
}

// Policy is the settings of a Review.
type Policy struct {
	Delay time.Duration
	// Limit is the most inferred removals that need no approval.
	Limit int
	// Approval is the ID of a hold that a user accepted.
	Approval string
}

type proposal struct {
	key      string
	since    time.Time
	evidence Evidence
	elapsed  bool
	approved bool
}

// Gate holds the removals that are proposed. Its zero value is ready, and its work
// is in proportion to what changed, or to the inferred removals when one of those did.
type Gate struct {
	proposals map[string]*proposal
	// delayed is in order of age, and may hold proposals that were withdrawn since.
	delayed []*proposal
	// counted are the inferred proposals that are not approved.
	counted  map[string]*proposal
	recount  bool
	hold     *Hold
	approval string
}

// Propose says that key should be removed. A repeat keeps the first time and evidence, except that Inferred can become Doubtful.
func (g *Gate) Propose(key string, evidence Evidence, now time.Time) {
	if p := g.proposals[key]; p != nil {
		if evidence == Doubtful && p.evidence == Inferred {
			p.evidence, g.recount = Doubtful, true
		}
		return
	}
	if g.proposals == nil {
		g.proposals, g.counted = map[string]*proposal{}, map[string]*proposal{}
	}
	p := &proposal{key: key, since: now, evidence: evidence}
	g.proposals[key] = p
	g.delayed = append(g.delayed, p)
	if evidence != Observed {
		g.counted[key], g.recount = p, true
	}
}

// Withdraw says that key is gone, or wanted after all.
func (g *Gate) Withdraw(key string) {
	delete(g.proposals, key)
	if g.counted[key] != nil {
		delete(g.counted, key)
		g.recount = true
	}
}

// ForgetInferred withdraws the removals that were not observed, because a source became unknown. A hold stays in force.
func (g *Gate) ForgetInferred() {
	for key := range g.counted {
		g.Withdraw(key)
	}
}

// Resume carries on a hold from before a restart.
func (g *Gate) Resume(hold *Hold) { g.hold, g.recount = hold, true }

// ResetHold drops the hold, so that the next Review counts against a changed limit.
func (g *Gate) ResetHold() { g.Resume(nil) }

// Hold returns the removals that wait for approval, or nil.
func (g *Gate) Hold() *Hold { return g.hold }

// Review brings the gate up to now, and returns the keys whose stage may have changed.
// Call it only while every source is known, after all proposals of one pass.
func (g *Gate) Review(policy Policy, now time.Time) (changed []string) {
	for len(g.delayed) > 0 && !now.Before(g.delayed[0].since.Add(policy.Delay)) {
		if p := g.delayed[0]; g.proposals[p.key] == p {
			p.elapsed = true
			changed = append(changed, p.key)
		}
		g.delayed[0], g.delayed = nil, g.delayed[1:]
	}
	if g.recount || policy.Approval != g.approval {
		g.recount, g.approval = false, policy.Approval
		changed = append(changed, g.count(policy, now)...)
	}
	return changed
}

// count starts, renews or ends the hold. One that has begun lasts even if the set shrinks below the limit:
// while a restore brings objects back one by one, the last few must not be removed for being few.
func (g *Gate) count(policy Policy, now time.Time) (keys []string) {
	keys = slices.Sorted(maps.Keys(g.counted))
	since := now.Truncate(time.Second)
	if g.hold != nil {
		since = g.hold.Since
	}
	doubtful := slices.ContainsFunc(keys, func(key string) bool { return g.counted[key].evidence == Doubtful })
	if len(keys) == 0 || (g.hold == nil && !doubtful && len(keys) <= policy.Limit) {
		g.hold = nil
		return keys
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %q", since.Unix(), keys))
	g.hold = &Hold{ID: hex.EncodeToString(sum[:8]), Since: since, Count: len(keys), Keys: keys}
	if g.hold.ID == policy.Approval {
		for _, p := range g.counted {
			p.approved = true
		}
		clear(g.counted)
		g.hold = nil
	}
	return keys
}

// Stage returns how far a proposed removal has come.
func (g *Gate) Stage(key string) reconcile.Stage {
	switch p := g.proposals[key]; {
	case p == nil:
		return reconcile.Delayed
	case p.approved:
		return reconcile.Due
	case p.evidence != Observed && g.hold != nil:
		return reconcile.Held
	case p.elapsed:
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

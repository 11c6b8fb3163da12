package removal

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"
)

// hold is a set of removals that waits for approval.
type hold struct {
	// id covers keys and since, so an old approval cannot release the same set on a later occasion.
	id    string
	since time.Time
	// count exceeds the length of keys in a large hold that was resumed from a status, which lists only the first keys.
	count int
	// keys are sorted.
	keys []string
}

// renewed returns the hold on these keys that follows h, which may be nil.
func (h *hold) renewed(keys []string, now time.Time) *hold {
	if len(keys) == 0 {
		return nil
	}
	since := now.Truncate(time.Second)
	if h != nil {
		since = h.since
	}
	slices.Sort(keys)
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %q", since.Unix(), keys))
	return &hold{id: hex.EncodeToString(sum[:8]), since: since, count: len(keys), keys: keys}
}

// has reports whether a key may be in the hold, which may be nil.
func (h *hold) has(key string) bool {
	if h == nil {
		return false
	}
	position, listed := slices.BinarySearch(h.keys, key)
	return listed || (position == len(h.keys) && h.count > len(h.keys))
}

// count starts, renews or ends the hold, and returns the keys that entered or left it. A removal stays held even if
// the set shrinks below the limits: while a restore brings objects back one by one, the last few must not go for being few.
func (g *Gate) count(policy Policy, now time.Time) (changed []string) {
	recent := g.tally(now)
	burst, tooManyInferred := recent.isBurst(policy), recent.inferred > policy.deletion(policy.Owned)
	var keys []string
	for key, p := range g.proposals {
		held := !p.approved && (p.needsApproval() || g.hold.has(key) || burst || (tooManyInferred && p.Evidence == Inferred && p.Handover != Move))
		if held {
			keys = append(keys, key)
		}
		if p.held != held {
			p.held, changed = held, append(changed, key)
		}
	}
	if g.hold = g.hold.renewed(keys, now); g.hold == nil || g.hold.id != policy.Approval {
		return changed
	}
	for _, key := range keys {
		g.proposals[key].held, g.proposals[key].approved = false, true
	}
	g.hold, g.window = nil, window{} // The user has seen the burst.
	return append(changed, keys...)
}

func (p *proposal) needsApproval() bool { return p.Evidence == Doubtful || p.Handover == Takeover }

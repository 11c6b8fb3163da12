package removal

import (
	"maps"
	"time"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// Window is how long a removal counts towards a burst.
const Window = 10 * time.Minute

// window holds the removals that went through the gate unasked.
type window struct {
	removed map[string]*proposal
	// last is the time of the newest.
	last time.Time
	// resumed counts those from before a restart, which all count as made at resumedAt.
	resumed   int
	resumedAt time.Time
}

func (w *window) add(p *proposal) {
	if w.removed == nil {
		w.removed = map[string]*proposal{}
	}
	w.removed[p.Key] = p
	if p.since.After(w.last) {
		w.last = p.since
	}
}

func (w *window) forget(key string) { delete(w.removed, key) }

func (w *window) size() int { return len(w.removed) + w.resumed }

func (w *window) slide(now time.Time) {
	maps.DeleteFunc(w.removed, func(_ string, p *proposal) bool { return now.Sub(p.since) >= Window })
	if now.Sub(w.resumedAt) >= Window {
		w.resumed = 0
	}
}

// tally counts the removals of the window: made, waiting or held.
type tally struct {
	all, made, inferred int
	// applications are the objects of those removals. Objects with one namespace and name are one application.
	applications map[object.Ref]bool
}

func (g *Gate) tally(now time.Time) tally {
	g.window.slide(now)
	t := tally{made: g.window.size(), applications: map[object.Ref]bool{}}
	if g.window.resumed > 0 {
		t.all, t.applications[object.Ref{}] = g.window.resumed, true
	}
	for _, p := range g.window.removed {
		t.add(p)
	}
	for key, p := range g.proposals {
		// An old hold must not hold up what comes later.
		if p.approved || p.Evidence == Doubtful || p.Handover == Move || (g.hold.has(key) && now.Sub(p.since) >= Window) {
			continue
		}
		if t.add(p); p.Evidence == Inferred {
			t.inferred++
		}
	}
	return t
}

func (t *tally) add(p *proposal) {
	t.all++
	t.applications[object.Ref{Namespace: p.Holder.Namespace, Name: p.Holder.Name}] = true
}

func (t *tally) isBurst(policy Policy) bool {
	return len(t.applications) > 1 && t.all > policy.burst(policy.Owned+t.made)
}

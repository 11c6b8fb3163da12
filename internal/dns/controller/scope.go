package controller

import (
	"iter"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// byName finds objects by the names that they can claim, for all DNSTargets at once.
var byName = store.NewIndex(claim.Reach)

// scope is which objects one of several DNSTargets has to read: those with a name in its domains, or one that its records point at.
// The store reads domains and pointedAt, so they change only inside a drain.
type scope struct {
	// kinds are those of which only such objects are read.
	kinds     []object.Kind
	domains   []string
	pointedAt map[string]bool
	// changes are the planner's updates of pointedAt, for the next drain.
	changes map[string]bool
}

// narrowedKinds returns none for a lone DNSTarget, which would pay for the index and save nothing.
func (s *Setup) narrowedKinds() []object.Kind {
	if s.allNames || len(s.rules.Peers) == 0 || !s.selector.IsBounded() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.selector.Kinds()), func(kind object.Kind) bool { return kinds.ByName[kind].Parent })
}

func (s *scope) covers(name string) bool {
	_, covered := dnsname.Enclosing(name, s.domains)
	return covered
}

func (s *scope) wants(name string) bool {
	return name == dnsname.AnyHost || s.covers(name) || s.pointedAt[name]
}

// includes takes what the object claims. That is among what it can claim, and so mostly spares finding the rest.
func (s *scope) includes(one source.Object, claimed claim.Result) bool {
	if !slices.Contains(s.kinds, one.Metadata().Ref.Kind) || (len(claimed.Claims) > 0 && s.wants(claimed.Claims[0].Name)) {
		return true
	}
	return slices.ContainsFunc(claim.Reach(one), s.wants)
}

// all yields the objects of a kind that are included, some more than once.
func (s *scope) all(view store.View, kind object.Kind) iter.Seq[source.Object] {
	if slices.Contains(s.kinds, kind) {
		return slices.Values(kinds.Queries[kind].Picked(view, byName, s.wants))
	}
	return kinds.Queries[kind].All(view)
}

// followPointers reads the objects whose names have come to be pointed at, and then drops those whose names no longer are.
// In the other order, aliases in a circle could chase each other for ever. What the dropped ones pointed at goes at the next drain.
func (t *tracker) followPointers(stored store.View, now time.Time) {
	for _, pointed := range []bool{true, false} {
		updated := map[object.Ref]bool{}
		for again := true; again; {
			refs := t.scope.takeChanges(stored, pointed)
			for _, ref := range refs {
				if !updated[ref] {
					updated[ref] = true
					t.update(kinds.Queries.In(stored), ref, store.Event{At: now})
				}
			}
			again = pointed && len(refs) > 0
		}
	}
	if len(t.scope.changes) == 0 {
		t.scope.changes = map[string]bool{} // A map never shrinks.
	}
}

// takeChanges applies the changes of one direction, and returns the objects that claim those names outside the domains.
func (s *scope) takeChanges(view store.View, pointed bool) (refs []object.Ref) {
	for name, change := range s.changes {
		if change != pointed {
			continue
		}
		if delete(s.changes, name); s.pointedAt[name] == pointed {
			continue
		}
		if delete(s.pointedAt, name); pointed {
			s.pointedAt[name] = true
		}
		if s.covers(name) {
			continue
		}
		for _, kind := range s.kinds {
			for claimant := range kinds.Queries[kind].Keyed(view, byName, name) {
				refs = append(refs, claimant.Metadata().Ref)
			}
		}
	}
	return refs
}

// filter lets through all events of a kind that some claim has looked up.
func (t *tracker) filter() store.Filter {
	unread := slices.DeleteFunc(slices.Clone(t.scope.kinds), func(kind object.Kind) bool { return len(t.readers[kind]) > 0 })
	return store.Filter{Index: byName, Needs: kinds.Queries.Needs(unread...), Wants: t.scope.wants}
}

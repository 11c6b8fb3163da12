package controller

import (
	"slices"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// readParents returns the kinds, such as Gateway, that claim nothing and are read anyway. Their annotations alone start no watch.
func (t *tracker) readParents(fromFiles bool) []object.Kind {
	return slices.DeleteFunc(slices.Clone(t.selector.Parents()), func(kind object.Kind) bool {
		return !fromFiles && !slices.Contains(t.kinds, kind)
	})
}

// reviewParents reports the annotations of these kinds' objects, and withdraws the reports on other parents.
func (t *tracker) reviewParents(view source.View, parents []object.Kind) {
	t.parents = parents
	refs := slices.DeleteFunc(t.planner.Claimants(), func(ref object.Ref) bool { return !kinds.ByName[ref.Kind].Parent })
	for _, kind := range parents {
		for parent := range view.All(kind) {
			refs = append(refs, parent.Metadata().Ref)
		}
	}
	for _, ref := range refs {
		if !t.selector.Selects(ref.Kind) { // Otherwise it is a claimant like any other.
			t.update(view, ref, store.Event{})
		}
	}
}

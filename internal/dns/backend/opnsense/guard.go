package opnsense

import (
	"cmp"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// layout is the saved entry of every name, as it is or as a batch would leave it.
type layout map[string]record.Entry

// guard judges how names bear on each other, which they do only through wildcards.
type guard interface {
	// vet says why a change must not be part of the layout, which already holds it.
	vet(names layout, change record.Change) error
	// fatal says why the daemon would not start with the layout.
	fatal(names layout) error
}

// admit refuses edits until the rest are safe together. It returns those in an order in which every
// state on the way is safe too, and the layout that they lead to.
func admit(judge guard, t table, edits []*edit, refusals backend.Refusals) ([]*edit, layout) {
	// Wildcards are judged before the plain names, which so win within a batch.
	slices.SortStableFunc(edits, func(a, b *edit) int { return cmp.Compare(rank(a.change), rank(b.change)) })
	names := t.byName()
	for _, e := range edits {
		names[e.change.Name()] = e.change.After
	}
	for count := -1; count != len(edits); {
		count = len(edits)
		edits = slices.DeleteFunc(edits, func(e *edit) bool {
			name := e.change.Name()
			err := judge.vet(names, e.change)
			if err != nil {
				refusals[name], names[name] = err, t.saved(name)
			}
			return err != nil
		})
	}
	return edits, names
}

func rank(change record.Change) int {
	switch removes, wildcard := change.Action() == record.Remove, dnsname.IsWildcard(change.Name()); {
	case removes && !wildcard:
		return 0
	case removes:
		return 1
	case wildcard:
		return 2
	}
	return 3
}

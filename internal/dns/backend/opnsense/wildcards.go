package opnsense

import (
	"cmp"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// savedNames is the saved entry of every name, as it is or as a batch would leave it.
type savedNames map[string]record.Entry

// wildcardRules checks how names affect each other, which they do only through wildcards.
type wildcardRules interface {
	// checkChange says why a change must not be made, given names that already include it.
	checkChange(names savedNames, change record.Write) error
	// checkStartup says why the daemon would not start with these names.
	checkStartup(names savedNames) error
}

// admit refuses edits until the rest are safe together. It returns those in an order in which every
// state on the way is safe too, and the names that they lead to.
func admit(rules wildcardRules, t table, edits []*edit, refusals backend.Refusals) ([]*edit, savedNames) {
	// Wildcards are checked first, so in a conflict within the batch the wildcard is refused and the plain name wins.
	slices.SortStableFunc(edits, func(a, b *edit) int { return cmp.Compare(rank(a.change), rank(b.change)) })
	names := t.byName()
	for _, e := range edits {
		names[e.change.Name()] = e.change.After
	}
	for count := -1; count != len(edits); {
		count = len(edits)
		edits = slices.DeleteFunc(edits, func(e *edit) bool {
			name := e.change.Name()
			err := rules.checkChange(names, e.change)
			if err != nil {
				refusals[name], names[name] = err, t.saved(name)
			}
			return err != nil
		})
	}
	return edits, names
}

func rank(change record.Write) int {
	switch removes, wildcard := change.Action() == reconcile.Remove, dnsname.IsWildcard(change.Name()); {
	case removes && !wildcard:
		return 0
	case removes:
		return 1
	case wildcard:
		return 2
	}
	return 3
}

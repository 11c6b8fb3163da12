package webhook

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/ledger"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// ledgered keeps a name's mark on the provider where it can, and in the ledger otherwise. A mark never moves between them.
type ledgered struct {
	*provider

	ledger *ledger.Backend
}

// plain is the provider as the ledger sees it.
type plain struct{ *provider }

func (p plain) Apply(ctx context.Context, changes []record.Write) (backend.Refusals, error) {
	return p.apply(ctx, changes, true)
}

func (l ledgered) Read(ctx context.Context) (backend.Snapshot, error) {
	snapshot, unreadable := l.ledger.Read(ctx)
	if fault.ReasonOf(unreadable) != fault.StateUnreadable || !l.hadMarks {
		return snapshot, unreadable
	}
	// Names with a mark need no ledger. Whose the others are is unknown.
	snapshot, err := l.provider.Read(ctx)
	for i, entry := range snapshot.Entries {
		if entry.Mark.IsZero() {
			snapshot.Entries[i].Reserved = unreadable.Error()
		}
	}
	return snapshot, err
}

func (l ledgered) Apply(ctx context.Context, changes []record.Write) (backend.Refusals, error) {
	var marked, unmarked []record.Write
	storesNoMarks := !l.hadMarks && !l.ledger.IsEmpty()
	for _, change := range changes {
		if name := change.Name(); !l.marked[name] && (storesNoMarks || l.ledger.Holds(name)) {
			unmarked = append(unmarked, change)
		} else {
			marked = append(marked, change)
		}
	}
	refusals := backend.Refusals{}
	if len(marked) > 0 || len(unmarked) == 0 || l.emptied {
		var err error
		if refusals, err = l.provider.Apply(ctx, marked); err != nil {
			return nil, err
		}
	}
	unmarkable := func(_ string, cause error) bool { return errors.Is(cause, errNoMarks) }
	unmarked = append(unmarked, slices.DeleteFunc(marked, func(change record.Write) bool { return !unmarkable("", refusals[change.Name()]) })...)
	maps.DeleteFunc(refusals, unmarkable)
	if len(unmarked) == 0 && len(l.ledger.Unfinished()) == 0 {
		return refusals, nil
	}
	more, err := l.ledger.Apply(ctx, unmarked)
	if err != nil {
		return nil, err
	}
	maps.Copy(refusals, more)
	return refusals, nil
}

// sendPlain writes a batch without marks.
func (w *writing) sendPlain(ctx context.Context, batch []record.Write) error {
	batch = w.keep(batch, nil)
	for i, change := range batch {
		// An endpoint is written whole, so it must bring along the values that are somebody else's.
		for _, set := range change.After.Unmarked {
			if change.Replaced().Has(set.Type) {
				batch[i].After.Records = batch[i].After.Records.With(set)
			}
		}
	}
	adjusted, err := w.adjust(ctx, batch)
	if err != nil {
		return err
	}
	return w.writeRecords(ctx, w.keep(batch, nil), adjusted)
}

// checkOtherWriters finds values that are neither what was read nor what a change brings. A write would replace them.
func (c *contents) checkOtherWriters(change record.Write) error {
	before := change.Before.All()
	for _, set := range c.entry(change.Name()).All() {
		for _, value := range set.Values {
			if !before.Contains(set.Type, value) && !change.After.Records.Contains(set.Type, value) {
				return backend.ErrChanged
			}
		}
	}
	return nil
}

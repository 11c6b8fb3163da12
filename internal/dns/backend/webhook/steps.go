package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/record"
)

var errMarkDropped = errors.New(
	"the provider accepted its ownership mark and does not list it; " +
		"check that the provider serves this domain, and its limits on TXT records")

// markStep is contents.widenMark or contents.finishMark.
type markStep func(*contents, record.Write) (edits, error)

// send takes a batch through its steps. Each step starts from what the provider holds,
// so a part of a batch that failed halfway can be sent again.
func (w *writing) send(ctx context.Context, batch []record.Write) error {
	if !w.unmarked {
		w.keep(batch, w.present.checkForeignRecords)
	}
	adjusted, err := w.adjust(ctx, w.keep(batch, nil))
	if err != nil {
		return err
	}
	batch = w.keep(batch, nil)
	if !w.unmarked {
		failure := w.writeMarks(ctx, batch, (*contents).widenMark)
		if err := unlessRejection(failure); err != nil {
			return err
		}
		if err := w.probe(ctx, batch); err != nil {
			return err
		}
		if failure != nil && !w.unmarked {
			return failure
		}
	}
	if w.unmarked {
		return w.writeRecords(ctx, w.keep(batch, onlyNew), adjusted)
	}
	batch = w.keepMarked(batch, (*contents).widenMark)
	if err := w.writeRecords(ctx, batch, adjusted); err != nil {
		return err
	}
	batch = w.keep(batch, nil)
	if err := w.writeMarks(ctx, batch, (*contents).finishMark); err != nil {
		return err
	}
	w.keepMarked(batch, (*contents).finishMark)
	return nil
}

// checkForeignRecords finds what somebody else has put at a name while earlier batches were written.
// A wider mark would take it over.
func (c *contents) checkForeignRecords(change record.Write) error {
	present := c.entry(change.Name())
	for _, set := range present.Unmarked {
		if !slices.ContainsFunc(change.Before.Unmarked, set.Equal) {
			return backend.ErrChanged
		}
	}
	if !present.Mark.Equal(change.Before.Mark) && !present.Mark.Equal(change.After.Mark) {
		return backend.ErrChanged
	}
	return nil
}

// write makes edits, and finds out what came of them.
func (w *writing) write(ctx context.Context, changes edits) error {
	if changes.isEmpty() {
		return nil
	}
	failure := w.client.write(ctx, changes)
	if failure != nil && !batcher.IsRejection(failure) {
		return failure
	}
	present, err := w.read(ctx)
	if err != nil {
		return err
	}
	w.present = present
	if w.emptied && len(changes.Create)+len(changes.UpdateNew) == 0 {
		w.emptied = false // Portico has deleted the last record itself.
	}
	return failure
}

func (w *writing) writeMarks(ctx context.Context, batch []record.Write, step markStep) error {
	var all edits
	w.keep(batch, func(change record.Write) error {
		made, err := step(w.present, change)
		all.add(made)
		return err
	})
	return w.write(ctx, all)
}

// keepMarked returns the changes for which a step has nothing left to do.
func (w *writing) keepMarked(batch []record.Write, step markStep) []record.Write {
	return w.keep(batch, func(change record.Write) error {
		left, err := step(w.present, change)
		if err == nil && !left.isEmpty() {
			return w.ignore(change, errMarkDropped)
		}
		return err
	})
}

// adjust asks how the provider would store the new records. It refuses a name whose values would not survive.
func (w *writing) adjust(ctx context.Context, batch []record.Write) (map[key]endpoint, error) {
	var wanted []endpoint
	for _, change := range batch {
		for _, set := range change.After.Records {
			wanted = append(wanted, w.present.replacement(change.Name(), set))
		}
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	listed, err := w.client.adjust(ctx, wanted)
	if err != nil {
		return nil, err
	}
	adjusted := make(map[key]endpoint, len(listed))
	for _, found := range listed {
		adjusted[found.key()] = found
	}
	w.keep(batch, func(change record.Write) error {
		for _, set := range change.After.Records {
			if values := adjusted[key{change.Name(), set.Type}].values(); !slices.Equal(values, set.Values) {
				return fmt.Errorf(
					"the provider cannot store %s, and would keep %q of it; give the name only what the provider supports",
					record.Sets{set}, values)
			}
		}
		return nil
	})
	return adjusted, nil
}

func (w *writing) writeRecords(ctx context.Context, batch []record.Write, adjusted map[key]endpoint) error {
	var all edits
	for _, change := range batch {
		all.add(w.present.records(change, adjusted))
	}
	if err := w.write(ctx, all); err != nil {
		return err
	}
	w.keep(batch, func(change record.Write) error {
		if w.present.holds(change) {
			return nil
		}
		return w.ignore(change, fmt.Errorf(
			"the provider accepted the write, and then listed %s; see its log and the kinds of record that it supports",
			cmp.Or(w.present.entry(change.Name()).All().String(), "nothing")))
	})
	return nil
}

package webhook

import (
	"context"
	"errors"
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
	if w.plain {
		return w.sendPlain(ctx, w.keep(batch, w.present.checkOtherWriters))
	}
	noMarks := func(record.Write) error { return errNoMarks }
	if w.unmarkable {
		w.keep(batch, noMarks)
		return nil
	}
	adjusted, err := w.adjust(ctx, w.keep(batch, w.present.checkForeignRecords))
	if err != nil {
		return err
	}
	marks := w.markEdits(batch, (*contents).widenMark)
	failure := w.write(ctx, marks)
	if err := unlessRejection(failure); err != nil {
		return err
	}
	if err := w.probe(ctx, batch); err != nil {
		return err
	}
	if w.unmarkable {
		if w.keep(batch, noMarks); failure == nil {
			w.unlisted = append(w.unlisted, marks.Create...)
		}
		return nil
	}
	if failure != nil {
		return failure
	}
	batch = w.keepMarked(batch, (*contents).widenMark)
	if err := w.writeRecords(ctx, batch, adjusted); err != nil {
		return err
	}
	batch = w.keep(batch, nil)
	if err := w.write(ctx, w.markEdits(batch, (*contents).finishMark)); err != nil {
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

func (w *writing) markEdits(batch []record.Write, step markStep) edits {
	var all edits
	w.keep(batch, func(change record.Write) error {
		made, err := step(w.present, change)
		all.add(made)
		return err
	})
	return all
}

// keepMarked returns the changes for which a step has nothing left to do.
func (w *writing) keepMarked(batch []record.Write, step markStep) []record.Write {
	return w.keep(batch, func(change record.Write) error {
		left, err := step(w.present, change)
		if err != nil || left.isEmpty() {
			return err
		}
		cause := w.ignore(change, errMarkDropped)
		if w.ignored[change.Name()].count > 1 { // The first may only be slow to show.
			w.unlisted = append(w.unlisted, left.Create...)
		}
		return cause
	})
}

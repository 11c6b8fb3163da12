package opnsense

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	opnsenseapi "github.com/portico-k8s/portico/internal/remote/opnsense"
)

// minShared is the number of rows from which they share a call. Each call is a save, which pushes one of 100 revisions out of
// the firewall's history. A row's own call is safer, since it keeps a new row's id and is made right after the row's check.
const minShared = 3

// rowWrite is a step that is ready to be sent. It has no fields if it is a deletion.
type rowWrite struct {
	step

	edit   *edit
	fields opnsenseapi.Fields
}

// failures holds why edits cannot go on: ErrChanged, or a Rejection.
type failures map[*edit]error

// write makes the edits in rounds of one step of each, so that names share their saves. One that fails is undone and refused.
func (h *hostOverrides) write(ctx context.Context, form opnsenseapi.Form, edits []*edit, refusals backend.Refusals) error {
	for edits = slices.Clone(edits); len(edits) > 0; {
		var writes []rowWrite
		for _, e := range edits {
			next := rowWrite{edit: e, step: e.steps[len(e.done)]}
			if next.after != nil {
				next.fields = h.daemon.format(*next.after, next.before, form)
			}
			writes = append(writes, next)
		}
		failed := failures{}
		writes, err := h.confirmAll(ctx, writes, failed)
		if err != nil {
			return err
		}
		for _, w := range writes {
			w.edit.done = append(w.edit.done, w.step) // A write whose reply is lost may have been saved.
		}
		if err := h.send(ctx, writes, failed); err != nil {
			return err
		}
		for e, cause := range failed {
			refusals[e.change.Name()] = cause
			h.rejected.note(e.change, cause)
		}
		if err := h.undo(ctx, slices.Collect(maps.Keys(failed))...); err != nil {
			return err
		}
		edits = slices.DeleteFunc(edits, func(e *edit) bool { return failed[e] != nil || len(e.done) == len(e.steps) })
	}
	return nil
}

// undo takes back the steps of these edits, last first. It leaves a row that is no longer as its step left it.
func (h *hostOverrides) undo(ctx context.Context, edits ...*edit) error {
	for {
		var round []rowWrite
		for _, e := range edits {
			if len(e.done) > 0 {
				last := e.done[len(e.done)-1]
				round = append(round, rowWrite{edit: e, step: step{before: last.after, after: last.before}, fields: last.restore})
			}
		}
		if len(round) == 0 {
			return nil
		}
		failed := failures{}
		writes, err := h.confirmAll(ctx, round, failed)
		if err == nil {
			err = h.send(ctx, writes, failed)
		}
		if err != nil {
			return fmt.Errorf("undoing the change to %s: %w", round[0].edit.change.Name(), err)
		}
		for _, w := range round {
			if cause := failed[w.edit]; isRejection(cause) {
				return fmt.Errorf("undoing the change to %s: %w", w.edit.change.Name(), writeFailure(cause))
			}
			w.edit.done = w.edit.done[:len(w.edit.done)-1]
		}
	}
}

// confirmAll returns the writes whose rows are still as expected: a long batch outlasts the read that it was planned on.
func (h *hostOverrides) confirmAll(ctx context.Context, writes []rowWrite, failed failures) ([]rowWrite, error) {
	if err := h.locate(ctx, writes); err != nil {
		return nil, err
	}
	var confirmed []rowWrite
	for _, w := range writes {
		var err error
		if w.before != nil {
			w.restore, err = h.confirm(ctx, *w.before, w.after == nil)
		}
		switch {
		case errors.Is(err, backend.ErrChanged):
			failed[w.edit] = err
		case err != nil:
			return nil, err
		default:
			confirmed = append(confirmed, w)
		}
	}
	if len(confirmed) < minShared || !slices.ContainsFunc(confirmed, func(w rowWrite) bool { return w.before != nil }) {
		return confirmed, nil
	}
	// The first of many checks is old by now.
	rows, err := h.daemon.rows(ctx)
	if err != nil {
		return nil, err
	}
	now := newTable(rows)
	return slices.DeleteFunc(confirmed, func(w rowWrite) bool {
		holds := func(r row) bool { return r.id == w.id() && r.sameAs(*w.before) && (w.after != nil || r.pin() == "") }
		if w.before != nil && !slices.ContainsFunc(now.rows[w.before.name()], holds) {
			failed[w.edit] = backend.ErrChanged
		}
		return failed[w.edit] != nil
	}), nil
}

// locate learns the ids that the firewall gave to the new rows that are written again.
func (h *hostOverrides) locate(ctx context.Context, writes []rowWrite) error {
	var now table
	for _, w := range writes {
		if w.before == nil || !slices.Contains(w.edit.renumbered, w.id()) {
			continue
		}
		if now.rows == nil {
			rows, err := h.daemon.rows(ctx)
			if err != nil {
				return err
			}
			now = newTable(rows)
		}
		named := now.rows[w.before.name()]
		if i := slices.IndexFunc(named, w.before.sameAs); i >= 0 {
			w.edit.replaceID(w.id(), named[i].id)
		}
	}
	return nil
}

// confirm returns a row's stored fields, or ErrChanged unless it is as expected and, if it is to go, still has no aliases.
func (h *hostOverrides) confirm(ctx context.Context, expected row, toDelete bool) (opnsenseapi.Fields, error) {
	fields, err := h.client.Row(ctx, h.daemon.table(), expected.id)
	if err != nil {
		return nil, err
	}
	present := h.daemon.parse(fields)
	if !present.sameAs(expected) || (toDelete && present.pin() != "") {
		return nil, backend.ErrChanged
	}
	if toDelete && h.module() == opnsenseapi.Unbound {
		aliases, err := h.client.AliasesOf(ctx, expected.id)
		if err != nil {
			return nil, err
		}
		if len(aliases) > 0 {
			return nil, backend.ErrChanged
		}
	}
	if !toDelete {
		delete(fields, "aliases") // An undo must keep those that are added meanwhile.
	}
	return fields, nil
}

// send makes the writes of one round. A call that is rejected saves nothing, so halving it costs no history.
func (h *hostOverrides) send(ctx context.Context, writes []rowWrite, failed failures) error {
	var (
		puts      []rowWrite
		deletions []string
	)
	for _, w := range writes {
		if w.after == nil {
			deletions = append(deletions, w.id())
		} else {
			puts = append(puts, w)
		}
	}
	if err := batcher.Bisect(puts, func(some []rowWrite) (bool, error) { return h.put(ctx, some, failed) }); err != nil {
		return err
	}
	if len(deletions) >= minShared {
		return h.client.DeleteAll(ctx, h.daemon.table(), deletions)
	}
	for _, id := range deletions {
		if err := h.client.Delete(ctx, h.daemon.table(), id); err != nil {
			return err
		}
	}
	return nil
}

// put reports whether a shared call was rejected.
func (h *hostOverrides) put(ctx context.Context, writes []rowWrite, failed failures) (rejected bool, err error) {
	if len(writes) < minShared {
		for _, w := range writes {
			if err := h.client.Put(ctx, h.daemon.table(), w.id(), w.fields); isRejection(err) {
				failed[w.edit] = err
			} else if err != nil {
				return false, err
			}
		}
		return false, nil
	}
	byID := map[string]opnsenseapi.Fields{}
	for _, w := range writes {
		byID[w.id()] = w.fields
		if w.before == nil {
			w.edit.renumbered = append(w.edit.renumbered, w.id())
		}
	}
	if err := h.client.PutAll(ctx, h.daemon.table(), byID); !isRejection(err) {
		return false, err
	}
	return true, nil
}

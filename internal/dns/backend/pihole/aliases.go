package pihole

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/backend/rows"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// A note is an alias that says that other aliases are saved, and not served before a restart. Its removal makes that restart.
const (
	notePrefix = "portico-pending-"
	noteSuffix = ".invalid,portico.invalid"
)

func isNote(line string) bool {
	return strings.HasPrefix(line, notePrefix) && strings.HasSuffix(line, noteSuffix)
}

func isAlias(row rows.Row) bool { return row.Type == record.CNAME }

func isAddress(row rows.Row) bool { return !isAlias(row) }

// aliasWriter changes aliases line by line, since a write of the whole list would undo what another writer has just done.
type aliasWriter struct {
	*client

	// lines are read again after each write.
	lines []string
	// gathers is true if there are several lines to write, which then share one restart.
	gathers bool
}

// writeAliases also makes a restart that an earlier write has left undone.
func (c *client) writeAliases(ctx context.Context, edits []rows.Edit, refusals backend.Refusals) error {
	var left []rows.Edit
	count := 0
	for _, edit := range edits {
		edit.Add, edit.Delete = slices.DeleteFunc(slices.Clone(edit.Add), isAddress), slices.DeleteFunc(slices.Clone(edit.Delete), isAddress)
		if lines := len(edit.Add) + len(edit.Delete); lines > 0 && refusals[edit.Name] == nil {
			left, count = append(left, edit), count+lines
		}
	}
	if count+len(c.overdue) == 0 {
		return nil
	}
	w := &aliasWriter{client: c, gathers: count+len(c.overdue) > 1}
	if err := w.read(ctx); err != nil {
		return err
	}
	before := w.sorted()
	if err := rows.OneByOne(left, refusals, func(edit rows.Edit) error { return w.write(ctx, edit) }); err != nil {
		return err
	}
	return w.finish(ctx, len(c.overdue) > 0 || (w.gathers && !slices.Equal(before, w.sorted())))
}

func (w *aliasWriter) read(ctx context.Context) error {
	var found settings
	if err := w.get(ctx, "dns", &found); err != nil {
		return err
	}
	w.lines = *found.DNS.Aliases.Value
	return nil
}

// sorted leaves out the notes.
func (w *aliasWriter) sorted() []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(w.lines)), isNote)
}

// write deletes first, because Pi-hole takes no second alias of a name. If the new one is refused, the old one is put back.
func (w *aliasWriter) write(ctx context.Context, edit rows.Edit) error {
	stays := func(row rows.Row) bool { return row.Name == edit.Name && !slices.Contains(edit.Delete, row) }
	if len(edit.Add) > 0 && slices.ContainsFunc(w.lines, func(line string) bool { return slices.ContainsFunc(w.aliasRows(line), stays) }) {
		return backend.ErrChanged // After any other refusal, an alias with the intended target would count as Portico's.
	}
	deleted := slices.DeleteFunc(edit.Delete, func(row rows.Row) bool { return !slices.Contains(w.lines, row.ID) })
	for _, row := range deleted {
		if err := w.change(ctx, http.MethodDelete, row.ID); err != nil {
			return err
		}
	}
	for _, row := range edit.Add {
		err := w.change(ctx, http.MethodPut, row.Name+","+row.Value)
		if batcher.IsRejection(err) && len(deleted) > 0 {
			err = cmp.Or(w.change(ctx, http.MethodPut, deleted[0].ID), err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *aliasWriter) change(ctx context.Context, method, line string) error {
	if w.gathers {
		if err := w.leaveNote(ctx); err != nil {
			return err
		}
	}
	return w.send(ctx, method, line, !w.gathers)
}

func (w *aliasWriter) leaveNote(ctx context.Context) error {
	if slices.Contains(w.lines, w.note) {
		return nil
	}
	w.notes.Own(w.note)
	return w.send(ctx, http.MethodPut, w.note, false)
}

// finish removes the overdue notes and this writer's. The first makes the restart, if one is owed.
func (w *aliasWriter) finish(ctx context.Context, owed bool) error {
	due := func(line string) bool { return line == w.note || slices.Contains(w.overdue, line) }
	if owed && !slices.ContainsFunc(w.lines, due) { // Somebody has removed it, perhaps before the last line was written.
		if err := w.leaveNote(ctx); err != nil {
			return err
		}
	}
	for _, line := range w.lines {
		if due(line) {
			if err := w.send(ctx, http.MethodDelete, line, owed); err != nil {
				return err
			}
			owed = false
		}
	}
	return nil
}

// send waits for the restart by reading. Before FTL 6.3 there is one whether or not it is asked for.
func (w *aliasWriter) send(ctx context.Context, method, line string, restart bool) error {
	var query url.Values
	if !restart {
		query = url.Values{"restart": {"false"}}
	}
	err := w.writeLine(ctx, method, "cnameRecords", line, query)
	// FTL still answers for a moment after it is told to restart, so the read after the last line may have come too soon.
	if fault.ReasonOf(err) == fault.Unreachable && time.Since(w.restartedAt) < restartTime {
		if err = w.read(ctx); err == nil && slices.Contains(w.lines, line) != (method == http.MethodPut) {
			err = w.writeLine(ctx, method, "cnameRecords", line, query)
		}
	}
	if err != nil {
		return err
	}
	w.restartedAt = time.Now()
	return w.read(ctx)
}

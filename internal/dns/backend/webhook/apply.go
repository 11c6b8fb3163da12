package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
)

const namesPerBatch = 500

// writing is one Apply under way.
type writing struct {
	*provider

	// present is read again after each write.
	present  *contents
	refusals backend.Refusals
	// plain is true if the changes' marks are in the ledger. unmarkable is true once the provider has shown that it lists none.
	plain, unmarkable bool
	// unlisted are the endpoints to take back.
	unlisted []endpoint
}

func (p *provider) Apply(ctx context.Context, changes []record.Write) (backend.Refusals, error) {
	return p.apply(ctx, changes, false)
}

// apply reads first, because the protocol has no conditional write.
func (p *provider) apply(ctx context.Context, changes []record.Write, plain bool) (backend.Refusals, error) {
	present, err := p.read(ctx)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(p.ignored, func(_ string, old ignoredChange) bool { return time.Since(old.last) > 2*longestPause })
	w := &writing{provider: p, present: present, refusals: backend.Refusals{}, plain: plain}
	if p.emptied {
		if err := w.confirmEmpty(ctx); err != nil {
			return nil, err
		}
	}
	if err := w.confirmLost(ctx, changes, wasWritten); err != nil {
		return nil, err
	}
	changes = w.keep(changes, w.check)
	if err := w.probeMail(ctx, changes); err != nil {
		return nil, err
	}
	if err := p.writer.Write(batcher.Job{
		Changes: w.keep(changes, nil), Refusals: w.refusals,
		Limit: namesPerBatch, Size: func(record.Write) int { return 1 },
		Send: func(batch []record.Write) error { return w.send(ctx, batch) },
	}); err != nil {
		return nil, err
	}
	if err := w.confirmLost(ctx, changes, keepsRecords); err != nil {
		return nil, err
	}
	if err := w.cleanUp(ctx, changes); err != nil {
		return nil, err
	}
	for _, change := range changes {
		if cause := w.refusals[change.Name()]; cause != nil && !plain && !record.SameContent(change.Before, w.present.entry(change.Name())) {
			w.refusals[change.Name()] = backend.PartialWrite{Cause: cause}
		}
	}
	return w.refusals, nil
}

// keep refuses the changes that fail check, if there is one, and returns those that are not refused.
func (w *writing) keep(changes []record.Write, check func(record.Write) error) []record.Write {
	var kept []record.Write
	for _, change := range changes {
		cause := w.refusals[change.Name()]
		if cause == nil && check != nil {
			cause = check(change)
		}
		if cause != nil {
			w.refusals[change.Name()] = cause
		} else {
			kept = append(kept, change)
		}
	}
	return kept
}

func (w *writing) check(change record.Write) error {
	name := change.Name()
	if !w.scope.Writable(name) {
		return backend.ErrOutsideDomains
	}
	if !w.filter.admits(name) {
		return errFiltered
	}
	held := w.present.entry(name)
	if (w.plain && !held.Unmarked.SameValues(change.Before.All())) || (!w.plain && !record.SameContent(held, change.Before)) {
		return backend.ErrChanged
	}
	if old, found := w.ignored[name]; found && old.paused() && old.is(held, change.After) {
		return old.cause
	}
	if w.plain {
		return nil // The ledger has checked the rest.
	}
	mark, err := w.present.markName(change)
	if err == nil && mark != "" && !w.filter.admits(mark) {
		return fmt.Errorf("%w: its domain filter leaves out %s", errNoMarks, mark)
	}
	if err == nil && len(change.After.Records) > 0 {
		err = cmp.Or(rdata.CheckUnmarked(change), rdata.CheckAlias(change.After.Records, change.After.Unmarked))
	}
	return err
}

// cleanUp removes what an attempt left behind: the probe, and the marks that were widened for records
// which the provider refused. Such a mark would cover whatever somebody puts there by hand.
func (w *writing) cleanUp(ctx context.Context, changes []record.Write) error {
	if err := w.takeBack(ctx, w.unlisted...); err != nil {
		return err
	}
	leftovers := edits{Delete: w.present.spentProbes}
	for _, change := range changes {
		if cause := w.refusals[change.Name()]; w.plain || (!batcher.IsRejection(cause) && !errors.Is(cause, batcher.ErrPostponed)) {
			continue
		}
		entry := w.present.entry(change.Name())
		if len(entry.Records) == 0 {
			entry.Mark = change.Before.Mark
		}
		if narrowed, err := w.present.mark(entry); err == nil {
			leftovers.add(narrowed)
		}
	}
	return unlessRejection(w.write(ctx, leftovers))
}

func unlessRejection(err error) error {
	if batcher.IsRejection(err) {
		return nil
	}
	return err
}

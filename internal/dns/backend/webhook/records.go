package webhook

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/record"
)

// adjust asks how the provider would store the new records. It refuses a name whose values would not survive.
func (w *writing) adjust(ctx context.Context, batch []record.Write) (map[key]endpoint, error) {
	var wanted []endpoint
	for _, change := range batch {
		wanted = append(wanted, w.present.replacements(change, usual)...)
	}
	adjusted, err := w.adjusted(ctx, wanted)
	if err == nil {
		w.keep(batch, func(change record.Write) error { return survives(change, adjusted) })
	}
	return adjusted, err
}

func (w *writing) adjusted(ctx context.Context, wanted []endpoint) (map[key]endpoint, error) {
	adjusted := make(map[key]endpoint, len(wanted))
	if len(wanted) == 0 {
		return adjusted, nil
	}
	listed, err := w.client.adjust(ctx, wanted)
	for _, found := range listed {
		adjusted[found.key()] = found
	}
	return adjusted, err
}

func survives(change record.Write, adjusted map[key]endpoint) error {
	for _, set := range change.After.Records {
		if values := adjusted[key{change.Name(), set.Type}].values(); !slices.Equal(values, set.Values) {
			return fmt.Errorf(
				"the provider cannot store %s, and would keep %q of it; give the name only what the provider supports", record.Sets{set}, values)
		}
	}
	return nil
}

// edits returns what is left to do for a change's records.
func (w *writing) edits(change record.Write, adjusted map[key]endpoint) edits {
	name := change.Name()
	if !w.plain {
		return w.present.records(change, w.present.entry(name).Records, adjusted)
	}
	own := slices.Clone(change.Replaced())
	for _, set := range change.After.Records {
		if !own.Has(set.Type) {
			own = own.With(set)
		}
	}
	for i := range own { // An earlier try may have changed them.
		own[i].Values = w.present.endpoints[key{name, own[i].Type}].values()
	}
	return w.present.records(change, own, adjusted)
}

func (w *writing) writeRecords(ctx context.Context, batch []record.Write, adjusted map[key]endpoint) error {
	var all edits
	for _, change := range batch {
		all.add(w.edits(change, adjusted))
	}
	failure := w.write(ctx, all)
	if batcher.IsRejection(failure) && len(batch) == 1 {
		failure = w.respell(ctx, batch[0], failure)
	}
	if failure != nil {
		return failure
	}
	for _, change := range batch {
		if w.present.garbles(change) {
			if err := unlessRejection(w.respell(ctx, change, nil)); err != nil {
				return err
			}
		}
	}
	w.keep(batch, func(change record.Write) error {
		if w.present.holds(change) {
			return nil
		}
		if w.plain && change.Before.Mark.IsZero() { // The provider's own filter may hide the name, and each try would add a copy.
			hidden := slices.DeleteFunc(w.edits(change, adjusted).Create, func(created endpoint) bool { return !created.Type.Points() })
			w.unlisted = append(w.unlisted, hidden...)
		}
		return w.ignore(change, fmt.Errorf(
			"the provider accepted the write, and then listed %s; see its log, its domain filter and the kinds of record that it supports",
			cmp.Or(w.present.entry(change.Name()).All().String(), "nothing")))
	})
	return nil
}

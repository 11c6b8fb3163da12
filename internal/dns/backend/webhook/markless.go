package webhook

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile"
)

const (
	probeLabel = "probe."
	probeText  = "portico"
)

// probe follows a write of marks. If the provider then lists no TXT record at all, it writes a minimal one,
// which shows whether the provider refuses only these marks or every TXT record.
func (w *writing) probe(ctx context.Context, batch []record.Write) error {
	batch = w.keep(batch, nil)
	if w.present.hasText || len(batch) == 0 {
		return nil
	}
	mark, err := w.present.markName(batch[0])
	if err != nil || mark == "" {
		return err
	}
	if w.emptied { // It has stored marks before.
		return w.confirmEmpty(ctx)
	}
	err = w.writeProbe(ctx, mark)
	w.unmarked = !w.present.hasText
	return err
}

// writeProbe writes a minimal TXT record beside a mark's name.
func (w *writing) writeProbe(ctx context.Context, mark string) error {
	probe := newEndpoint(probeLabel+dnsname.Parent(mark), record.Set{Type: record.TXT, Values: []string{probeText}, TTL: txtmark.TTL})
	return unlessRejection(w.write(ctx, edits{Create: []endpoint{probe}}))
}

func (c *contents) removeProbes() edits {
	var made edits
	for at, stored := range c.endpoints {
		if at.kind == record.TXT && strings.HasPrefix(at.name, probeLabel+"_portico.") && slices.Equal(stored.values(), []string{probeText}) {
			made.Delete = append(made.Delete, stored)
		}
	}
	return made
}

func onlyNew(change record.Write) error {
	if change.Action() != reconcile.Create {
		return errors.New("the provider stores no TXT records, so nothing can show that these records are Portico's; change them by hand")
	}
	return nil
}

// markAfterwards tries the marks of new names once more. Only a provider that has just taken their records
// and still takes no mark is markless; one that was merely failing gets its marks now.
func (w *writing) markAfterwards(ctx context.Context, made []record.Write) error {
	if len(made) == 0 {
		return nil
	}
	if err := unlessRejection(w.writeMarks(ctx, made, (*contents).finishMark)); err != nil {
		return err
	}
	w.markless = !w.present.hasText
	if !w.markless {
		w.keepMarked(made, (*contents).finishMark)
	}
	return nil
}

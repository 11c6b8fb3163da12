package webhook

import (
	"cmp"
	"context"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// emptiedRepair has the caller apply, and so confirm the list, before it reports the names as gone.
const emptiedRepair = "the provider has stopped listing any record, and must show that it is empty and not failing"

// confirmEmpty tells a provider that has lost its records from one that answers an outage with an empty list: only the first
// lists what it is given. Writing to the second would copy records, or replace those of others that it does not show.
func (w *writing) confirmEmpty(ctx context.Context) error {
	domains := w.filter.narrow(w.scope.Domains)
	mark, err := txtmark.Name("", domains[max(0, slices.IndexFunc(domains, w.filter.admits))], "")
	if err != nil {
		return fault.New(fault.InvalidSpec, "a domain cannot be used: %w", err)
	}
	if err := w.writeProbe(ctx, mark); err != nil || !w.emptied {
		return err
	}
	return w.stoppedListing()
}

// confirmLost is confirmEmpty for a provider without marks. There the ledger shows that an empty list lacks a name: one that passes missed.
// To believe an outage would also make the ledger forget records that are still there.
func (w *writing) confirmLost(ctx context.Context, changes []record.Write, missed func(record.Write) bool) error {
	if !w.plain || len(w.present.endpoints) > 0 {
		return nil
	}
	first := slices.IndexFunc(changes, func(change record.Write) bool { return missed(change) && w.filter.admits(change.Name()) })
	if first < 0 {
		return nil
	}
	probe := probeBelow(changes[first].Name(), record.A, hostProbeValue)
	if err := unlessRejection(w.createProbe(ctx, probe)); err != nil || len(w.present.endpoints) > 0 {
		return err
	}
	return cmp.Or(w.takeBack(ctx, probe), w.stoppedListing())
}

func wasWritten(change record.Write) bool { return !change.Before.Mark.IsZero() }

func keepsRecords(change record.Write) bool {
	return len(change.Before.Records) > 0 && len(change.After.Records) > 0
}

func (w *writing) stoppedListing() error {
	return fault.New(fault.BadReply, "%s has stopped listing any record, even one that was just written; see the provider's log", w.client.api.Host())
}

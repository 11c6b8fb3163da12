package webhook

import (
	"context"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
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
	return fault.New(fault.BadReply, "%s has stopped listing any record, even one that was just written; see the provider's log", w.client.api.Host())
}

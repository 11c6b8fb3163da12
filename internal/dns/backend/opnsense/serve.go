package opnsense

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	opnsenseapi "github.com/portico-k8s/portico/internal/remote/opnsense"
)

const pollInterval = 500 * time.Millisecond

var errDown = errors.New("the service did not come back")

// serve restarts the service with what is saved, and sees that it is served. If it returns
// with the pending row in place, the next Read asks for a repair.
//
// No restart begins after ctx has ended. One that has begun is watched for a grace period.
func (h *hostOverrides) serve(ctx context.Context, saved table, isRepair bool) error {
	extended, cancel := remote.WithGrace(ctx, opnsenseapi.ReconfigureGrace)
	defer cancel()
	if err := h.client.Reconfigure(ctx, h.module(), remote.MaySave); err != nil {
		return err
	}
	served, err := h.awaitStart(extended)
	if errors.Is(err, errDown) {
		// The network has no DNS, so this is finished even after ctx has ended. Each call has its own timeout.
		return h.rollBack(context.WithoutCancel(ctx))
	}
	if err != nil {
		return err
	}
	unserved := served.lacks(saved)
	for _, e := range h.unconfirmed {
		h.quarantine.remove(e)
		if len(e.done) > 0 && served.stillServes(e.change, saved) {
			unserved = append(unserved, e.change.Name())
		}
	}
	repairable := h.unrepairable.Repairable(slices.Compact(slices.Sorted(slices.Values(unserved))))
	if len(repairable) > 0 && !isRepair {
		return fault.New(fault.NotServed,
			"%s does not serve what is saved for %s; it will be reconfigured once more", h.module(), listed(repairable))
	}
	h.unrepairable = unserved
	if err := h.clearPending(extended); err != nil || len(repairable) == 0 {
		return err
	}
	return fault.New(fault.NotServed,
		"%s does not serve what is saved for %s, even after a repair: look for a DHCP lease or a custom configuration file with that name",
		h.module(), listed(repairable))
}

// awaitStart polls the service after a reconfigure. The error is errDown only if the firewall says that it is not running.
func (h *hostOverrides) awaitStart(ctx context.Context) (servedData, error) {
	deadline := time.Now().Add(h.startTimeout)
	for {
		served, err := h.probe(ctx)
		if err == nil || time.Now().After(deadline) {
			return served, err
		}
		if !background.Sleep(ctx, pollInterval) {
			return nil, err
		}
	}
}

func (h *hostOverrides) probe(ctx context.Context) (servedData, error) {
	switch status, err := h.client.Status(ctx, h.module()); {
	case err != nil:
		return nil, err
	case status == opnsenseapi.Disabled:
		return nil, switchedOff(h.module())
	case status != opnsenseapi.Running:
		return nil, errDown
	}
	// unbound has a process id before it loads the data that may end it.
	return h.daemon.served(ctx)
}

// rollBack undoes the edits that the service did not start with. It always returns an error.
func (h *hostOverrides) rollBack(ctx context.Context) error {
	edits := slices.DeleteFunc(slices.Clone(h.unconfirmed), func(e *edit) bool { return len(e.done) == 0 })
	var names []string
	for _, e := range edits {
		names = append(names, e.change.Name())
	}
	report := fault.New(fault.NotServed,
		"%s did not come back after a reconfigure: look in its log on the firewall, and start it there", h.module())
	if len(edits) > 0 {
		err := h.undo(ctx, edits...)
		if err == nil {
			err = h.client.Reconfigure(ctx, h.module(), remote.NoSave) // DNS is down, so this does not wait for the save interval.
		}
		if err == nil {
			_, err = h.awaitStart(ctx)
		}
		if errors.Is(err, errDown) {
			report = fault.New(fault.NotServed,
				"%s did not come back after the change to %s, nor once that was undone: look in its log on the firewall, and start it there",
				h.module(), listed(names))
		} else {
			h.quarantine.add(edits)
			if err != nil {
				return fault.New(fault.NotServed,
					"%s did not come back after the change to %s, and going back is unfinished: %w", h.module(), listed(names), err)
			}
			report = fault.New(fault.NotServed,
				"%s did not come back after the change to %s. That was undone, and it runs again; its log on the firewall has the cause",
				h.module(), listed(names))
		}
	}
	// The service has been given all that is saved, so one more reconfigure would only be the start of a loop.
	return errors.Join(report, h.clearPending(ctx))
}

// servedData holds the running daemon's records by name, each value cut to its first word. It is nil if unknown.
type servedData map[string]record.Sets

// has reports whether a single record is served, as far as its first word tells.
func (s servedData) has(name string, single record.Set) bool {
	if dnsname.IsWildcard(name) && single.Type.IsAddress() {
		name = dnsname.Parent(name)
	}
	return holds(s[name], shortened(single))
}

// lacks returns the marked names with a record that is saved and not served.
func (s servedData) lacks(t table) []string {
	if s == nil {
		return nil
	}
	var names []string
	for name := range t.rows {
		if slices.ContainsFunc(singles(t.saved(name).Records), func(single record.Set) bool { return !s.has(name, single) }) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// stillServes reports whether an address that the change took away is still served.
func (s servedData) stillServes(change record.Write, saved table) bool {
	remaining := saved.recordsAt(change.Name())
	return slices.ContainsFunc(singles(change.Replaced()), func(single record.Set) bool {
		return single.Type.IsAddress() && s.has(change.Name(), single) && !holds(remaining, single)
	})
}

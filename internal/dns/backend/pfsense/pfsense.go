// Package pfsense stores names as host overrides of pfSense's DNS Resolver or DNS Forwarder.
// Go decides which rows change; the PHP program in php/ compares, saves and serves them.
package pfsense

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	pfsenseapi "github.com/portico-k8s/portico/internal/remote/pfsense"
)

// Service is one of the firewall's two DNS services, spelled as in a DNSTarget.
type Service string

// The values of Service.
const (
	Resolver  Service = "Resolver"  // unbound
	Forwarder Service = "Forwarder" // dnsmasq
)

type hostOverrides struct {
	client  *pfsenseapi.Client
	service Service
	// table is what the last run found.
	table table
	// beyondRepair are the names that stayed unserved after an Apply in which every step worked.
	beyondRepair []string
	repairAsked  bool
}

// New returns the backend for one service of a firewall.
func New(client *pfsenseapi.Client, service Service) backend.Backend {
	return &hostOverrides{client: client, service: service}
}

func (h *hostOverrides) Traits() backend.Traits {
	return backend.Traits{
		Capabilities:  record.Capabilities{Types: []record.Type{record.A, record.AAAA}},
		WriteInterval: h.client.SaveInterval(),
	}
}

func (h *hostOverrides) Read(ctx context.Context) (backend.Snapshot, error) {
	state, err := h.run(ctx, request{Service: h.service})
	if err != nil {
		return backend.Snapshot{}, err
	}
	snapshot := backend.Snapshot{Entries: h.table.entries()}
	// A name that has been served since may be worth repairing again.
	h.beyondRepair = without(h.beyondRepair, without(h.beyondRepair, state.Unserved))
	if mendable := without(state.Unserved, h.beyondRepair); len(mendable) > 0 {
		snapshot.Repair, snapshot.Unserved = h.describeUnserved(mendable), mendable
	} else if state.Unfinished {
		snapshot.Repair = fmt.Sprintf("the last change was saved but did not reach the DNS %s", h.service)
	}
	h.repairAsked = snapshot.Repair != ""
	return snapshot, nil
}

func (h *hostOverrides) Apply(ctx context.Context, changes []record.Change) (backend.Refusals, error) {
	refusals := backend.Refusals{}
	var edits []edit
	for _, change := range changes {
		if planned, err := h.table.plan(change, h.service); err != nil {
			refusals[change.Name()] = err
		} else if !planned.isEmpty() {
			edits = append(edits, planned)
		}
	}
	if len(edits) == 0 && len(changes) > 0 && !h.repairAsked {
		return refusals, nil
	}
	state, err := h.run(ctx, request{Service: h.service, Apply: true, Edits: edits})
	if err != nil {
		return nil, err
	}
	for _, name := range state.Changed {
		refusals[name] = backend.ErrChanged
	}
	for _, refused := range state.Refused {
		refusals[refused.Name] = errors.New(refused.Reason)
	}
	unserved := without(state.Unserved, h.beyondRepair)
	h.beyondRepair, h.repairAsked = state.Unserved, false
	if len(unserved) > 0 {
		return nil, fault.New(fault.NotServed, "%s, even after an update: check its custom options, or restart it", h.describeUnserved(unserved))
	}
	return refusals, nil
}

func (h *hostOverrides) run(ctx context.Context, input request) (*response, error) {
	access := remote.NoSave
	if len(input.Edits) > 0 {
		access = remote.MaySave
	}
	state, err := program.Run(ctx, h.client, access, input)
	if err != nil {
		return nil, err
	}
	if state.Rows == nil { // An empty list decodes as empty, not as nil.
		return nil, fault.New(fault.BadReply, "the firewall's reply lacks the list of host overrides")
	}
	h.table = newTable(state)
	return state, nil
}

func (h *hostOverrides) describeUnserved(names []string) string {
	return fmt.Sprintf("the DNS %s does not serve what is saved for %s", h.service, reconcile.Abbreviate(names, 3))
}

func without(names, dropped []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(dropped, name) })
}

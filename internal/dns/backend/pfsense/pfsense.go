// Package pfsense stores names as host overrides of pfSense's DNS Resolver or DNS Forwarder.
// Go decides which rows change; the PHP program in php/ compares, saves and serves them.
package pfsense

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/overrides"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	pfsenseapi "github.com/portico-k8s/portico/internal/remote/pfsense"
)

var capabilities = record.Capabilities{Types: []record.Type{record.A, record.AAAA}}

// Variants are the firewall's two DNS services, unbound and dnsmasq.
var Variants = []backend.Variant{
	{Name: "pfSense Resolver", Page: "pfsense.md", Marks: "The row's description", Capabilities: capabilities},
	{Name: "pfSense Forwarder", Page: "pfsense.md", Marks: "The row's description", Capabilities: capabilities},
}

// Config says how to reach one DNS service of a firewall.
type Config struct {
	Endpoint remote.Endpoint
	Service  v1alpha1.RouterService
}

// Open implements backend.Config.
func (c Config) Open(env backend.Env, _ backend.Scope) (backend.Backend, error) {
	client, err := pfsenseapi.NewClient(c.Endpoint, env.Limiters)
	if err != nil {
		return nil, err
	}
	return &hostOverrides{client: client, service: c.Service}, nil
}

type hostOverrides struct {
	client  *pfsenseapi.Client
	service v1alpha1.RouterService
	// table is what the last run found.
	table        table
	unrepairable overrides.Unrepairable
	repairAsked  bool
}

func (h *hostOverrides) Traits() backend.Traits {
	return backend.Traits{Capabilities: capabilities, WriteInterval: h.client.SaveInterval()}
}

func (h *hostOverrides) Read(ctx context.Context) (backend.Snapshot, error) {
	state, err := h.run(ctx, request{Service: h.service})
	if err != nil {
		return backend.Snapshot{}, err
	}
	snapshot := backend.Snapshot{Entries: overrides.Entries(h.table.entry, maps.Keys(h.table.rows), maps.Keys(h.table.reserved))}
	h.unrepairable.Retain(state.Unserved)
	snapshot.Waiting, snapshot.Unrepaired = state.Waiting, h.unrepairable.Describe("the DNS "+string(h.service))
	if repairable := h.unrepairable.Repairable(state.Unserved); len(repairable) > 0 {
		snapshot.Repair, snapshot.Unserved = h.describeUnserved(repairable), repairable
	} else if state.Unfinished {
		snapshot.Repair = fmt.Sprintf("the last change was saved but did not reach the DNS %s", h.service)
	}
	h.repairAsked = snapshot.Repair != ""
	return snapshot, nil
}

func (h *hostOverrides) Apply(ctx context.Context, changes []record.Write) (backend.Refusals, error) {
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
	unserved := h.unrepairable.Repairable(state.Unserved)
	h.unrepairable, h.repairAsked = state.Unserved, false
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
	state, err := hostsProgram.Run(ctx, h.client, access, input)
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

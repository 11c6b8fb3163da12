// Package opnsense stores names as host overrides of OPNsense's Unbound or Dnsmasq.
package opnsense

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/overrides"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	opnsenseapi "github.com/portico-k8s/portico/internal/remote/opnsense"
)

// currentForm has those fields of a current release's rows on which capabilities depend.
var currentForm = opnsenseapi.Form{"rr": {"A", "AAAA", "MX", "TXT"}, "ttl": nil, "local": nil}

// Variants are the firewall's two DNS services.
var Variants = []backend.Variant{
	{Name: "OPNsense Unbound", Page: "opnsense.md", Marks: "The row's description", Capabilities: unbound{}.capabilities(currentForm, "")},
	{Name: "OPNsense Dnsmasq", Page: "opnsense.md", Marks: "The row's description", Capabilities: dnsmasq{}.capabilities(currentForm, "")},
}

// defaultStartTimeout is how long a service may take to come back, after the firewall itself has waited for it.
const defaultStartTimeout = 15 * time.Second

// daemon is what differs between Unbound and Dnsmasq.
type daemon interface {
	table() opnsenseapi.Table
	capabilities(form opnsenseapi.Form, release string) record.Capabilities
	// parse reads a row without the aliases that other tables hold.
	parse(fields opnsenseapi.Fields) row
	// format returns the fields of a row that Portico sets. The others are never sent, and so survive. before is nil for a new row.
	format(r row, before *row, form opnsenseapi.Form) opnsenseapi.Fields
	// pendingRow returns a row that yields no record.
	pendingRow() opnsenseapi.Fields
	// check says why the daemon cannot hold an entry, beyond what its capabilities tell.
	check(entry record.Entry) error

	rows(ctx context.Context) ([]row, error)
	// served returns nil if the API does not show it, and fails while the daemon is still loading.
	served(ctx context.Context) (servedData, error)
	// readOthers adds what the running daemon answers besides its rows.
	readOthers(ctx context.Context, v *view) error
	// wildcardRules returns the checks of how wildcards affect other names.
	wildcardRules(ctx context.Context, v *view) (wildcardRules, error)
}

type hostOverrides struct {
	client       *opnsenseapi.Client
	daemon       daemon
	startTimeout time.Duration
	can          record.Capabilities

	// unconfirmed are the edits that are saved, and that the service has not yet been seen to start with.
	unconfirmed  []*edit
	quarantine   quarantine
	rejected     rejections
	unrepairable overrides.Unrepairable
	unapplied    unappliedEdits
}

// Config says how to reach one DNS service of a firewall.
type Config struct {
	Endpoint remote.Endpoint
	Service  v1alpha1.RouterService
}

// Open implements backend.Config.
func (c Config) Open(env backend.Env, _ backend.Scope) (backend.Backend, error) {
	client, err := opnsenseapi.NewClient(c.Endpoint, env.Limiters)
	if err != nil {
		return nil, err
	}
	h := &hostOverrides{client: client, daemon: unbound{client}, startTimeout: defaultStartTimeout, quarantine: quarantine{}, rejected: rejections{}}
	if c.Service == v1alpha1.RouterServiceForwarder {
		h.daemon = dnsmasq{client}
	}
	h.can = h.daemon.capabilities(nil, "")
	return h, nil
}

func (h *hostOverrides) module() opnsenseapi.Module { return h.daemon.table().Module }

func (h *hostOverrides) Traits() backend.Traits {
	return backend.Traits{Capabilities: h.can, WriteInterval: h.client.SaveInterval()}
}

func (h *hostOverrides) Read(ctx context.Context) (backend.Snapshot, error) {
	unlock, err := h.client.Lock(ctx, h.module())
	if err != nil {
		return backend.Snapshot{}, err
	}
	defer unlock()
	v, err := h.read(ctx)
	if err != nil {
		return backend.Snapshot{}, err
	}
	if v.pending && v.served != nil {
		// What is served may be left over from the unfinished batch, and must not reserve a name until the
		// next periodic read. Apply still keeps off these names.
		v.others = nil
	}
	repair, unserved := h.repair(v)
	entries := overrides.Entries(v.entry, maps.Keys(v.byName()), maps.Keys(v.others))
	snapshot := backend.Snapshot{Entries: entries, Repair: repair, Unserved: unserved, Unrepaired: h.unrepairable.Describe(string(h.module()))}
	if _, isUnbound := h.daemon.(unbound); isUnbound && v.systemDomain != "" {
		snapshot.Cuts = record.Cuts{"*." + v.systemDomain: inSystemDomain(v.systemDomain).Error()}
	}
	if edit := h.pendingEdit(ctx, v.table, v.served); edit != nil {
		rules, err := h.daemon.wildcardRules(ctx, v)
		if err != nil {
			return backend.Snapshot{}, err
		}
		snapshot.Waiting = edit.Error()
		if cause := rules.checkStartup(v.byName()); cause != nil { // Nobody must be told to apply that.
			snapshot.Waiting = h.unsafe(cause).Error()
		}
	}
	return snapshot, nil
}

// read reads the service's state, its rows and what it serves.
func (h *hostOverrides) read(ctx context.Context) (*view, error) {
	status, err := h.client.Status(ctx, h.module())
	if err != nil {
		return nil, err
	}
	if status == opnsenseapi.Disabled {
		return nil, switchedOff(h.module())
	}
	form, err := h.client.Form(ctx, h.daemon.table())
	if err != nil {
		return nil, err
	}
	rows, err := h.daemon.rows(ctx)
	if err != nil {
		return nil, err
	}
	v := &view{table: newTable(rows), form: form, running: status == opnsenseapi.Running}
	switch {
	case v.running:
		if err := h.daemon.readOthers(ctx, v); err != nil {
			return nil, err
		}
	case !v.pending: // Portico did not stop it, so it does not start it.
		return nil, h.stopped(ctx, v)
	}
	if !v.pending {
		h.unconfirmed = nil
	}
	h.can = h.daemon.capabilities(form, v.release)
	return v, nil
}

func switchedOff(module opnsenseapi.Module) error {
	return fault.New(fault.ServiceDisabled,
		"%s is switched off on the firewall, or serves no DNS: enable it there, or name the other service in the DNSTarget", module)
}

func (h *hostOverrides) stopped(ctx context.Context, v *view) error {
	rules, err := h.daemon.wildcardRules(ctx, v)
	if err != nil {
		return err
	}
	if cause := rules.checkStartup(v.byName()); cause != nil {
		return fault.New(fault.NotServed, "%s is not running: %w", h.module(), cause)
	}
	return fault.New(fault.NotServed, "%s is enabled but not running: look in its log on the firewall, and start it there", h.module())
}

// repair says why the service needs a reconfigure even without changes, or returns "".
func (h *hostOverrides) repair(v *view) (why string, names []string) {
	if v.pending {
		return fmt.Sprintf("a change was saved, but %s was not seen to restart with it", h.module()), nil
	}
	unserved := v.served.lacks(v.table)
	h.unrepairable.Retain(unserved)
	if repairable := h.unrepairable.Repairable(unserved); len(repairable) > 0 {
		return fmt.Sprintf("%s does not serve what is saved for %s", h.module(), listed(repairable)), repairable
	}
	return "", nil
}

func listed(names []string) string { return reconcile.Abbreviate(names, 3) }

// Package opnsense stores names as host overrides of OPNsense's Unbound or Dnsmasq.
package opnsense

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	opnsenseapi "github.com/portico-k8s/portico/internal/remote/opnsense"
)

// Service is one of the firewall's two DNS services, spelled as in a DNSTarget.
type Service string

// The values of Service.
const (
	Resolver  Service = "Resolver"  // Unbound
	Forwarder Service = "Forwarder" // Dnsmasq
)

// defaultStartTimeout is how long a service may take to come back, after the firewall itself has waited for it.
const defaultStartTimeout = 15 * time.Second

// daemon is what differs between Unbound and Dnsmasq.
type daemon interface {
	table() opnsenseapi.Table
	capabilities(form opnsenseapi.Form) record.Capabilities
	// parse reads a row without the aliases that other tables hold.
	parse(fields opnsenseapi.Fields) row
	// format returns the fields of a row that Portico sets. The others are never sent, and so survive.
	format(r row, isNew bool, form opnsenseapi.Form) opnsenseapi.Fields
	// pendingRow returns a row that yields no record.
	pendingRow() opnsenseapi.Fields
	// check says why the daemon cannot hold an entry, whatever else it holds.
	check(entry record.Entry) error

	rows(ctx context.Context) ([]row, error)
	// served returns nil if the API does not show it, and fails while the daemon is still loading.
	served(ctx context.Context) (servedData, error)
	// survey adds what the running daemon answers besides its rows.
	survey(ctx context.Context, v *view) error
	// guard returns the judge of how names bear on each other.
	guard(ctx context.Context, v *view) (guard, error)
}

type hostOverrides struct {
	client       *opnsenseapi.Client
	daemon       daemon
	startTimeout time.Duration
	can          record.Capabilities

	// unconfirmed are the edits that are saved, and that the service has not yet been seen to start with.
	unconfirmed []*edit
	suspects    suspects
	// beyondRepair are the names that stayed unserved after a repair.
	beyondRepair []string
}

// New returns the backend for one service of a firewall.
func New(client *opnsenseapi.Client, service Service) backend.Backend {
	h := &hostOverrides{client: client, daemon: unbound{client}, startTimeout: defaultStartTimeout, suspects: suspects{}}
	if service == Forwarder {
		h.daemon = dnsmasq{client}
	}
	h.can = h.daemon.capabilities(nil)
	return h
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
	v, err := h.look(ctx)
	if err != nil {
		return backend.Snapshot{}, err
	}
	if v.pending && v.served != nil {
		// What is served may be left over from the unfinished batch, and must not reserve a name until the
		// next periodic read. Apply still keeps off these names.
		v.others = nil
	}
	repair, unserved := h.repair(v)
	return backend.Snapshot{Entries: v.entries(), Repair: repair, Unserved: unserved}, nil
}

// look reads everything afresh.
func (h *hostOverrides) look(ctx context.Context) (*view, error) {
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
		if err := h.daemon.survey(ctx, v); err != nil {
			return nil, err
		}
	case !v.pending: // Portico did not stop it, so it does not start it.
		return nil, h.stopped(ctx, v)
	}
	if !v.pending {
		h.unconfirmed = nil
	}
	h.can = h.daemon.capabilities(form)
	return v, nil
}

func switchedOff(module opnsenseapi.Module) error {
	return fault.New(fault.ServiceDisabled, "%s is switched off on the firewall, or serves no DNS: enable it there, or name the other service in the DNSTarget", module)
}

func (h *hostOverrides) stopped(ctx context.Context, v *view) error {
	judge, err := h.daemon.guard(ctx, v)
	if err != nil {
		return err
	}
	if cause := judge.fatal(v.byName()); cause != nil {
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
	// A name that has been served since may be worth repairing again.
	h.beyondRepair = slices.DeleteFunc(h.beyondRepair, func(name string) bool { return !slices.Contains(unserved, name) })
	if mendable := h.mendable(unserved); len(mendable) > 0 {
		return fmt.Sprintf("%s does not serve what is saved for %s", h.module(), listed(mendable)), mendable
	}
	return "", nil
}

func (h *hostOverrides) mendable(unserved []string) []string {
	return slices.DeleteFunc(slices.Clone(unserved), func(name string) bool { return slices.Contains(h.beyondRepair, name) })
}

func listed(names []string) string { return reconcile.Abbreviate(names, 3) }

package opnsense

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// unappliedEdits finds the edits to host overrides that an administrator has saved and not applied. OPNsense has no flag for
// them, but Unbound shows what it serves. Marked rows are left out: a difference there is Portico's own unfinished change.
type unappliedEdits struct {
	// given holds what the unmarked rows gave at earlier reads. Nothing else tells a deleted row's record from a DHCP name.
	given map[string]record.Sets
	// noticed holds when each difference was first seen.
	noticed map[difference]time.Time
}

// difference is a record that is saved and not served, or served and no longer saved.
type difference struct{ name, record string }

// compare updates what is noticed.
func (u *unappliedEdits) compare(t table, served servedData) {
	given, noticed := map[string]record.Sets{}, map[difference]time.Time{}
	notice := func(name, what string) {
		found := difference{name, what}
		if noticed[found] = u.noticed[found]; noticed[found].IsZero() {
			noticed[found] = time.Now()
		}
	}
	followers := t.aliasesOfMarked()
	for name, entry := range t.byName() {
		if dnsname.CheckCanonical(name) != nil { // unbound would list it in another spelling.
			continue
		}
		if followers[name] { // Its values change with Portico's row.
			if given[name] = served[strings.TrimPrefix(name, "*.")]; len(given[name])+len(served[name]) == 0 {
				notice(name, "alias")
			}
			continue
		}
		given[name] = t.byOthers(name)
		for _, single := range singles(given[name]) {
			if !served.has(name, single) || served.hasOtherTTL(name, entry, single) {
				notice(name, record.Sets{single}.String())
			}
		}
	}
	for name, sets := range u.given {
		for _, single := range singles(sets) {
			if !followers[name] && !t.isMarked(name) && served.has(name, single) && !holds(t.recordsAt(name), shortened(single)) {
				given[name] = given[name].With(single)
				notice(name, "deleted "+record.Sets{single}.String())
			}
		}
	}
	u.given, u.noticed = given, noticed
}

func (t table) isMarked(name string) bool { return !t.saved(name).Mark.IsZero() }

// byOthers returns what the aliases and the rows without a mark give to a name.
func (t table) byOthers(name string) (sets record.Sets) {
	for _, r := range slices.Concat(t.rows[name], t.aliased[name]) {
		if _, err := t.markOf(r); !r.disabled && errors.Is(err, ownership.ErrNoMark) {
			sets = merged(sets, r.records)
		}
	}
	return sets
}

func (t table) aliasesOfMarked() map[string]bool {
	names := map[string]bool{}
	for name, aliases := range t.aliased {
		names[name] = slices.ContainsFunc(aliases, func(given row) bool { return !given.disabled && t.isMarked(given.name()) })
	}
	return names
}

// hasOtherTTL judges only a name's one address of a family, since the listing merges the TTLs of several.
func (s servedData) hasOtherTTL(name string, entry record.Entry, single record.Set) bool {
	live, _ := s[name].Get(single.Type)
	return entry.Mark.IsZero() && single.Type.IsAddress() && len(live.Values) == 1 && min(single.TTL, live.TTL) != 0 && live.TTL != single.TTL
}

// pendingEdit returns an error if a reconfigure would make someone's unapplied edit go live.
func (h *hostOverrides) pendingEdit(ctx context.Context, t table, served servedData) error {
	if served == nil {
		return nil
	}
	if h.unapplied.compare(t, served); len(h.unapplied.noticed) == 0 {
		return nil
	}
	// A difference that has outlasted a restart is no pending edit: a DHCP name may repeat a deleted row, for one.
	started, _ := h.client.UnboundStart(ctx) // While that is unknown, every difference counts.
	var names []string
	for found, at := range h.unapplied.noticed {
		if !started.After(at) {
			names = append(names, found.name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	return fault.New(fault.EditPending, "someone saved a change to the host override for %s on the firewall and has not applied it. "+
		"Portico's changes wait, since they would make it go live: press Apply under Services > Unbound DNS > Overrides, or take that change back",
		listed(slices.Compact(names)))
}

// editSince is pendingEdit after a batch, which leaves time to save an edit, and to apply it too.
func (h *hostOverrides) editSince(ctx context.Context, before *view, saved table) error {
	if h.pendingEdit(ctx, saved, before.served) == nil {
		return nil
	}
	served, err := h.daemon.served(ctx)
	if err != nil {
		return err
	}
	return h.pendingEdit(ctx, saved, served)
}

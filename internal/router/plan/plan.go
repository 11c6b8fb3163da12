// Package plan decides what to change in a firewall's HAProxy and BGP configuration. It does no I/O.
package plan

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/router/bgp"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
)

// Input is all that was read. A Planner keeps its objects and rows, so a change to one takes a new one.
type Input struct {
	Router *v1alpha1.Router
	// Selector and Peering are the Router's, compiled. Either may be nil.
	Selector *mirroring.Selector
	Peering  *bgp.Peering
	Objects  *haproxy.Objects
	// Stored has the items of each package that could be read and may be written.
	Stored map[item.Package][]item.Stored
	// KPC has the object of each item that kpc's store lists.
	KPC map[item.Key]object.Ref
	// Rejected holds the reasons for which the firewall turned down some objects' changes.
	Rejected map[object.Ref]string
	// Doubts, if set, reports whether the items that a holder no longer asks for need approval.
	Doubts func(holder object.Ref) bool
	// Local are the installations of all Routers in this cluster.
	Local []string
	// Teardown asks for the removal of all the Router's own items.
	Teardown bool
}

// Plan is what a Planner decided.
type Plan struct {
	v1alpha1.RemovalStatus

	Changes  []Write
	Problems []reconcile.Problem
	// Failures has the packages for which nothing could be decided.
	Failures map[item.Package]error
	// Own counts the stored items that carry the Router's mark.
	Own       int
	Primaries []v1alpha1.PrimaryFrontend
	// Installations are the others that use the Router's owner.
	Installations []ownership.Other
	// Review is when the next delay of a removal ends, or the zero time.
	Review time.Time
}

// Write is the change of one item, with the fields to store.
type Write struct {
	item.Key
	Action reconcile.Action
	Object object.Ref
	// Stage is Due for all but removals that wait.
	Stage reconcile.Stage
	// Before is nil for a new item.
	Before *item.Stored
	// Fields are those that change. An empty one is cleared.
	Fields item.Row
	// UsedAs is, for a backend, the type of a frontend that will use it.
	UsedAs string
}

// After returns the row of an item that is created or updated.
func (w Write) After() item.Row {
	row := item.Row{}
	if w.Before != nil {
		maps.Copy(row, w.Before.Row)
	}
	maps.Copy(row, w.Fields)
	return row
}

// OnlyMarks reports whether nothing but the ownership mark changes.
func (w Write) OnlyMarks() bool {
	return w.Action == reconcile.Update &&
		!slices.ContainsFunc(slices.Collect(maps.Keys(w.Fields)), func(field string) bool { return !item.IsBookkeeping(field) })
}

// Due returns the changes to one package that may be made now.
func (p *Plan) Due(in item.Package) []Write {
	return slices.DeleteFunc(slices.Clone(p.Changes), func(change Write) bool { return change.Kind.Package() != in || change.Stage != reconcile.Due })
}

// decision is one run of Decide.
type decision struct {
	*Planner
	Input
	*Plan

	firewall item.Firewall
	desired  item.Desired
	// rows are the items as they will be after the writes.
	rows map[item.Key]item.Row
	self ownership.Self
	// leaving are the items that nothing asks for or uses.
	leaving   map[item.Key]*item.Stored
	vacancies map[item.Key]*vacancy
}

// Decide plans from what was read. It may be repeated on the same input, with the same result.
// It leaves out the Ingresses that were found settled before, for as long as no change bears on them.
func (p *Planner) Decide(input Input, now time.Time) *Plan {
	d := p.decide(p.withoutSettled(input), now)
	d.noteSettled()
	return d.Plan
}

// Follows reports whether the last plan depends on a Service or an Ingress.
func (p *Planner) Follows(ref object.Ref) bool {
	settled := p.settled.byHolder[ownership.Holder(ref)]
	return p.followed[ref] || (settled != nil && settled.followed)
}

func (p *Planner) decide(input Input, now time.Time) *decision {
	d := &decision{Planner: p, Input: input, Plan: &Plan{Failures: map[item.Package]error{}}, firewall: input.classify()}
	d.noteWriters(now)
	d.desired = d.build(nil)
	d.findVacancies()
	d.draft(nil)
	if !input.Teardown {
		d.review(now)
		released := d.released()
		if len(released) > 0 {
			d.desired = d.build(released)
			d.draft(released)
		}
		d.reportWaits(released)
	}
	d.remove()
	d.settleWriters(now)
	d.findPrimaries()
	d.Problems, d.followed = d.desired.Problems, map[object.Ref]bool{}
	maps.Copy(d.followed, d.desired.Followed)
	for _, other := range d.Installations {
		d.Problems = append(d.Problems, reconcile.Problem{Reason: ownership.SharedOwner, Message: other.Message(d.self.Owner)})
	}
	slices.SortStableFunc(d.Problems, func(a, b reconcile.Problem) int {
		return cmp.Or(a.Object.Compare(b.Object), strings.Compare(a.Name, b.Name))
	})
	return d
}

// build returns what the objects ask for, if the holders have lost these items and hosts.
func (d *decision) build(released map[item.Key]bool) (desired item.Desired) {
	if d.Teardown {
		return desired
	}
	firewall := d.firewall
	firewall.Released = released
	if _, readable := d.Stored[item.HAProxy]; readable {
		haproxy.Build(haproxy.Input{
			Router: d.Router, Selector: d.Selector, Objects: d.Objects, Firewall: firewall, Rejected: d.Rejected, Parser: &d.parser,
		}, &desired)
	}
	if _, readable := d.Stored[item.FRR]; !readable {
		return desired
	}
	if err := d.Peering.Check(firewall); err != nil {
		d.Failures[item.FRR] = err
	} else {
		d.Peering.Build(d.Objects.Nodes, firewall, d.Rejected, &desired)
	}
	return desired
}

// draft works out the writes and the removals that follow from what is desired.
func (d *decision) draft(released map[item.Key]bool) {
	d.Changes, d.rows = nil, map[item.Key]item.Row{}
	for key, stored := range d.firewall.Items {
		d.rows[key] = stored.Row
	}
	d.keepHosts(released)
	d.write()
	d.leaving = d.unwanted()
}

func (d *decision) write() {
	marks := d.sign()
	for _, wanted := range d.desired.Items {
		change := Write{Key: wanted.Key, Action: reconcile.Create, Object: wanted.Object, Before: d.firewall.Items[wanted.Key]}
		var before item.Row
		if change.Before != nil {
			change.Action, before = reconcile.Update, change.Before.Row
		}
		mark := marks[wanted.Key]
		if d.writers.marks[wanted.Key].By == "" && mark.By != "" && mark.Twin == "" && before != nil &&
			len(changedFields(wanted, ownership.Mark{Owner: mark.Owner, Target: mark.Target}, before)) == 0 {
			continue // The installation alone is not worth a save.
		}
		if change.Fields = changedFields(wanted, mark, before); len(change.Fields) > 0 {
			d.rows[wanted.Key], d.Changes = change.After(), append(d.Changes, change)
		}
	}
	if slices.ContainsFunc(d.Changes, func(change Write) bool { return change.Kind == item.Backend }) {
		d.findUses()
	}
}

func changedFields(wanted item.Wanted, mark ownership.Mark, before item.Row) item.Row {
	fields := wanted.Marked(mark, before)
	maps.DeleteFunc(fields, func(field string, value item.Value) bool { return value.Equal(before[field]) })
	return fields
}

// findUses says of each changed backend what type of frontend will use it.
func (d *decision) findUses() {
	types := map[item.Key]string{}
	for key, row := range d.rows {
		for _, used := range haproxy.Uses(row) {
			if key.Kind == item.Frontend && used.Kind == item.Backend {
				types[used] = max(types[used], haproxy.TypeOf(key, d.rows))
			}
		}
	}
	for i := range d.Changes {
		d.Changes[i].UsedAs = types[d.Changes[i].Key]
	}
}

// findPrimaries lists the stored primaries that the spec names, or that have a mirrored Ingress.
func (d *decision) findPrimaries() {
	if d.Selector == nil {
		return
	}
	used := map[string]bool{}
	for _, name := range d.Router.Spec.HAProxy.Ingresses.Frontends {
		used[string(name)] = true
	}
	for _, stored := range d.firewall.Items {
		if stored.Holder.Kind == object.Ingress {
			used[haproxy.PrimaryOf(stored.Row)] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		stored := d.firewall.Items[item.Key{Kind: item.Frontend, Name: name}]
		if stored == nil {
			continue
		}
		primary := v1alpha1.PrimaryFrontend{Name: name, Type: stored.Row.Text("type"), Binds: stored.Binds}
		for _, bind := range stored.Binds {
			address, err := netip.ParseAddr(strings.Trim(bind[:max(0, strings.LastIndex(bind, ":"))], "[]"))
			if err == nil && address.IsGlobalUnicast() && !slices.Contains(primary.Addresses, address.String()) {
				primary.Addresses = append(primary.Addresses, address.String())
			}
		}
		d.Primaries = append(d.Primaries, primary)
	}
}

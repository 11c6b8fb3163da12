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
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/router/bgp"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
)

// Input is all that was read.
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
	// Own are the stored items that carry the Router's mark.
	Own       []item.Key
	Primaries []v1alpha1.PrimaryFrontend
	// Followed are the only Services and Ingresses that the plan depends on.
	Followed map[object.Ref]bool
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
}

// Decide plans from what was read. It may be repeated on the same input, with the same result.
func (p *Planner) Decide(input Input, now time.Time) *Plan {
	d := &decision{
		Planner: p, Input: input, Plan: &Plan{Failures: map[item.Package]error{}}, firewall: input.classify(), rows: map[item.Key]item.Row{},
	}
	for _, stored := range d.firewall.Sorted {
		d.rows[stored.Key] = stored.Row
		if stored.Ownership == item.Own {
			d.Own = append(d.Own, stored.Key)
		}
	}
	if !input.Teardown {
		d.build()
	}
	d.write()
	d.remove(now)
	d.findPrimaries()
	d.Problems, d.Followed = d.desired.Problems, d.desired.Followed
	slices.SortStableFunc(d.Problems, func(a, b reconcile.Problem) int {
		return cmp.Or(a.Object.Compare(b.Object), strings.Compare(a.Name, b.Name))
	})
	return d.Plan
}

func (d *decision) build() {
	if _, readable := d.Stored[item.HAProxy]; readable {
		haproxy.Build(haproxy.Input{
			Router: d.Router, Selector: d.Selector, Objects: d.Objects, Firewall: d.firewall, Rejected: d.Rejected, Parser: &d.parser,
		}, &d.desired)
	}
	if _, readable := d.Stored[item.FRR]; !readable {
		return
	}
	if err := d.Peering.Check(d.firewall); err != nil {
		d.Failures[item.FRR] = err
	} else {
		d.Peering.Build(d.Objects.Nodes, d.firewall, d.Rejected, &d.desired)
	}
}

func (d *decision) write() {
	for _, wanted := range d.desired.Items {
		change := Write{Key: wanted.Key, Action: reconcile.Create, Object: wanted.Object, Before: d.firewall.Items[wanted.Key], Fields: item.Row{}}
		var before item.Row
		if change.Before != nil {
			change.Action, before = reconcile.Update, change.Before.Row
		}
		marked := wanted.Marked(string(d.Router.Spec.Owner), d.Router.Name, before)
		for _, field := range marked.Differences(before) {
			change.Fields[field] = marked[field]
		}
		if len(change.Fields) > 0 {
			d.rows[wanted.Key], d.Changes = change.After(), append(d.Changes, change)
		}
	}
	if slices.ContainsFunc(d.Changes, func(change Write) bool { return change.Kind == item.Backend }) {
		d.findUses()
	}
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

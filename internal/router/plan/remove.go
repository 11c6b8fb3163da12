package plan

import (
	"cmp"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/ownership/removal"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/router/item"
)

const defaultDeleteAfter = 30 * time.Second

// Planner remembers, from one decision to the next, which removals are proposed and on what evidence.
type Planner struct {
	gate     removal.Gate
	proposed map[item.Key]bool
	// standIns are the proposals that only keep an undecided key in the hold.
	standIns   map[item.Key]bool
	departures map[item.Key]*departure
	writers    writers
	// evidence says how each holder was seen to change, since the last decision on its items.
	evidence map[object.Ref]removal.Evidence
	parser   haproxy.Parser
	settled  settled
	// followed are the Services and Ingresses that the last decision depended on, besides the settled ones.
	followed map[object.Ref]bool
}

// New returns a planner that carries on the hold in a Router's status.
func New(firewall *v1alpha1.Router) *Planner {
	p := &Planner{
		proposed: map[item.Key]bool{}, standIns: map[item.Key]bool{}, departures: map[item.Key]*departure{},
		writers: newWriters(int(firewall.Status.Items)), evidence: map[object.Ref]removal.Evidence{}, settled: newSettled(),
	}
	p.gate.Resume(firewall.Status.RemovalStatus)
	return p
}

// Note says that an object changed, and how that became known.
func (p *Planner) Note(ref object.Ref, evidence removal.Evidence) {
	if ref.Kind == object.Ingress || ref.Kind == object.ConfigMap || ref.Kind == object.Node {
		p.evidence[ownership.Holder(ref)] = evidence
	}
}

// Forget drops what was noted, because the Router was edited and so may be the cause of what follows.
func (p *Planner) Forget() { clear(p.evidence) }

// manages reports whether the Router may remove the items of a kind of holder. Those of a section that the spec lacks stay.
func (d *decision) manages(kind object.Kind) bool {
	return d.isPlanned(packageOf(kind)) &&
		(kind == object.Node || (kind == object.Ingress && d.Selector != nil) || (kind == object.ConfigMap && d.Router.Spec.HAProxy.Declared != nil))
}

func packageOf(holder object.Kind) item.Package {
	if holder == object.Node {
		return item.FRR
	}
	return item.HAProxy
}

// isPlanned reports whether a package could be read and planned for.
func (d *decision) isPlanned(name item.Package) bool {
	_, readable := d.Stored[name]
	return readable && d.Failures[name] == nil
}

// isUnavailable reports whether the spec asks for a package that cannot be read now. Its proposed removals are kept meanwhile.
func (d *decision) isUnavailable(name item.Package) bool {
	spec := &d.Router.Spec
	return !d.isPlanned(name) && ((name == item.FRR && spec.BGP != nil) || (name == item.HAProxy && spec.HAProxy != nil))
}

// isUndecided reports whether nothing can be said of an item or a host now, so that what is known of it is kept.
func (d *decision) isUndecided(key item.Key) bool {
	if d.isUnavailable(key.Kind.Package()) {
		return true
	}
	if key.Kind != item.Host {
		stored := d.firewall.Items[key]
		return stored != nil && d.desired.Kept[stored.Holder]
	}
	return slices.ContainsFunc(d.firewall.Sorted, func(stored *item.Stored) bool {
		return d.desired.Kept[stored.Holder] && slices.Contains(stored.Row.Hosts(), key.Name)
	})
}

// mayRemove reports whether an item may go if no object asks for it.
func (d *decision) mayRemove(stored *item.Stored) bool {
	if stored.Ownership == item.Foreign || !d.manages(stored.Holder.Kind) || d.desired.Kept[stored.Holder] || d.mayBeTwins(stored.Key) {
		return false
	}
	if d.Teardown {
		return stored.Ownership == item.Own
	}
	return d.Objects.Unknown[stored.Holder.Kind] == ""
}

func (d *decision) remove() {
	stages, due := map[item.Key]reconcile.Stage{}, map[item.Key]*item.Stored{}
	for key, stored := range d.leaving {
		stages[key] = d.gate.Stage(key.String())
		if d.Teardown || (stages[key] == reconcile.Due && len(d.Objects.Unknown) == 0) {
			due[key] = stored
		}
	}
	d.keepUsed(due)
	for _, stored := range d.firewall.Sorted {
		stage, ok := stages[stored.Key]
		switch {
		case due[stored.Key] != nil:
			stage = reconcile.Due
		case !ok || len(d.Objects.Unknown) > 0:
			continue
		case stage == reconcile.Due:
			stage = reconcile.Delayed // It goes with the last item that uses it.
		}
		d.Changes = append(d.Changes, Write{Key: stored.Key, Action: reconcile.Remove, Object: stored.Holder, Stage: stage, Before: stored})
	}
}

// unwanted returns the items that nothing asks for, and that nothing else uses.
func (d *decision) unwanted() map[item.Key]*item.Stored {
	leaving := maps.Clone(d.firewall.Items)
	for _, wanted := range d.desired.Items {
		delete(leaving, wanted.Key)
	}
	maps.DeleteFunc(leaving, func(key item.Key, stored *item.Stored) bool {
		if !d.mayRemove(stored) {
			return true
		}
		cause, rejected := d.Rejected[stored.Holder]
		if rejected {
			d.desired.Report(stored.Holder, key.String(), item.Rejected, "it cannot be removed: %s", cause)
			d.desired.Keep(stored.Holder)
		}
		return rejected
	})
	users := d.keepUsed(leaving)
	for _, key := range slices.SortedFunc(maps.Keys(users), item.Key.Compare) {
		d.desired.Report(d.firewall.Items[key].Holder, key.String(), item.InUse, "it is no longer declared, and stays while %s uses it", users[key])
	}
	return leaving
}

// keepUsed takes out of a set of removals the items that one outside it uses, and returns a user of each.
func (d *decision) keepUsed(set map[item.Key]*item.Stored) (users map[item.Key]item.Key) {
	users = map[item.Key]item.Key{}
	if len(set) == 0 {
		return users
	}
	staying := slices.DeleteFunc(slices.SortedFunc(maps.Keys(d.rows), item.Key.Compare), func(key item.Key) bool { return set[key] != nil })
	for i := 0; i < len(staying); i++ {
		for _, used := range haproxy.Uses(d.rows[staying[i]]) {
			if set[used] != nil {
				delete(set, used)
				users[used], staying = staying[i], append(staying, used)
			}
		}
	}
	return users
}

// review brings the gate up to date.
func (d *decision) review(now time.Time) {
	spec, known := &d.Router.Spec, len(d.Objects.Unknown) == 0
	if !known && !d.Objects.Settling() { // Or frequent edits would put off every removal.
		d.gate.ForgetInferred()
	}
	removals := d.removals()
	d.withdrawOthers(removals)
	for key := range d.heldKeys() {
		if known && d.gate.Stage(key.String()) != reconcile.Held && d.isUndecided(key) {
			// After a restart or an unknown source, nothing else would keep it in the hold. As Doubtful, it counts towards no limit.
			d.propose(key, removal.Removal{Evidence: removal.Doubtful}, now)
			d.standIns[key] = true
		}
	}
	for key, proposed := range removals {
		if !known && proposed.Evidence != removal.Observed {
			continue
		}
		if d.standIns[key] && d.gate.Stage(key.String()) != reconcile.Due {
			d.gate.Restore(key.String())
		}
		delete(d.standIns, key)
		d.propose(key, proposed, now)
	}
	maps.DeleteFunc(d.evidence, func(holder object.Ref, _ removal.Evidence) bool { return !d.isUnavailable(packageOf(holder.Kind)) })

	policy := removal.Policy{
		Delay:    cmp.Or(spec.DeleteAfter, &metav1.Duration{Duration: defaultDeleteAfter}).Duration,
		Limits:   removal.Limits{Deletion: spec.DeletionLimit, Burst: spec.BurstLimit},
		Owned:    d.own(),
		Approval: d.Router.Annotations[v1alpha1.ApproveAnnotation],
	}
	if known && len(d.Stored) > 0 {
		d.gate.Review(policy, now)
		d.Review = d.gate.NextReview(policy)
	}
	d.RemovalStatus = d.gate.Status()
}

// removals returns the items that are leaving, and the items and hosts that would pass on although nothing is removed.
func (d *decision) removals() map[item.Key]removal.Removal {
	removals := map[item.Key]removal.Removal{}
	for key, stored := range d.leaving {
		removals[key] = removal.Removal{Holder: stored.Holder, Evidence: d.evidenceOn(stored), Handover: d.handoverWith(stored)}
	}
	for key, v := range d.vacancies {
		for _, stored := range v.stored {
			// An item that is back in use has nothing to wait for, unless a successor does.
			if d.leaving[stored.Key] == nil && v.guarded && (key.Kind == item.Host || len(v.successors) > 0) {
				removals[key] = removal.Removal{Holder: stored.Holder, Evidence: d.evidenceOn(stored), Handover: v.handover}
			}
		}
	}
	return removals
}

func (d *decision) evidenceOn(stored *item.Stored) removal.Evidence {
	evidence := d.evidence[stored.Holder]
	leftBehind := evidence == removal.Inferred && stored.Ownership == item.Adoptable // Its earlier owner may have left it on purpose.
	if leftBehind || stored.Doubted || (d.Doubts != nil && d.Doubts(stored.Holder)) {
		return removal.Doubtful
	}
	return evidence
}

// withdrawOthers ends the proposals that are not among removals. What an object asks for again counts towards no burst.
func (d *decision) withdrawOthers(removals map[item.Key]removal.Removal) {
	for key := range d.proposed {
		if _, stands := removals[key]; !stands && !d.isUndecided(key) {
			d.gate.Withdraw(key.String())
			delete(d.proposed, key)
			delete(d.standIns, key)
		}
	}
	for _, wanted := range d.desired.Items {
		d.gate.Restore(wanted.String())
		delete(d.proposed, wanted.Key)
	}
}

func (p *Planner) heldKeys() map[item.Key]bool {
	keys := map[item.Key]bool{}
	if hold := p.gate.Status().HeldRemovals; hold != nil {
		for _, name := range hold.Names {
			keys[item.ParseKey(name)] = true
		}
	}
	return keys
}

func (p *Planner) propose(key item.Key, proposed removal.Removal, now time.Time) {
	proposed.Key = key.String()
	p.gate.Propose(proposed, now)
	p.proposed[key] = true
}

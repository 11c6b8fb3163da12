package plan

import (
	"maps"
	"reflect"
	"slices"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/router/item"
)

// withoutSettled returns what has to be decided of an input. It costs two look-ups for each Ingress that stays settled.
func (p *Planner) withoutSettled(in Input) Input {
	s := &p.settled
	if len(s.byIngress) == 0 {
		return in
	}
	found := s.recognize(in)
	items := notSettled(in.Stored[item.HAProxy], found.items)
	if !in.isWhole() || !reflect.DeepEqual(s.background, p.backgroundOf(in, items)) {
		p.unsettleAll()
		return in
	}
	s.queue = notSettled(in.Objects.Ingresses, found.ingresses)
	if !found.complete {
		p.unsettleUnseen()
	}
	p.unsettleAffected(in)
	for _, stored := range items {
		p.touchRow(stored.Key, stored.Row)
		if mark, marked := stored.Mark(); marked {
			p.unsettle(s.byHolder[mark.Holders[0]])
		}
	}
	p.touchQueued(in)
	p.unsettleSamples()

	objects := *in.Objects
	objects.Ingresses = notSettled(objects.Ingresses, found.ingresses)
	in.Objects, in.Stored = &objects, maps.Clone(in.Stored)
	in.Stored[item.HAProxy] = notSettled(in.Stored[item.HAProxy], found.items)
	return in
}

// unsettleSamples lets any one Ingress stand for all of its flow, to show which primaries are in use, and in which mode each backend is.
func (p *Planner) unsettleSamples() {
	for _, all := range p.settled.byFlow {
		for one := range all {
			p.unsettle(one)
			break
		}
	}
}

func filter[T any](all []T, keep func(T) bool) (kept []T) {
	for _, one := range all {
		if keep(one) {
			kept = append(kept, one)
		}
	}
	return kept
}

// known has, for each Ingress and each of HAProxy's items in an input, the settled Ingress that it still is or belongs to, or else nil.
type known struct {
	ingresses, items []*settledIngress
	// complete says that the input has all that is settled.
	complete bool
}

// recognize also notes what it finds as seen.
func (s *settled) recognize(in Input) known {
	s.round++
	found, count := known{ingresses: make([]*settledIngress, len(in.Objects.Ingresses)), items: make([]*settledIngress, len(in.Stored[item.HAProxy]))}, 0
	for i, ingress := range in.Objects.Ingresses {
		if one := s.byIngress[ingress]; one != nil && one.seen != s.round {
			found.ingresses[i], one.seen, count = one, s.round, count+1
		}
	}
	for i := range in.Stored[item.HAProxy] {
		stored := &in.Stored[item.HAProxy][i]
		if one := s.byFrontend[stored.Key]; one != nil && one.sees(stored, s.round) {
			found.items[i], count = one, count+1
		}
	}
	found.complete = count == len(s.byIngress)+len(s.byFrontend)
	return found
}

// sees reports whether an item is one of the frontends as it was, and no second one of that name.
func (one *settledIngress) sees(stored *item.Stored, round int) bool {
	for i := range one.frontends {
		if frontend := &one.frontends[i]; frontend.Key == stored.Key && frontend.seen != round && frontend.row.Identical(stored.Row) {
			frontend.seen, frontend.row = round, stored.Row
			return true
		}
	}
	return false
}

// notSettled returns those of all whose counterparts in known are not, or no longer, settled.
func notSettled[T any](all []T, known []*settledIngress) (kept []T) {
	for i, one := range known {
		if !one.isSettled() {
			kept = append(kept, all[i])
		}
	}
	return kept
}

// unsettleUnseen finds the Ingresses that are gone or have changed, and those whose frontends are or have.
func (p *Planner) unsettleUnseen() {
	s := &p.settled
	for _, one := range s.byIngress {
		if one.seen != s.round || slices.ContainsFunc(one.frontends, func(frontend settledFrontend) bool { return frontend.seen != s.round }) {
			p.unsettle(one)
		}
	}
}

// unsettleAffected finds the Ingresses that were rejected, and those whose namespace has other labels.
func (p *Planner) unsettleAffected(in Input) {
	s := &p.settled
	for ref := range in.Rejected {
		p.unsettle(s.byHolder[ownership.Holder(ref)])
	}
	for namespace, before := range s.labels {
		if s.byNamespace[namespace] == nil || !before.equal(in.labelsOf(namespace)) {
			for one := range s.byNamespace[namespace] {
				p.unsettle(one)
			}
			delete(s.labels, namespace)
		}
	}
}

// noteSettled settles the Ingresses for which the decision found nothing to do or to say, unless they have to do with one that it did.
func (d *decision) noteSettled() {
	declaredVacancy := slices.ContainsFunc(slices.Collect(maps.Keys(d.vacancies)), func(key item.Key) bool { return key.Kind != item.Host })
	if !d.isWhole() || d.self.HasTwin() || declaredVacancy {
		d.unsettleAll()
		return
	}
	d.settled.queue = nil
	s, unfinished, frontends := &d.settled, d.unfinished(), map[object.Ref][]settledFrontend{}
	for _, stored := range d.firewall.Sorted {
		frontends[stored.Holder] = append(frontends[stored.Holder], settledFrontend{Key: stored.Key, row: stored.Row, mark: d.writers.marks[stored.Key]})
	}
	for _, ingress := range d.Objects.Ingresses {
		holder := ownership.Holder(ingress.Ref)
		one := &settledIngress{Ingress: ingress, frontends: frontends[holder], followed: d.followed[ingress.Ref]}
		one.hosts = filter(d.mentions(ingress), func(key item.Key) bool { return key.Kind == item.Host })
		if unfinished[holder] || slices.ContainsFunc(one.hosts, func(key item.Key) bool { return key.Name == dnsname.AnyHost || dnsname.IsWildcard(key.Name) }) {
			s.queue = append(s.queue, ingress)
			continue
		}
		d.settle(one)
		s.labels[holder.Namespace] = d.labelsOf(holder.Namespace)
	}
	d.touchFromItems()
	d.touchQueued(d.Input)
	s.background = d.backgroundOf(d.Input, d.Stored[item.HAProxy]).clone()
}

// unfinished returns the holders that have a change or a problem, or an item that is more than a plain copy of what they ask for.
func (d *decision) unfinished() map[object.Ref]bool {
	holders, wanted := map[object.Ref]bool{}, map[item.Key]object.Ref{}
	maps.Copy(holders, d.desired.Kept)
	for _, change := range d.Changes {
		holders[ownership.Holder(change.Object)] = true
	}
	for _, problem := range d.Problems {
		holders[ownership.Holder(problem.Object)] = true
	}
	for _, one := range d.desired.Items {
		wanted[one.Key] = ownership.Holder(one.Object)
	}
	isBackground := func(key item.Key) bool {
		used := d.firewall.Items[key]
		return used != nil && (used.Ownership == item.Foreign || used.Holder.Kind == object.ConfigMap)
	}
	declared := d.parser.Mentions()
	for _, stored := range d.firewall.Sorted {
		uses := haproxy.Uses(stored.Row)
		if stored.Ownership != item.Own || wanted[stored.Key] != stored.Holder || !d.isMirrored(*stored) || declared[stored.Key] ||
			len(filter(uses, isBackground)) < len(uses) {
			holders[stored.Holder] = true
		}
	}
	return holders
}

// touchFromItems unsettles the Ingresses on which the other items bear, and those that keep a host which they no longer ask for.
func (d *decision) touchFromItems() {
	for _, stored := range notSettled(d.Stored[item.HAProxy], d.settled.recognize(d.Input).items) {
		d.touchRow(stored.Key, stored.Row)
	}
	for _, vacant := range d.vacancies {
		for _, stored := range vacant.stored {
			d.touch(stored.Key)
		}
	}
}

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

// withoutSettled returns what has to be decided of an input. It costs a few look-ups for each Ingress that stays settled.
func (p *Planner) withoutSettled(in Input) Input {
	s := &p.settled
	if len(s.byIngress) == 0 {
		return in
	}
	ingresses, items := s.strangers(in)
	if !in.isWhole() || !reflect.DeepEqual(s.background, p.backgroundOf(in, items)) {
		p.unsettleAll()
		return in
	}
	s.queue = ingresses
	p.unsettleChanged(in)
	for _, stored := range items {
		p.touchRow(stored.Key, stored.Row)
		if mark, marked := stored.Mark(); marked {
			p.unsettle(s.byHolder[mark.Holders[0]])
		}
	}
	p.touchQueued(in)
	// One Ingress stands for all of its flow, to show which primaries are in use, and in which mode each backend is.
	var samples []*settledIngress
	for _, all := range s.byFlow {
		for one := range all {
			samples = append(samples, one)
			break
		}
	}
	for _, one := range samples {
		p.unsettle(one)
	}

	objects := *in.Objects
	objects.Ingresses = filter(objects.Ingresses, func(ingress *haproxy.Ingress) bool { return s.byIngress[ingress] == nil })
	in.Objects, in.Stored = &objects, maps.Clone(in.Stored)
	in.Stored[item.HAProxy] = filter(in.Stored[item.HAProxy], func(stored item.Stored) bool { return s.byFrontend[stored.Key] == nil })
	return in
}

func filter[T any](all []T, keep func(T) bool) (kept []T) {
	for _, one := range all {
		if keep(one) {
			kept = append(kept, one)
		}
	}
	return kept
}

// strangers returns the Ingresses and items of an input that are not settled ones as they were, and notes the others as seen.
func (s *settled) strangers(in Input) (ingresses []*haproxy.Ingress, items []item.Stored) {
	s.round++
	ingresses = filter(in.Objects.Ingresses, func(ingress *haproxy.Ingress) bool {
		one := s.byIngress[ingress]
		if one != nil {
			one.seen = s.round
		}
		return one == nil
	})
	return ingresses, filter(in.Stored[item.HAProxy], func(stored item.Stored) bool {
		one := s.byFrontend[stored.Key]
		if one == nil {
			return true
		}
		frontend := &one.frontends[slices.IndexFunc(one.frontends, func(frontend settledFrontend) bool { return frontend.Key == stored.Key })]
		if frontend.seen == s.round || !frontend.row.Identical(stored.Row) {
			return true
		}
		frontend.seen, frontend.row = s.round, stored.Row
		return false
	})
}

// unsettleChanged follows strangers. It finds what the input lacks, what was rejected, and the namespaces with other labels.
func (p *Planner) unsettleChanged(in Input) {
	s := &p.settled
	for _, one := range s.byIngress {
		if one.seen != s.round || slices.ContainsFunc(one.frontends, func(frontend settledFrontend) bool { return frontend.seen != s.round }) {
			p.unsettle(one)
		}
	}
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
	_, items := d.settled.strangers(d.Input)
	for _, stored := range items {
		d.touchRow(stored.Key, stored.Row)
	}
	for _, vacant := range d.vacancies {
		for _, stored := range vacant.stored {
			d.touch(stored.Key)
		}
	}
}

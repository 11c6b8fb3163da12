package plan

import (
	"cmp"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// choice is what a name should say, and for whom.
type choice struct {
	records record.Sets
	holders []object.Ref
	// proxied is what an annotation in the holders' namespace asks.
	proxied *bool
	// unsure is true if a claim from that namespace has no records, and so no say in the proxy setting.
	unsure bool
	// releases is true if this takes the name from the namespace that holds it.
	releases bool
	// stale is true if some of the records are the last ones of a claim that has none now.
	stale bool
	// losers are the claims that asked for something else.
	losers []reconcile.Problem
}

// choose settles the offers for one name. last is what may stay of the stored records.
func (p *Planner) choose(n *name, offers []offer, last record.Sets) choice {
	mark := n.stored.Mark
	holds := func(o offer) bool { return slices.Contains(mark.Holders, ownership.Holder(o.Object)) }
	// The present holders come first, or for adoption whoever the record is already for, so that a newcomer never changes what works.
	incumbent := func(o offer) bool { return holds(o) || says(n.stored.Unmarked, o.records) }
	slices.SortFunc(offers, func(a, b offer) int {
		return cmp.Or(compareBool(incumbent(b), incumbent(a)), cmp.Compare(a.Created, b.Created), a.Object.Compare(b.Object))
	})

	var chosen choice
	if !mark.IsZero() {
		chosen = p.merge(offers, mark.Holders[0].Namespace, holds, without(last, n.retired))
		claimed := slices.ContainsFunc(offers, func(o offer) bool { return o.Object.Namespace == mark.Holders[0].Namespace })
		switch {
		case len(chosen.records) > 0:
			if chosen.stale && sameValues(chosen.records, n.stored.Records) {
				chosen.holders = mark.Holders // An address that comes and goes must cause no write.
			}
			return chosen
		case claimed && (len(last) > 0 || len(n.stored.Records) == 0):
			chosen.records, chosen.holders, chosen.stale = last, mark.Holders, len(last) > 0
			chosen.losers = rivals(offers, mark.Holders[0], last)
			return chosen
		}
	}
	chosen = choice{}
	if first := slices.IndexFunc(offers, func(o offer) bool { return len(o.records) > 0 }); first >= 0 {
		chosen = p.merge(offers, offers[first].Object.Namespace, holds, nil)
	}
	chosen.releases = !mark.IsZero()
	return chosen
}

// merge joins the offers from one namespace. Holders that offer nothing contribute last.
func (p *Planner) merge(offers []offer, namespace string, holds func(offer) bool, last record.Sets) choice {
	var chosen choice
	var stale []object.Ref
	for _, o := range offers {
		if o.Object.Namespace != namespace {
			continue
		}
		merged, ok := p.join(chosen.records, o.records)
		if len(o.records) == 0 {
			chosen.unsure = true
		} else if ok {
			chosen.proxied = cmp.Or(chosen.proxied, o.Proxied)
		}
		switch {
		case len(o.records) == 0 && holds(o):
			stale = append(stale, ownership.Holder(o.Object))
		case !ok:
			chosen.losers = append(chosen.losers, o.Problem(ConflictingClaims,
				"%s asks for %s, and an alias cannot share a name; give both the same target", chosen.holders[0], chosen.records))
		case !sameValues(merged, chosen.records):
			// A mark names only the objects that add something, so that it stays short and rarely changes.
			chosen.holders = append(chosen.holders, ownership.Holder(o.Object))
			fallthrough
		default:
			chosen.records = merged
		}
	}
	if merged, ok := p.join(chosen.records, last); ok && len(stale) > 0 && len(last) > 0 {
		chosen.records, chosen.holders, chosen.stale = merged, append(chosen.holders, stale...), true
	}
	slices.SortFunc(chosen.holders, object.Ref.Compare)
	if len(chosen.holders) > 0 {
		chosen.losers = append(chosen.losers, rivals(offers, chosen.holders[0], chosen.records)...)
	}
	return chosen
}

// rivals refuses the offers from other namespaces than the holder's that ask for something else.
func rivals(offers []offer, holder object.Ref, records record.Sets) []reconcile.Problem {
	var problems []reconcile.Problem
	for _, o := range offers {
		if o.Object.Namespace != holder.Namespace && len(o.records) > 0 && !sameValues(o.records, records) {
			problems = append(problems, o.Problem(NameHeld,
				"%s holds this name with other targets; use another name, or withdraw that claim", holder))
		}
	}
	return problems
}

// join returns the union of two claims' records, unless that would put something beside an alias.
func (p *Planner) join(records, more record.Sets) (record.Sets, bool) {
	if len(records) == 0 {
		return more, true
	}
	for _, set := range more {
		for _, other := range records {
			if set.Type != other.Type && !p.coexist(set.Type, other.Type) {
				return nil, false
			}
		}
		records = records.With(set)
	}
	alias, _ := records.Get(record.CNAME)
	return records, len(alias.Values) <= 1
}

func sameValues(a, b record.Sets) bool {
	return slices.EqualFunc(a, b, func(x, y record.Set) bool { return x.Type == y.Type && slices.Equal(x.Values, y.Values) })
}

func without(records record.Sets, values []string) record.Sets {
	if len(values) == 0 {
		return records
	}
	var rest record.Sets
	for _, set := range records {
		set.Values = slices.DeleteFunc(slices.Clone(set.Values), func(value string) bool { return slices.Contains(values, value) })
		if len(set.Values) > 0 {
			rest = append(rest, set)
		}
	}
	return rest
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

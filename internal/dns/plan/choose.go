package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/portico-k8s/portico/internal/dns/claim"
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
	// conflicts are the problems of the claims that asked for something else.
	conflicts []reconcile.Problem
}

// chooseFor decides among the candidates for one name. last is what may stay of the stored records.
func (p *Planner) chooseFor(n *name, candidates []candidate, last record.Sets) choice {
	candidates = withoutOutranked(candidates)
	if p.isApex(n) {
		return p.chooseAtApex(n, candidates, last)
	}
	return p.choose(n, n.stored.Mark, candidates, last)
}

// withoutOutranked looks only within each namespace, so that no rank takes a name from another.
func withoutOutranked(candidates []candidate) []candidate {
	if !slices.ContainsFunc(candidates, func(c candidate) bool { return c.Rank != candidates[0].Rank }) {
		return candidates
	}
	best := map[string]uint8{}
	for _, c := range candidates {
		if rank, found := best[c.Object.Namespace]; len(c.records) > 0 && (!found || c.Rank < rank) {
			best[c.Object.Namespace] = c.Rank
		}
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool {
		rank, found := best[c.Object.Namespace]
		return found && c.Rank > rank
	})
}

func (n *name) holds(c candidate) bool {
	return slices.Contains(n.stored.Mark.Holders, ownership.Holder(c.Object))
}

// choose gives the name to one namespace: that of the mark, for as long as it claims the name.
func (p *Planner) choose(n *name, mark ownership.Mark, candidates []candidate, last record.Sets) choice {
	holds := n.holds
	if len(candidates) > 1 {
		holders := sets.New(n.stored.Mark.Holders...) // There may be thousands.
		holds = func(c candidate) bool { return holders.Has(ownership.Holder(c.Object)) }
	}
	// A newcomer must not change what works. So the holders come first, or before an adoption the claims that match the stored records.
	incumbent := func(c candidate) bool { return holds(c) || contains(n.stored.Unmarked, c.records) }
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(compareBool(incumbent(b), incumbent(a)), cmp.Compare(a.Created, b.Created), a.Object.Compare(b.Object))
	})

	var chosen choice
	if !mark.IsZero() {
		chosen = p.merge(candidates, mark.Holders[0].Namespace, holds, without(last, n.retired))
		claimed := slices.ContainsFunc(candidates, func(c candidate) bool { return c.Object.Namespace == mark.Holders[0].Namespace })
		switch {
		case len(chosen.records) > 0:
			if chosen.stale && chosen.records.SameValues(n.stored.Records) {
				chosen.holders = mark.Holders // An address that comes and goes must cause no write.
			}
			return chosen
		case claimed && (len(last) > 0 || len(n.stored.Records) == 0):
			chosen.records, chosen.holders, chosen.stale = last, mark.Holders, len(last) > 0
			// The mark may still name an object that is gone.
			chosen.conflicts = conflicts(candidates, mark.Holders[max(0, slices.IndexFunc(mark.Holders, n.claimedBy))], last)
			return chosen
		}
	}
	chosen = choice{}
	if first := slices.IndexFunc(candidates, func(c candidate) bool { return len(c.records) > 0 }); first >= 0 {
		chosen = p.merge(candidates, candidates[first].Object.Namespace, holds, nil)
	}
	chosen.releases = !mark.IsZero()
	return chosen
}

// merge joins the candidates from one namespace. A holder that has no records keeps those in last.
func (p *Planner) merge(candidates []candidate, namespace string, holds func(candidate) bool, last record.Sets) choice {
	var chosen choice
	var stale []object.Ref
	later := gathered{}
	for _, c := range candidates {
		if c.Object.Namespace != namespace {
			continue
		}
		fresh, rest := later.split(chosen.records, c.records)
		if overfills(chosen.records, rest, len(later)+fresh.Count()) {
			chosen.conflicts = append(chosen.conflicts, c.Problem(claim.TooManyTargets,
				"with those of the other objects that claim it, the name would have more than %d targets; give it fewer", claim.MaxTargets))
			continue
		}
		merged, ok := p.join(chosen.records, rest)
		if len(c.records) == 0 {
			chosen.unsure = true
		} else if ok {
			chosen.proxied = cmp.Or(chosen.proxied, c.Proxied)
		}
		switch {
		case len(c.records) == 0 && holds(c):
			stale = append(stale, ownership.Holder(c.Object))
		case !ok:
			chosen.records = later.moveInto(chosen.records)
			chosen.conflicts = append(chosen.conflicts, c.Problem(ConflictingClaims,
				"%s asks for %s, and an alias cannot share a name; give both the same target", chosen.holders[0], chosen.records))
		case len(fresh) > 0 || !merged.SameValues(chosen.records):
			// A mark names only the objects that add something, so that it stays short and rarely changes.
			chosen.holders = append(chosen.holders, ownership.Holder(c.Object))
			later.add(fresh)
			fallthrough
		default:
			chosen.records = merged
		}
	}
	chosen.records = later.moveInto(chosen.records)
	if merged, ok := p.join(chosen.records, last); ok && len(stale) > 0 && len(last) > 0 {
		chosen.records, chosen.holders, chosen.stale = merged, append(chosen.holders, stale...), true
	}
	slices.SortFunc(chosen.holders, object.Ref.Compare)
	if len(chosen.holders) > 0 {
		chosen.conflicts = append(chosen.conflicts, conflicts(candidates, chosen.holders[0], chosen.records)...)
	}
	return chosen
}

// conflicts refuses the candidates from other namespaces than the holder's that ask for something else.
func conflicts(candidates []candidate, holder object.Ref, records record.Sets) []reconcile.Problem {
	var problems []reconcile.Problem
	for _, c := range candidates {
		if c.Object.Namespace != holder.Namespace && len(c.records) > 0 && !c.records.SameValues(records) {
			problems = append(problems, c.Problem(NameHeld,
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
			if set.Type != other.Type && !p.coexist(set, other) {
				return nil, false
			}
		}
		records = records.With(set)
	}
	alias, _ := records.Get(record.CNAME)
	return records, len(alias.Values) <= 1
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

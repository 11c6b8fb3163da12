package plan

import (
	"cmp"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// admitAtApex leaves a domain's own MX, SRV and TXT records to the trusted namespaces, and to the one with its address.
func (p *Planner) admitAtApex(n *name, candidates []candidate) (problems []reconcile.Problem) {
	var trusted record.Sets
	addressed := map[string]bool{}
	if len(pointing(n.stored.Records)) > 0 {
		addressed[n.stored.Mark.Holders[0].Namespace] = true
	}
	for _, c := range candidates {
		addressed[c.Object.Namespace] = addressed[c.Object.Namespace] || len(pointing(c.records)) > 0
		if p.trusts(c.Object.Namespace) {
			trusted = append(trusted, c.records...)
		}
	}
	for i, c := range candidates {
		namespace := c.Object.Namespace
		candidates[i].records = slices.DeleteFunc(slices.Clone(c.records), func(set record.Set) bool {
			stored, _ := n.stored.Records.Get(set.Type)
			switch {
			case set.Type.Points() || p.trusts(namespace) || p.adoptsAsItIs(n, record.Sets{set}):
				return false
			case !addressed[namespace] && (!n.heldIn(namespace) || len(stored.Values) == 0):
				problems = append(problems, c.Problem(NotTrusted, "%s", notTrusted("this "+string(set.Type)+" record", n, namespace).message))
			case trusted.Has(set.Type) && slices.ContainsFunc(set.Values, func(value string) bool { return !slices.Contains(stored.Values, value) }):
				problems = append(problems, c.Problem(NotTrusted,
					"a trusted namespace supplies the domain's %s records; add this one there, or have %s listed in trustedNamespaces", set.Type, namespace))
			default:
				return false
			}
			return true
		})
	}
	return problems
}

// chooseAtApex lets one namespace hold a domain's address, while others that may speak for the domain add their other records.
// Those that compete for the address are the rivals, and those that add to it the guests.
func (p *Planner) chooseAtApex(n *name, candidates []candidate, last record.Sets) choice {
	mark, own := n.stored.Mark, last
	if len(pointing(n.stored.Records)) == 0 && !mark.IsZero() && p.trusts(mark.Holders[0].Namespace) {
		mark = ownership.Mark{} // It holds only its own records, and the address is free.
	} else if len(pointing(last)) > 0 && mark.Holders[0].Namespace != mark.Holders[len(mark.Holders)-1].Namespace {
		own = pointing(last) // The other records may be the guests'.
	}
	var rivals, guests []candidate
	for _, c := range candidates {
		namespace := c.Object.Namespace
		isGuest := (p.trusts(namespace) || n.heldIn(namespace)) && (mark.IsZero() || namespace != mark.Holders[0].Namespace)
		if isGuest {
			guests = append(guests, candidate{Claim: c.Claim, records: besides(c.records)})
		}
		if !isGuest || len(pointing(c.records)) > 0 {
			rivals = append(rivals, c)
		}
	}
	chosen := p.choose(n, mark, rivals, own)
	if _, clash := p.clash(n, chosen.records); clash && mark.IsZero() && slices.ContainsFunc(guests, func(c candidate) bool { return len(c.records) > 0 }) {
		chosen = choice{} // An address that cannot be written must not hold up the guests.
		for _, c := range rivals {
			chosen.conflicts = append(chosen.conflicts, c.Problem(ForeignRecord, "the backend has %s at this name, which is not marked as ours", n.stored.Unmarked))
		}
	}
	chosen = p.withGuests(n, chosen, guests, besides(last))
	chosen.releases = chosen.releases || (len(chosen.records) == 0 && !n.stored.Mark.IsZero() && mark.IsZero())
	return chosen
}

// withGuests adds each guest namespace's records to a choice.
func (p *Planner) withGuests(n *name, chosen choice, guests []candidate, last record.Sets) choice {
	slices.SortFunc(guests, func(a, b candidate) int { return a.Object.Compare(b.Object) })
	done := map[string]bool{}
	for _, c := range guests {
		if done[c.Object.Namespace] {
			continue
		}
		done[c.Object.Namespace] = true
		added := p.merge(guests, c.Object.Namespace, n.holds, last)
		merged, fits := p.join(chosen.records, added.records)
		if !fits {
			chosen.conflicts = append(chosen.conflicts, c.Problem(ConflictingClaims, "%s asks for %s, and an alias cannot share a name", chosen.holders[0], chosen.records))
			continue
		}
		chosen.records, chosen.holders, chosen.stale = merged, slices.Concat(chosen.holders, added.holders), chosen.stale || added.stale
	}
	chosen.holders = sortedHolders(chosen.holders)
	return chosen
}

// sortedHolders keeps the namespace of the first one in front, since it holds the name.
func sortedHolders(holders []object.Ref) []object.Ref {
	if len(holders) == 0 {
		return nil
	}
	first := holders[0].Namespace
	return slices.Compact(slices.SortedFunc(slices.Values(holders), func(a, b object.Ref) int {
		return cmp.Or(compareBool(a.Namespace != first, b.Namespace != first), a.Compare(b))
	}))
}

package plan

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// uses is a bit set of what a name is for: an address or alias, MX, SRV and TXT. Losing one, such as
// its MX while its address stays, must pass the gate as the removal of a whole name does.
type uses uint8

func usesOf(records record.Sets) (all uses) {
	for _, set := range records {
		// Addresses and aliases stand in for each other, so they share the lowest bit.
		all |= 1 << (slices.Index([]record.Type{record.MX, record.SRV, record.TXT}, set.Type) + 1)
	}
	return all
}

// trim holds back the part of a choice that would take a use away from a name. The other changes
// go first, and once nothing else is left to do the choice becomes a release.
func (p *Planner) trim(n *name, d decision, chosen choice, last record.Sets) decision {
	lost := usesOf(last) &^ usesOf(chosen.records)
	if lost == 0 || chosen.releases {
		return p.conclude(n, d, chosen)
	}
	whole := chosen
	var fits bool
	whole.records, fits = p.join(chosen.records, last.Filter(func(set record.Set) bool { return usesOf(record.Sets{set})&lost != 0 }))
	if fits {
		whole.holders = withOtherKinds(chosen.holders, n.stored.Mark.Holders)
		if first := p.conclude(n, d, whole); first.state != Published {
			return first
		}
	}
	if p.rules.UpsertOnly {
		d.state = Kept
		return d
	}
	chosen.releases, d.lost = true, lost
	return p.conclude(n, d, chosen)
}

// withOtherKinds keeps in a mark the kinds that supplied records, since a removal waits while one is unreadable or uninstalled.
func withOtherKinds(holders, earlier []object.Ref) []object.Ref {
	all := slices.Clone(holders)
	for _, holder := range earlier {
		if !slices.ContainsFunc(holders, func(other object.Ref) bool { return other.Kind == holder.Kind }) {
			all = append(all, holder)
		}
	}
	return sortedHolders(all)
}

package plan

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// uses is a set of the things that a name is for. A name that loses one, such as its mail
// while its address stays, is trimmed, and that is gated as the removal of a whole name is.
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
func (p *Planner) trim(n *name, v verdict, chosen choice, last record.Sets) verdict {
	lost := usesOf(last) &^ usesOf(chosen.records)
	if lost == 0 || chosen.releases {
		return p.conclude(n, v, chosen)
	}
	whole := chosen
	var fits bool
	whole.records, fits = p.join(chosen.records, last.Filter(func(set record.Set) bool { return usesOf(record.Sets{set})&lost != 0 }))
	if fits {
		whole.holders = withOtherKinds(chosen.holders, n.stored.Mark.Holders)
		if first := p.conclude(n, v, whole); first.state != Published {
			return first
		}
	}
	if p.rules.UpsertOnly {
		v.state = Kept
		return v
	}
	chosen.releases, v.lost = true, lost
	return p.conclude(n, v, chosen)
}

// withOtherKinds keeps in a mark the kinds that supplied records, since a removal waits while one is unreadable or uninstalled.
func withOtherKinds(holders, earlier []object.Ref) []object.Ref {
	all := slices.Clone(holders)
	for _, holder := range earlier {
		if !slices.ContainsFunc(holders, func(other object.Ref) bool { return other.Kind == holder.Kind }) {
			all = append(all, holder)
		}
	}
	slices.SortFunc(all, object.Ref.Compare)
	return all
}

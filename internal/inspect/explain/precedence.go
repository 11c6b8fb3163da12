package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/source"
)

// winnersOfLanes adds what else a request may get, as a bare host does over plain HTTP or on another port. That may lack the first rule's guards.
func winnersOfLanes(fitting []match) []match {
	all := winners(slices.Clone(fitting))
	lanes := map[string][]match{}
	for _, one := range fitting {
		if one.Lane != "" && one.Lane != all[0].Lane {
			lanes[one.Lane] = append(lanes[one.Lane], one)
		}
	}
	for _, lane := range slices.Sorted(maps.Keys(lanes)) {
		for _, one := range winners(lanes[lane]) {
			if one.Redirect == "" && one.doubt == nil && !slices.ContainsFunc(all, func(shown match) bool { return shown.ActsLike(&one.Rule) }) {
				all = append(all, one)
			}
		}
	}
	return all
}

// winners goes on to the next rule for as long as one is dropped, or takes only some clients.
func winners(fitting []match) (all []match) {
	for len(fitting) > 0 {
		first := winner(fitting)[0]
		if first.Lane == "" && first.Dropped == "" {
			return append(all, first)
		}
		isSame := func(other match) bool {
			return other.Object == first.Object && other.words() == first.words() && slices.Equal(other.Rank, first.Rank)
		}
		if i := slices.IndexFunc(fitting, first.tiesWith); i >= 0 {
			first.doubt = cmp.Or(first.doubt, fmt.Errorf("%s has a rule of the same priority, and the controller chooses by chance", fitting[i].Object))
		}
		if all = append(all, first); first.Dropped == "" && !first.SomeClients {
			break
		}
		fitting = slices.DeleteFunc(fitting, func(other match) bool { return isSame(other) || other.Lane != first.Lane })
	}
	return all
}

func (m match) tiesWith(other match) bool {
	return m.Lane == other.Lane && slices.Equal(m.Rank, other.Rank) && m.Dropped+other.Dropped == "" && !m.ActsLike(&other.Rule)
}

// winner returns the one that comes first of the rules that take a request, if there are any.
func winner(fitting []match) []match {
	var ranked, unranked []match
	for _, one := range fitting {
		if one.Rank != nil {
			ranked = append(ranked, one)
		} else {
			unranked = append(unranked, one)
		}
	}
	// Of equals, MaxFunc returns the first.
	var best []match
	if len(ranked) > 0 {
		best = append(best, slices.MaxFunc(ranked, byRank))
	}
	if len(unranked) > 0 {
		best = append(best, slices.MaxFunc(unranked, byPath))
	}
	if len(best) < 2 {
		return best
	}
	first := slices.MaxFunc(best, byPath)
	if other := best[1]; other.Type != source.Default && !other.Conditional && other.Type != source.Connection {
		first.doubt = cmp.Or(first.doubt, fmt.Errorf("both %s and %s have a rule for it, and their order is not known", best[0].Object, other.Object))
	}
	return []match{first}
}

// byRank puts a route that is refused behind the others for its host. A wider host's route would hide the fault.
func byRank(x, y match) int {
	return cmp.Or(
		slices.Compare(x.nearness(), y.nearness()),
		cmp.Compare(source.RankIf(x.isAdmitted()), source.RankIf(y.isAdmitted())),
		topology.CompareRanks(x.Claim, &x.Rule, y.Claim, &y.Rule),
	)
}

func (m match) isAdmitted() bool { return m.Refusal == "" && m.listener.Refusal == "" }

func byPath(x, y match) int { return slices.Compare(x.precedence(), y.precedence()) }

// nearness is greatest for an exact host, and then for the longest wildcard.
func (m match) nearness() []int {
	if m.HostOrder == source.RankOnly {
		return []int{0, 0}
	}
	return []int{source.RankIf(m.Host != dnsname.AnyHost && !dnsname.IsWildcard(m.Host)), len(m.Host)}
}

// precedence is that of the Ingress API: the nearest host, then an exact path, then the longest.
func (m match) precedence() []int {
	return slices.Concat(
		[]int{source.RankIf(!m.Conditional), source.RankIf(m.Type != source.Default)},
		m.nearness(),
		[]int{source.RankIf(m.AliasOf == ""), source.RankIf(m.Type == source.Exact), len(source.PrefixStem(m.Path)), source.RankIf(m.Refusal == "")},
	)
}

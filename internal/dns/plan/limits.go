package plan

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// overfills reports whether one name would have too many targets with both and so many others. It does not join them, which costs more.
func overfills(records, more record.Sets, others int) bool {
	count := records.Count() + others
	if count+more.Count() <= claim.MaxTargets {
		return false
	}
	for _, set := range more {
		present, _ := records.Get(set.Type)
		for _, value := range set.Values {
			if _, found := slices.BinarySearch(present.Values, value); !found {
				count++
			}
		}
	}
	return count > claim.MaxTargets
}

// holderIsOverLimit reports whether a claim that has supplied some of a name's records is now refused for its size.
// The name then stays as it is.
func holderIsOverLimit(n *name, problems []reconcile.Problem) bool {
	return slices.ContainsFunc(problems, func(problem reconcile.Problem) bool {
		return (problem.Reason == claim.TooManyTargets || problem.Reason == claim.TooManyRecords) &&
			slices.Contains(n.stored.Mark.Holders, ownership.Holder(problem.Object))
	})
}

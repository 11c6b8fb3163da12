package topology

import (
	"cmp"
	"slices"

	"github.com/portico-k8s/portico/internal/source"
)

// CompareRanks is positive if the first of two rules with a Rank gets a request that both take, and zero only for rules of one object.
// Of those, the earlier gets it.
func CompareRanks(claim *Claim, rule *source.Rule, other *Claim, theirs *source.Rule) int {
	return cmp.Or(slices.Compare(rule.Rank, theirs.Rank), byAge(other, claim))
}

func byAge(a, b *Claim) int {
	return cmp.Or(cmp.Compare(a.Created, b.Created), a.Object.Compare(b.Object))
}

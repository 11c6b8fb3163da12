package doctor

import (
	"cmp"
	"fmt"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// contest holds what rules must share to compete for the same requests.
type contest struct {
	entry     *source.EntryPoint
	kind      object.Kind
	listeners string
	pathType  source.PathType
	path      string
}

// contender is a rule that has a Rank. Among equals, the lower order wins.
type contender struct {
	*source.Rule

	at    contest
	claim *topology.Claim
	order int
}

func (r contender) beats(other contender) bool {
	return cmp.Or(topology.CompareRanks(r.claim, r.Rule, other.claim, other.Rule), other.order-r.order) > 0
}

// checkRanks finds the rules of a host that another takes every request from. Ingresses are left to their engines.
func (c *checker) checkRanks(name *topology.Name) {
	var all []contender
	best := map[contest]contender{}
	for _, claim := range name.Claims {
		if claim.Object.Kind == object.Ingress || claim.Refusal != "" || claim.EntryPoint == nil {
			continue
		}
		for i := range claim.Rules {
			rule := &claim.Rules[i]
			if rule.Rank == nil || (rule.Type != source.Prefix && rule.Type != source.Exact) {
				continue
			}
			if claim.EntryPoint.Unseen != nil && len(claim.Listeners) == 0 { // The rules may be on different listeners.
				continue
			}
			one := contender{rule, contest{claim.EntryPoint, claim.Object.Kind, fmt.Sprint(claim.Listeners, rule.Ports), rule.Type, rule.Path}, claim, len(all)}
			if rule.Type == source.Prefix {
				one.at.path = source.PrefixStem(rule.Path)
			}
			if first, found := best[one.at]; len(rule.Conditions) == 0 && !rule.Conditional && (!found || one.beats(first)) {
				best[one.at] = one
			}
			all = append(all, one)
		}
	}
	for _, one := range all {
		if rival, found := one.rivalIn(best); found && !c.isPlaceholder(name.Host+one.Path) {
			c.find(RuleShadowed, one.claim.Object, "%s%s gets no request, because the rule for %s of %s comes first",
				name.Host, one.Path, rival.Path, rival.claim.Object)
		}
	}
}

// rivalIn looks at the rule's own path, and at each prefix above it.
func (r contender) rivalIn(best map[contest]contender) (contender, bool) {
	places, above := []contest{r.at}, r.at
	above.pathType = source.Prefix
	for end := range len(r.Path) + 1 {
		if above.path = r.Path[:end]; source.PrefixTakes(above.path, r.Path) {
			places = append(places, above)
		}
	}
	for _, at := range places {
		if rival, found := best[at]; found && rival.beats(r) && (rival.claim.Object != r.claim.Object || !rival.LeadsLike(r.Rule)) {
			return rival, true
		}
	}
	return contender{}, false
}

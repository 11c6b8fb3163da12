package plan

import (
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/ownership/removal"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// trusts also holds for cluster-scoped objects, which no tenant can make.
func (p *Planner) trusts(namespace string) bool {
	return namespace == "" || slices.Contains(p.rules.Trusted, namespace)
}

// admit takes from the candidates what their namespaces may not publish at this place in the tree.
func (p *Planner) admit(n *name, candidates []candidate) (problems []reconcile.Problem) {
	if p.isApex(n) {
		return p.admitAtApex(n, candidates)
	}
	for i, c := range candidates {
		if len(c.records) == 0 || p.adoptsAsItIs(n, c.records) {
			continue
		}
		if why := p.trespass(n, c); why != nil {
			problems, candidates[i].records = append(problems, c.Problem(why.reason, "%s", why.message)), nil
		}
	}
	return problems
}

// adoptsAsItIs reports whether the records are there already, from the program that the target takes over from.
func (p *Planner) adoptsAsItIs(n *name, records record.Sets) bool {
	return contains(n.stored.Unmarked, records) && !slices.ContainsFunc(records, func(set record.Set) bool {
		_, _, adoptable := p.externalOwner(n, set)
		return !adoptable
	})
}

// trespass says why a candidate may not have a name below the apex, given the names around it.
func (p *Planner) trespass(n *name, c candidate) *refusal {
	namespace := c.Object.Namespace
	if p.isNameServer(n) || p.isNameServer(n.host()) {
		return p.speaksForNameServer(namespace, n)
	}
	if host := n.host(); host != nil {
		if n.heldIn(namespace) || (c.records.SameValues(n.stored.Records) && host.movesTo(namespace)) {
			return nil
		}
		return p.speaksFor(namespace, host, n)
	}
	if wildcard := p.keepsOut(n, namespace, c.records); wildcard != nil && !sameTargets(c.records, wildcard.outlook().Records) {
		return refusalf(WildcardHeld, "%s holds %s, which answers for this name with %s; use those targets or another name, "+
			"or have its namespace listed in trustedNamespaces",
			wildcard.outlook().Mark.Holders[0], wildcard.stored.Name, wildcard.outlook().Records).because(wildcard)
	}
	if !n.stored.Mark.IsZero() {
		return nil
	}
	for other := range n.below((*name).hasUnderscore) {
		if holders := other.stored.Mark.Holders; len(holders) > 0 && !other.heldIn(namespace) && !p.trusts(holders[0].Namespace) &&
			other.claimedIn(holders[0].Namespace) {
			return refusalf(HostHeld, "%s holds %s, which would speak for this name; use another name, or withdraw that claim",
				holders[0], other.stored.Name)
		}
	}
	return p.hidesAlias(n, c)
}

// keepsRivalOut reports whether another namespace's claim on a name that depends on n is refused because of n.
func (p *Planner) keepsRivalOut(n *name) bool {
	for dependant := range n.dependants() {
		for _, c := range dependant.claims {
			if len(c.Records) == 0 || dependant.heldIn(c.Object.Namespace) || p.isApex(dependant) || p.adoptsAsItIs(dependant, c.Records) {
				continue
			}
			if why := p.trespass(dependant, candidate{Claim: c, records: c.Records}); why != nil && why.by == n {
				return true
			}
		}
	}
	return false
}

// comesUnderWildcard reports whether a name must go on sharing the targets of another namespace's wildcard.
func (p *Planner) comesUnderWildcard(n *name, chosen choice) bool {
	return n.host() == nil && p.keepsOut(n, chosen.holders[0].Namespace, chosen.records) != nil && !p.adoptsAsItIs(n, chosen.records)
}

// sameTargets reports whether records say what a wildcard does, and lack none of its addresses.
func sameTargets(records, wildcard record.Sets) bool {
	return contains(wildcard, records) && pointing(records).SameValues(pointing(wildcard))
}

// keepsOut returns the wildcard of another namespace whose targets a name must share, if there is one.
func (p *Planner) keepsOut(n *name, namespace string, records record.Sets) *name {
	mark := n.stored.Mark
	if !mark.IsZero() && !mark.UnderWildcard && (n.heldIn(namespace) || records.SameValues(n.stored.Records)) {
		return nil // It was there first.
	}
	wildcard := n.wildcardAbove(func(above *name) bool { return above.heldIn(namespace) && !above.stored.Mark.UnderWildcard })
	if holder, held := p.holderOf(wildcard); !held || holder == namespace || p.trusts(holder) {
		return nil
	}
	return wildcard
}

// holderOf returns the namespace that will hold a name, which may be nil.
func (p *Planner) holderOf(n *name) (namespace string, held bool) {
	if n == nil || !p.rules.owns(n.outlook()) {
		return "", false
	}
	return n.outlook().Mark.Holders[0].Namespace, true
}

// movesTo reports whether the name is about to pass to a namespace with its targets unchanged.
func (n *name) movesTo(namespace string) bool {
	return n.decision.releases && !n.stored.Mark.IsZero() && handover(n, n.decision) == removal.Move && n.decision.after.Mark.Holders[0].Namespace == namespace
}

// speaksFor says why a namespace may not publish n, a name with an underscore label before host.
func (p *Planner) speaksFor(namespace string, host, n *name) *refusal {
	if p.isApex(host) {
		if holder, held := p.holderOf(host); p.trusts(namespace) || (held && holder == namespace && len(pointing(host.outlook().Records)) > 0) {
			return nil
		}
		return notTrusted("this name", host, namespace)
	}
	// An ACME challenge at a host is also that of its wildcard.
	if host.wildcard != nil && (host.outlook().IsEmpty() || strings.HasPrefix(n.stored.Name, "_acme-challenge.")) {
		if why := p.belongsTo(namespace, host.wildcard); why != nil {
			return why
		}
	}
	if !host.outlook().IsEmpty() {
		return p.belongsTo(namespace, host)
	}
	if _, held := p.holderOf(host.wildcard); held {
		return nil
	}
	if wildcard := p.keepsOut(host, namespace, nil); wildcard != nil {
		return p.belongsTo(namespace, wildcard)
	}
	if len(host.claims) > 0 && !host.claimedIn(namespace) {
		return refusalf(HostHeld, "this name speaks for %s, which another namespace claims; claim it from there", host.stored.Name)
	}
	return nil
}

// belongsTo says why a namespace may not speak for a name. One that no namespace holds is for the trusted ones.
func (p *Planner) belongsTo(namespace string, n *name) *refusal {
	switch holder, held := p.holderOf(n); {
	case held && holder != "" && holder != namespace:
		return refusalf(HostHeld, "this name speaks for %s, which %s holds; claim it from that namespace",
			n.stored.Name, n.outlook().Mark.Holders[0]).because(n)
	case holder != namespace && !n.outlook().IsEmpty() && !p.trusts(namespace):
		return notTrusted("this name", n, namespace).because(n)
	}
	return nil
}

func notTrusted(what string, host *name, namespace string) *refusal {
	return refusalf(NotTrusted, "%s speaks for %s, whose address the namespace %s does not hold; have it listed in trustedNamespaces",
		what, host.stored.Name, namespace)
}

// pointing returns the addresses and aliases.
func pointing(records record.Sets) record.Sets {
	return records.Filter(func(set record.Set) bool { return set.Type.Points() })
}

// besides returns the records that are neither addresses nor aliases.
func besides(records record.Sets) record.Sets {
	return records.Filter(func(set record.Set) bool { return !set.Type.Points() })
}

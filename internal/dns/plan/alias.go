package plan

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// Resolvers give up on chains of about this length, so a longer one is as useless as a loop.
const maxAliasChain = 8

// chainEnd is where an alias leads, as far as the planner knows.
type chainEnd struct {
	addresses   record.Sets
	loops       bool
	leftDomains bool
}

// follow walks the aliases from host on. Coming back to the name from is a loop.
func (p *Planner) follow(from, host string) chainEnd {
	var end chainEnd
	for range maxAliasChain {
		end.leftDomains = end.leftDomains || !p.rules.Covers(host)
		match, records := p.lookUp(host)
		if from != "" && match == from {
			break
		}
		alias, ok := records.Get(record.CNAME)
		if !ok {
			end.addresses = records.Filter(func(set record.Set) bool { return set.Type.IsAddress() })
			return end
		}
		host = alias.Values[0]
	}
	end.loops = true
	return end
}

// lookUp returns the name that answers for host, itself or the closest wildcard, and what it will say.
func (p *Planner) lookUp(host string) (string, record.Sets) {
	for match := range dnsname.Covering(host) {
		if n := p.names[match]; n != nil && match != dnsname.AnyHost {
			if records := p.expected(n); len(records) > 0 {
				return n.stored.Name, records
			}
		}
	}
	return "", nil
}

// expected returns what a name will say, judged without following its own alias.
func (p *Planner) expected(n *name) record.Sets {
	present := n.stored.All()
	if len(n.claims) == 0 || p.unwritable(n) != nil {
		return present
	}
	candidates := make([]candidate, len(n.claims))
	for i, c := range n.claims {
		candidates[i] = candidate{Claim: c, records: p.withAliasRecord(c, c.Records)}
		if !slices.ContainsFunc(c.Records, func(set record.Set) bool { return !set.Type.IsAddress() }) {
			candidates[i].records, _ = p.permitted(c.Records)
		}
	}
	chosen := p.chooseFor(n, candidates, n.stored.Records)
	if _, clash := p.clash(n, chosen.records); clash || chosen.releases || len(chosen.records) == 0 {
		return present
	}
	return chosen.records
}

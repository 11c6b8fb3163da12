package plan

import (
	"slices"
	"strings"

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

// link adds the hosts that records point at to p.pointers, or with a delta of -1 takes them out.
func (p *Planner) link(n *name, records record.Sets, delta int) {
	for _, set := range records {
		for _, value := range set.Values {
			host, ok := hostIn(set.Type, value)
			if !ok {
				break
			}
			if p.pointers[host] == nil {
				p.pointers[host] = map[*name]int{}
			}
			if p.pointers[host][n] += delta; p.pointers[host][n] == 0 {
				delete(p.pointers[host], n)
			}
			if len(p.pointers[host]) == 0 {
				delete(p.pointers, host)
			}
		}
	}
}

// hostIn returns the host that a value points at, if its type has one.
func hostIn(t record.Type, value string) (host string, ok bool) {
	return value[strings.LastIndexByte(value, ' ')+1:], t == record.CNAME || t == record.MX || t == record.SRV
}

// touch marks a name for a new decision, and with it every name that points at it.
func (p *Planner) touch(n *name) {
	if n.touched {
		return
	}
	n.touched = true
	p.touched = append(p.touched, n)
	for pointer := range p.pointers[n.stored.Name] {
		p.touch(pointer)
	}
	if !dnsname.IsWildcard(n.stored.Name) {
		return
	}
	for host, pointers := range p.pointers {
		if dnsname.CoversDeeply(n.stored.Name, host) {
			for pointer := range pointers {
				p.touch(pointer)
			}
		}
	}
}

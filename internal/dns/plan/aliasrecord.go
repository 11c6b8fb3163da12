package plan

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// withAliasRecord settles whether a claim's CNAME is stored as alias records. An annotation wins.
// Otherwise an adopted name stays what it is for good, so that its answers do not change.
func (p *Planner) withAliasRecord(c *claim.Claim, records record.Sets) record.Sets {
	i := slices.IndexFunc(records, func(set record.Set) bool { return set.Type == record.CNAME })
	if i < 0 || len(p.rules.Capabilities.AliasRecords) == 0 {
		return records
	}
	n, host := p.names[c.Name], records[i].Values[0]
	aliased := p.usuallyAliasRecord(n, host)
	old, had := n.stored.All().Get(record.CNAME)
	// The annotation may be on an object that cannot be read now.
	kept := n.stored.Mark.KeepsAlias || n.stored.Unmarked.Has(record.CNAME) || !p.rules.isNamedIn(n.stored.Mark) || len(p.gaps.Unknown) > 0
	switch {
	case c.AliasRecord != nil:
		aliased = *c.AliasRecord
	case had && kept:
		aliased = old.AliasRecord && (old.Values[0] == host || p.isServiceHost(host))
	}
	records = slices.Clone(records)
	records[i].AliasRecord = aliased
	return records
}

// usuallyAliasRecord is the DNSTarget's own choice. A zone's apex can have no CNAME.
func (p *Planner) usuallyAliasRecord(n *name, host string) bool {
	return p.isServiceHost(host) && (!p.rules.PreferCNAME || n.stored.Unmarked.Has("SOA"))
}

func (p *Planner) isServiceHost(host string) bool {
	_, is := dnsname.Enclosing(host, p.rules.Capabilities.AliasRecords)
	return is
}

func (p *Planner) hasUnusualAlias(n *name, records record.Sets) bool {
	alias, found := records.Get(record.CNAME)
	return found && alias.AliasRecord != p.usuallyAliasRecord(n, alias.Values[0])
}

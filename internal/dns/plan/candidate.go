package plan

import (
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// candidate is a claim with only those records that the rules allow and the backend can store.
type candidate struct {
	*claim.Claim
	records record.Sets
}

func (p *Planner) candidateOf(c *claim.Claim) (candidate, []reconcile.Problem) {
	problems := slices.Clip(c.Problems)
	refuse := func(reason fault.Reason, format string, args ...any) {
		problems = append(problems, c.Problem(reason, format, args...))
	}
	can := p.rules.Capabilities
	wild := dnsname.IsWildcard(c.Name)
	if wild && !can.Wildcards {
		refuse(Unsupported, "this backend cannot store wildcards; list the names, or use another DNSTarget")
		return candidate{Claim: c}, problems
	}

	records, checked, aliases := c.Records, false, "aliases"
	if wild && can.NoWildcardAlias {
		aliases = "a wildcard's alias"
	}
	if alias, ok := records.Get(record.CNAME); ok {
		host := alias.Values[0]
		switch end := p.follow(c.Name, host); {
		case end.loops:
			refuse(AliasLoop, "the alias of %s leads in a circle, or through more than %d names; point one of them at an address", host, maxAliasChain)
			records = nil
		case slices.Contains(can.Types, record.CNAME) && (!wild || !can.NoWildcardAlias):
		case len(end.addresses) == 0:
			refuse(Unsupported, "this backend cannot store %s, and Portico does not know the addresses of %s; give addresses as the target", aliases, host)
			records = nil
		case len(p.claims[c.Object])*end.addresses.Count() > claim.MaxRecords:
			refuse(claim.TooManyRecords, "this backend cannot store %s, and with the addresses of %s for each name the object would have "+
				"more than %d records; split it into several objects", aliases, host, claim.MaxRecords)
			records = nil
		default:
			records, checked = withTTL(end.addresses, alias.TTL), p.rules.Allowed.host(host)
		}
	}
	if !checked {
		var refused []string
		if records, refused = p.permitted(records); len(refused) > 0 {
			refuse(TargetNotAllowed, "%s is not in the DNSTarget's allowedTargets", strings.Join(refused, ", "))
		}
	}
	if wild && can.OneWildcardAddress && records.Count() > len(records) {
		records = firstAddresses(records, 1)
		refuse(Unsupported, "this backend answers for a wildcard with one address of each family, so it gets only %s; list the names to have all", records)
	}
	most := can.SetLimits.Values
	if most > 0 && slices.ContainsFunc(records, func(set record.Set) bool { return set.Type.IsAddress() && len(set.Values) > most }) {
		records = firstAddresses(records, most)
		refuse(Unsupported, "this backend stores %d addresses of each family at a name, so it gets only the first; publish a load balancer's address", most)
	}
	storable := func(set record.Set) bool {
		return slices.Contains(can.Types, set.Type) && can.Exclusions.Check(c.Name, set) == nil
	}
	for _, set := range records {
		if !slices.Contains(can.Types, set.Type) {
			refuse(Unsupported, "this backend cannot store %s records", set.Type)
		} else if err := can.Exclusions.Check(c.Name, set); err != nil {
			refuse(Unsupported, "this backend cannot store its %s records: %v", set.Type, err)
		}
	}
	return candidate{Claim: c, records: p.withAliasRecord(c, records.Filter(storable))}, problems
}

func firstAddresses(records record.Sets, most int) record.Sets {
	records = slices.Clone(records)
	for i, set := range records {
		if set.Type.IsAddress() && len(set.Values) > most {
			records[i].Values = set.Values[:most:most]
		}
	}
	return records
}

func withTTL(records record.Sets, ttl uint32) record.Sets {
	records = slices.Clone(records)
	for i := range records {
		records[i].TTL = ttl
	}
	return records
}

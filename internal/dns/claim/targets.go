package claim

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/source"
)

// admittedTargets drops the targets whose record type is not selected. wanted is false if that leaves the name nothing to ask for.
func (s *Selector) admittedTargets(targets []string) (admitted []string, wanted bool) {
	if len(s.selection.RecordTypes) == 0 {
		return targets, true
	}
	if len(targets) == 0 {
		return nil, slices.ContainsFunc(s.selection.RecordTypes, func(name string) bool { return record.Type(name).Points() })
	}
	admitted = slices.DeleteFunc(slices.Clone(targets), func(target string) bool { return !source.Admits(s.selection.RecordTypes, string(typeOf(target))) })
	return admitted, len(admitted) > 0
}

func typeOf(target string) record.Type {
	switch source.FamilyOf(target) {
	case source.IPv4:
		return record.A
	case source.IPv6:
		return record.AAAA
	}
	return record.CNAME
}

// recordsFor picks the record type from each target. A name cannot have both addresses and an alias,
// so addresses win; load balancers that report both mean the same thing by them.
// With an invalid target it returns no records, since half of a list is not what was asked for.
func recordsFor(targets []string, with settings) (record.Sets, error) {
	var v4, v6, aliases []string
	for _, target := range targets {
		address, err := netip.ParseAddr(target)
		switch {
		case err == nil && address.Zone() != "":
			return nil, fmt.Errorf("target %q has a zone, which DNS cannot hold", target)
		case err == nil && address.Unmap().Is4():
			v4 = append(v4, address.Unmap().String())
		case err == nil:
			v6 = append(v6, address.String())
		default:
			alias, err := dnsname.Parse(target)
			if err != nil || dnsname.IsWildcard(alias) {
				return nil, fmt.Errorf("target %q is neither an IP address nor a host name", target)
			}
			aliases = append(aliases, alias)
		}
	}
	var records record.Sets
	if len(v4) > 0 {
		records = records.With(with.set(record.A, v4))
	}
	if len(v6) > 0 {
		records = records.With(with.set(record.AAAA, v6))
	}
	if len(records) > 0 || len(aliases) == 0 {
		return records, nil
	}
	slices.Sort(aliases)
	aliases = slices.Compact(aliases)
	records = record.Sets{with.set(record.CNAME, aliases[:1])}
	if len(aliases) > 1 {
		return records, fmt.Errorf("a name can be an alias of only one host, so of %s the first is used", strings.Join(aliases, ", "))
	}
	return records, nil
}

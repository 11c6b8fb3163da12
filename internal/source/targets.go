package source

import (
	"fmt"
	"net/netip"
	"slices"
)

// Family is a version of IP, as the annotation that replaces its addresses spells it.
type Family string

// The values of Family.
const (
	IPv4 Family = "ipv4"
	IPv6 Family = "ipv6"
)

// FamilyOf returns nothing for a target that is not an address.
func FamilyOf(target string) Family {
	switch address, err := netip.ParseAddr(target); {
	case err != nil:
		return ""
	case address.Unmap().Is4():
		return IPv4
	}
	return IPv6
}

// FamilyTargets returns the items of target-ipv4 or target-ipv6, which only Portico's prefix has.
func (p Pairs) FamilyTargets(family Family) []string { return SplitValues(p.Get(family.Key())) }

// Key returns the annotation that replaces the family's addresses.
func (f Family) Key() string {
	if f == IPv4 {
		return OwnPrefix + "target-ipv4"
	}
	return OwnPrefix + "target-ipv6"
}

// Targets returns what the target annotations make of an object's addresses. After an error it returns none.
func (p Pairs) Targets(addresses []string) ([]string, error) {
	if annotated := p.List("target"); len(annotated) > 0 {
		addresses = annotated
	}
	for _, family := range []Family{IPv4, IPv6} {
		annotated := p.FamilyTargets(family)
		if len(annotated) == 0 {
			continue
		}
		if i := slices.IndexFunc(annotated, func(target string) bool { return FamilyOf(target) != family }); i >= 0 {
			return nil, fmt.Errorf("%s has %.80q; write only addresses of that family, or use %starget", family.Key(), annotated[i], OwnPrefix)
		}
		others := slices.DeleteFunc(slices.Clone(addresses), func(target string) bool { return FamilyOf(target) == family })
		addresses = slices.Concat(others, annotated)
	}
	return addresses, nil
}

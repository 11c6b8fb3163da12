package traffic

import (
	"net/netip"
	"slices"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// Everyone is all addresses of both families.
var Everyone = []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")}

// ParseRanges reads a list of networks and addresses. It reports whether all are valid.
func ParseRanges(list string) (ranges []netip.Prefix, valid bool) {
	valid = true
	for _, text := range object.SplitList(list) {
		if network, err := netip.ParsePrefix(text); err == nil {
			ranges = append(ranges, network.Masked())
		} else if address, err := netip.ParseAddr(text); err == nil && address.Zone() == "" {
			ranges = append(ranges, netip.PrefixFrom(address, address.BitLen()))
		} else {
			valid = false
		}
	}
	return ranges, valid
}

// Within reports whether an address is in one of the ranges.
func Within(address netip.Addr, ranges []netip.Prefix) bool {
	return slices.ContainsFunc(ranges, func(network netip.Prefix) bool { return network.Contains(address) })
}

// Subtract returns the networks that hold exactly the addresses of ranges that are in none of holes.
func Subtract(ranges, holes []netip.Prefix) (left []netip.Prefix) {
	for _, network := range ranges {
		inside := slices.DeleteFunc(slices.Clone(holes), func(hole netip.Prefix) bool { return !hole.Overlaps(network) })
		switch {
		case len(inside) == 0:
			left = append(left, network)
		case !slices.ContainsFunc(inside, func(hole netip.Prefix) bool { return hole.Bits() <= network.Bits() }):
			left = append(left, Subtract(halves(network), inside)...)
		}
	}
	return left
}

func halves(network netip.Prefix) []netip.Prefix {
	bits, bytes := network.Bits(), network.Addr().AsSlice()
	bytes[bits/8] |= 0x80 >> (bits % 8)
	upper, _ := netip.AddrFromSlice(bytes)
	return []netip.Prefix{netip.PrefixFrom(network.Addr(), bits+1), netip.PrefixFrom(upper, bits+1)}
}

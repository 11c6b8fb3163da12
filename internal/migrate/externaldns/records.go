package externaldns

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/internal/source"
)

func pointsAtName(recordType string) bool {
	return recordType != "TXT" && !record.Type(recordType).IsAddress()
}

func (t *translation) recordTypes() {
	managed := t.list("managed-record-types")
	if _, given := t.given["managed-record-types"]; !given {
		managed = []string{"A", "AAAA", "CNAME"}
		if t.before("0.13.5") {
			managed = []string{"A", "CNAME"}
		}
	}
	excluded := t.list("exclude-record-types")
	// With --target-net-filter only addresses pass, whereas allowedTargets would also admit an alias of one.
	onlyAddresses := len(t.list("target-net-filter")) > 0
	var lost []string
	for _, recordType := range managed {
		switch {
		case slices.Contains(excluded, recordType), onlyAddresses && !record.Type(recordType).IsAddress():
		case t.replaced != nil && !source.Admits(t.replaced.types, recordType): // The provider never wrote these.
		case slices.Contains(record.Types, record.Type(recordType)):
			t.selection.RecordTypes = append(t.selection.RecordTypes, recordType)
		default:
			lost = append(lost, recordType)
		}
	}
	t.carry("managed-record-types", "select.recordTypes")
	t.carry("exclude-record-types", "select.recordTypes")
	switch {
	case t.unresolved("managed-record-types"):
	case len(t.selection.RecordTypes) == 0:
		var written []string
		for _, recordType := range record.Types {
			written = append(written, string(recordType))
		}
		t.fail("managed-record-types", "no type is left of those that Portico writes: %s", strings.Join(written, ", "))
	case len(lost) > 0:
		t.note(NotCarried, "managed-record-types", "Portico writes no "+strings.Join(lost, " or ")+" records; those that exist stay as they are")
	}
}

func (t *translation) targetNetworks() {
	allowed, excluded := t.networks("target-net-filter"), t.networks("exclude-target-net")
	switch {
	case len(allowed) > 0:
		t.carry("target-net-filter", "allowedTargets, select.recordTypes")
	case len(excluded) == 0:
		return
	case slices.ContainsFunc(t.selection.RecordTypes, pointsAtName):
		t.refuse("exclude-target-net", "allowedTargets cannot admit every host name beside some networks, so names could point into the excluded ones")
		return
	default:
		allowed = []netip.Prefix{netip.PrefixFrom(netip.IPv4Unspecified(), 0), netip.PrefixFrom(netip.IPv6Unspecified(), 0)}
	}
	t.carry("exclude-target-net", "allowedTargets")
	for _, network := range traffic.Subtract(allowed, excluded) {
		t.spec.AllowedTargets = append(t.spec.AllowedTargets, network.String())
	}
	if len(t.spec.AllowedTargets) == 0 {
		t.fail("exclude-target-net", "it excludes every address that is allowed, so nothing is published")
	}
}

func (t *translation) networks(flag string) []netip.Prefix {
	var networks []netip.Prefix
	for _, text := range t.list(flag) {
		network, err := netip.ParsePrefix(strings.TrimSpace(text))
		if err != nil {
			t.fail(flag, "%q is not a network such as 192.0.2.0/24, so external-dns skips it; mend or remove it", text)
			continue
		}
		networks = append(networks, network.Masked())
	}
	return networks
}

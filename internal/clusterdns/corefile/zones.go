package corefile

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
)

// Zone is a domain that is forwarded to other name servers, has fixed hosts, or both.
type Zone struct {
	Name string
	// Forward holds addresses, each with or without a port.
	Forward []string
	// Hosts holds addresses by name. The zone's other names go to Forward, or else where the base sends them.
	Hosts map[string][]string
}

// Zones returns the server blocks of the zones: the text for WithZones, or for the key CustomKey.
func (b Base) Zones(zones []Zone) (string, error) {
	var text strings.Builder
	var faults []error
	seen := map[string]bool{}
	for i, zone := range zones {
		name, err := canonicalName(zone.Name)
		var lines []string
		switch {
		case err != nil:
			err = fmt.Errorf("name: %w", err)
		case seen[name]:
			err = fmt.Errorf("name: %s is listed twice: merge the two", name)
		case within(name+".", revisionZone):
			err = fmt.Errorf("name: Portico keeps %s for itself", name)
		default:
			lines, err = b.zoneLines(name, zone)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("zones[%d].%w", i, err))
		}
		seen[name] = true
		text.WriteString(b.block(name, lines))
	}
	if len(faults) > 0 {
		return "", errors.Join(faults...)
	}
	return text.String(), nil
}

func (b Base) zoneLines(name string, zone Zone) ([]string, error) {
	// Whoever the file refused these names must not get them from the new block.
	lines := append(sourceOf(b.directivesFor(name, "acl")), "errors", "cache 30")
	if len(zone.Hosts) > 0 {
		entries, err := hostEntries(name, zone.Hosts)
		if err != nil {
			return nil, fmt.Errorf("hosts: %w", err)
		}
		lines = append(lines, hostsLines(append(entries, "ttl 30", "fallthrough"))...)
	}
	switch {
	case len(zone.Forward) > maxUpstreams:
		return nil, fmt.Errorf("forward: CoreDNS takes %d addresses at most", maxUpstreams)
	case len(zone.Forward) == 0 && len(zone.Hosts) == 0:
		return nil, errors.New("forward: give the zone forward, hosts or both")
	case len(zone.Forward) == 0:
		// On its own, hosts answers SERVFAIL for every other name.
		return append(lines, sourceOf(b.directivesFor(name, "forward"))...), nil
	}
	forward := "forward ."
	for _, text := range zone.Forward {
		if address, valid := plainAddress(text); valid {
			forward += " " + address.String()
		} else if to, err := netip.ParseAddrPort(text); err == nil && to.Addr().Zone() == "" && to.Port() != 0 {
			forward += " " + to.String()
		} else {
			return nil, fmt.Errorf("forward: %s is not an address such as 192.0.2.53, 192.0.2.53:5353 or [2001:db8::53]:5353", quote(text))
		}
	}
	// A server that forwards back to the DNS Service gets past every check. Each turn of that loop holds memory
	// in pods that all zones depend on, so the turns are bounded.
	return append(lines, forward+" {", indent+"max_concurrent 1000", "}"), nil
}

func hostEntries(zone string, hosts map[string][]string) ([]string, error) {
	var entries []string
	for _, written := range slices.Sorted(maps.Keys(hosts)) {
		host, err := canonicalName(written)
		switch {
		case err != nil:
			return nil, err
		case !within(host, zone):
			return nil, fmt.Errorf("%s is not within %s: write its whole name", host, zone)
		case len(hosts[written]) == 0:
			return nil, fmt.Errorf("%s has no address", host)
		}
		for _, text := range hosts[written] {
			address, valid := plainAddress(text)
			if !valid {
				return nil, fmt.Errorf("%s of %s is not an IP address", quote(text), host)
			}
			entries = append(entries, hostAddress(address)+" "+host)
		}
	}
	return entries, nil
}

// hostAddress spells out an address such as fd00::9. kubeadm takes one of under three groups for an unknown option, and refuses to upgrade.
func hostAddress(address netip.Addr) string {
	if groups := strings.FieldsFunc(address.String(), func(r rune) bool { return r == ':' }); len(groups) < 3 {
		return address.StringExpanded()
	}
	return address.String()
}

// hostsLines names an empty file, since the plugin would otherwise serve the pod's /etc/hosts too.
func hostsLines(body []string) []string {
	lines := []string{"hosts /dev/null {"}
	for _, line := range append(body, "reload 0s") {
		lines = append(lines, indent+line)
	}
	return append(lines, "}")
}

// plainAddress refuses an IPv6 scope, which may hold any text.
func plainAddress(text string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(text)
	return address.Unmap(), err == nil && address.Zone() == ""
}

var domainName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*$`)

func canonicalName(written string) (string, error) {
	name := strings.TrimSuffix(written, ".")
	if len(name) > dnsname.MaxLength || !domainName.MatchString(name) {
		return "", fmt.Errorf("%s is not a domain name of letters, digits, hyphens and underscores", quote(written))
	}
	return dnsname.Fold(name), nil
}

// WithZones returns the file with blocks as its zones section, and every other byte as it was, but for a revision
// block, which no longer holds. No blocks remove the section. If the file has a fault of syntax, the error is that Finding.
func WithZones(file, blocks string) (string, error) {
	file, _ = SplitRevision(file)
	if blocks == "" {
		return WithoutZones(file)
	}
	return zonesSection.put(file, blocks)
}

// WithoutZones undoes WithZones.
func WithoutZones(file string) (string, error) {
	rest, _, err := zonesSection.remove(file)
	return rest, err
}

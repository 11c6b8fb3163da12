package plan

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// Allowed says where names may point. Nil allows everything.
type Allowed struct {
	networks []netip.Prefix
	// hosts are names, or wildcards that stand for every name below a domain.
	hosts []string
}

// ParseAllowed compiles spec.allowedTargets.
func ParseAllowed(items []string) (*Allowed, error) {
	if len(items) == 0 {
		return nil, nil
	}
	allowed := &Allowed{}
	for i, item := range items {
		if network, err := netip.ParsePrefix(item); err == nil {
			allowed.networks = append(allowed.networks, network)
		} else if address, err := netip.ParseAddr(item); err == nil {
			allowed.networks = append(allowed.networks, netip.PrefixFrom(address, address.BitLen()))
		} else if host, err := dnsname.Parse(item); err == nil {
			allowed.hosts = append(allowed.hosts, host)
		} else {
			return nil, fmt.Errorf("spec.allowedTargets[%d]: %q is not a network, an address or a host name", i, item)
		}
	}
	return allowed, nil
}

func (a *Allowed) address(value string) bool {
	if a == nil {
		return true
	}
	address, err := netip.ParseAddr(value)
	return err == nil && slices.ContainsFunc(a.networks, func(network netip.Prefix) bool { return network.Contains(address) })
}

func (a *Allowed) host(name string) bool {
	return a == nil || slices.ContainsFunc(a.hosts, func(pattern string) bool { return dnsname.CoversDeeply(pattern, name) })
}

// permitted splits records into those that point where they may, and the values that do not.
func (p *Planner) permitted(records record.Sets) (kept record.Sets, refused []string) {
	if p.rules.Allowed == nil {
		return records, nil
	}
	for _, set := range records {
		var values []string
		for _, value := range set.Values {
			if p.permits(set.Type, value) {
				values = append(values, value)
			} else {
				refused = append(refused, value)
			}
		}
		if len(values) > 0 {
			set.Values = values
			kept = append(kept, set)
		}
	}
	return kept, refused
}

func (p *Planner) permits(t record.Type, value string) bool {
	if t.IsAddress() {
		return p.rules.Allowed.address(value)
	}
	host, ok := hostIn(t, value)
	if !ok || host == "." || p.rules.Allowed.host(host) {
		return true
	}
	// Portico does not control a name outside its domains, so a claim on one does not show where it points.
	end := p.follow("", host)
	return !end.leftDomains && len(end.addresses) > 0 && !slices.ContainsFunc(end.addresses, func(set record.Set) bool {
		return slices.ContainsFunc(set.Values, func(address string) bool { return !p.rules.Allowed.address(address) })
	})
}

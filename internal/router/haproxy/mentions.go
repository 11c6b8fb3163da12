package haproxy

import (
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/router/item"
)

// Mentions returns all that an Ingress can compete for or depend on: its hosts, its primary frontends, and the names that its own may get.
// A wildcard, or dnsname.AnyHost, is among the hosts only if it may be mirrored.
func (in Input) Mentions(ingress *Ingress) (keys []item.Key) {
	ref := ingress.Ref
	primaries := ingress.MirroredBy(in.Selector, in.Objects.Namespaces[ref.Namespace]).Frontends
	for _, primary := range primaries {
		plain, hashed := in.namesFor(ref, primary)
		for _, name := range []string{primary, plain, hashed} {
			keys = append(keys, item.Key{Kind: item.Frontend, Name: name})
		}
	}
	for _, rule := range ingress.Rules {
		switch host, err := dnsname.Parse(rule.Host); {
		case err == nil && (len(primaries) > 0 || !dnsname.IsWildcard(host)):
			keys = append(keys, item.HostKey(host))
		case rule.Host == dnsname.AnyHost && len(primaries) > 0 && in.Selector.Trusts(ref.Namespace):
			keys = append(keys, item.HostKey(dnsname.AnyHost))
		}
	}
	return keys
}

// Mentions returns the items that the ConfigMaps of the last Build declare or refer to, whether or not they got them.
func (p *Parser) Mentions() map[item.Key]bool {
	keys := map[item.Key]bool{}
	for _, configMap := range p.parsed {
		for _, declared := range configMap.declarations {
			for _, key := range append(Uses(declared.Row), declared.Key) {
				keys[key] = true
			}
		}
	}
	return keys
}

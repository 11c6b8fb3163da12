package corefile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/miekg/dns"
)

// The placeholders that node-cache, the program of NodeLocal DNSCache, fills in when it starts.
const (
	ClusterDNSPlaceholder = "__PILLAR__CLUSTER__DNS__"
	UpstreamsPlaceholder  = "__PILLAR__UPSTREAM__SERVERS__"
	LocalPlaceholder      = "__PILLAR__LOCAL__DNS__"
	ServerPlaceholder     = "__PILLAR__DNS__SERVER__"
)

// Cache is the Corefile of a resolver that pods ask in place of CoreDNS.
type Cache struct {
	routes routes
	port   uint16
	// root is the block of the widest zone. Pods may ask at any address that it binds.
	root servedZone
	// values holds the words that a placeholder stands for.
	values map[string][]string
	// coreDNS are the upstreams that lead to CoreDNS.
	coreDNS []string
	served  []servedZone
}

// ReadCache fails unless the whole file is known.
func ReadCache(text string, c Context, values map[string][]string, coreDNS []string) (*Cache, error) {
	parsed, fault := parse(text, c)
	if fault != nil {
		return nil, *fault
	}
	if parsed.partial {
		return nil, errors.New("it has an import, a variable or a zone that cannot be resolved")
	}
	if twice := checkDuplicates(parsed); len(twice) > 0 {
		return nil, twice[0]
	}
	cache := &Cache{port: c.DNSPort(), values: values, coreDNS: upstreamsOf(coreDNS)}
	cache.served = slices.DeleteFunc(parsed.served, func(s servedZone) bool { return s.scheme != plainDNS || s.port != cache.port })
	if len(cache.served) == 0 {
		return nil, fmt.Errorf("it serves no zone on port %d", cache.port)
	}
	cache.routes, cache.root = routesOf(cache.served), widest(cache.served)
	return cache, nil
}

// AssumeCoreDNS takes whatever the block of one of these zones forwards to for CoreDNS.
func (c *Cache) AssumeCoreDNS(zones ...string) {
	for _, s := range c.served {
		if slices.Contains(zones, s.zone) {
			_, upstreams := c.upstreams(s.block, s.zone)
			c.coreDNS = append(c.coreDNS, upstreams...)
			return
		}
	}
}

// Bypass is a zone for which the cache needs a block, since pods get other answers than CoreDNS's.
type Bypass struct {
	// Zone has no final dot, unless it is the root.
	Zone string
	// Cause says where the cache sends its names.
	Cause string
}

// Bypasses lists the zone, and those within it that take one of its hosts, if the cache does not pass them on.
func (c *Cache) Bypasses(zone Zone) (found []Bypass) {
	for _, name := range append([]string{zone.Name}, slices.Sorted(maps.Keys(zone.Hosts))...) {
		for _, address := range c.addresses(c.root) {
			if taker, cause := c.bypass(zone, dns.CanonicalName(name), address); cause != "" {
				if own := dns.CanonicalName(zone.Name); !within(taker, own) {
					taker = own
				}
				found = append(found, Bypass{cmp.Or(strings.TrimSuffix(taker, "."), "."), cause})
			}
		}
	}
	return found
}

// bypass returns the zone of the block that takes a name at an address, and what is wrong with it, if anything is.
func (c *Cache) bypass(zone Zone, name, address string) (taker, cause string) {
	s, found := c.routes.find(endpoint{plainDNS, name, c.port}, func(s servedZone) bool {
		return unfiltered(s) && slices.Contains(c.addresses(s), address)
	})
	if !found {
		return ".", "no block takes it"
	}
	written, upstreams := c.upstreams(s.block, name)
	// The cache may as well ask the zone's servers itself.
	direct := len(zone.Hosts) == 0 && allAmong(upstreams, upstreamsOf(zone.Forward))
	switch {
	case len(upstreams) == 0:
		cause = fmt.Sprintf("the block %s does not forward it", s.key.quoted())
	case !direct && !allAmong(upstreams, c.coreDNS):
		cause = fmt.Sprintf("the block %s forwards it to %s", s.key.quoted(), quote(written))
	}
	return s.zone, cause
}

// Reloads reports whether the cache takes up a change while it runs.
func (c *Cache) Reloads() bool {
	return slices.ContainsFunc(c.served, func(s servedZone) bool { return len(s.block.all("reload")) > 0 })
}

// UpstreamToCoreDNS returns how the file names CoreDNS, or nothing if it forwards nothing there.
func (c *Cache) UpstreamToCoreDNS() string {
	for _, s := range c.served {
		if written, upstreams := c.upstreams(s.block, s.zone); allAmong(upstreams, c.coreDNS) {
			return written
		}
	}
	return ""
}

// Block writes a server block for the cache that forwards zones to an upstream.
// It has no force_tcp, with which CoreDNS would ask the zones' own servers over TCP alone.
func (c *Cache) Block(zones []string, upstream string) string {
	base := Base{port: c.port, binds: c.root.block.all("bind")}
	lines := []string{"errors", "cache 30", "forward . " + upstream}
	// A block that this one replaces may hold what the whole process needs. Without health, the kubelet ends it on every node.
	for _, plugin := range []string{"health", "ready", "reload", "prometheus"} {
		for _, s := range c.served {
			if kept := s.block.all(plugin); len(kept) > 0 && slices.ContainsFunc(zones, func(zone string) bool { return dns.Fqdn(zone) == s.zone }) {
				lines = append(lines, sourceOf(kept)...)
				break
			}
		}
	}
	return base.block(strings.Join(zones, fmt.Sprintf(":%d ", c.port)), lines)
}

// addresses returns one empty address for a block that listens on all.
func (c *Cache) addresses(s servedZone) []string {
	if addresses := c.fillIn(s.binds); len(addresses) > 0 {
		return addresses
	}
	return []string{""}
}

func (c *Cache) fillIn(words []string) (filled []string) {
	for _, text := range words {
		if values, isPlaceholder := c.values[text]; isPlaceholder {
			filled = append(filled, values...)
		} else {
			filled = append(filled, text)
		}
	}
	return filled
}

// upstreams returns where a block forwards a name, as the file has it and filled in.
func (c *Cache) upstreams(b *block, name string) (written string, upstreams []string) {
	if covers(b.answered(), name) {
		return "", nil
	}
	for _, d := range b.all("forward") {
		if f, fault := readForward(d); fault == nil && f.takes(name) {
			var words, values []string
			for _, w := range f.to {
				words, values = append(words, w.source()), append(values, w.value())
			}
			return strings.Join(words, " "), upstreamsOf(c.fillIn(values))
		}
	}
	return "", nil
}

// upstreamsOf gives each address one spelling, and leaves what is no address as it is.
func upstreamsOf(written []string) (upstreams []string) {
	for _, text := range written {
		if scheme, to, valid := parseUpstream(text); valid && scheme == plainDNS {
			text = to.String()
		}
		upstreams = append(upstreams, text)
	}
	return upstreams
}

func allAmong(some, all []string) bool {
	return len(some) > 0 && !slices.ContainsFunc(some, func(one string) bool { return !slices.Contains(all, one) })
}

// answering are the plugins, other than kubernetes and forward, that give answers of their own.
var answering = []string{
	"auto", "azure", "clouddns", "etcd", "file", "grpc", "hosts", "k8s_external", "k8s_gateway", "nomad", "rewrite", "route53", "secondary", "template",
}

// OwnZones returns the zones in which a Corefile does more than answer for the cluster and ask the node's resolver.
// One has Forward if its block does nothing but forward.
func OwnZones(text string, c Context) []Zone {
	parsed, _ := parse(text, c.withoutFiles())
	var zones []Zone
	for _, s := range parsed.served {
		if s.scheme != plainDNS || s.port != c.DNSPort() || s.filtered || s.zone == revisionZone {
			continue
		}
		onlyForwards := !slices.ContainsFunc(s.block.directives, func(d directive) bool { return slices.Contains(answering, d.name.text) })
		rest := Zone{Name: s.zone}
		for _, d := range s.block.all("forward") {
			f, fault := readForward(d)
			if fault != nil {
				continue
			}
			zone := Zone{Name: f.from}
			for _, w := range f.to {
				if onlyForwards {
					zone.Forward = append(zone.Forward, w.value())
				}
			}
			if within(s.zone, f.from) {
				rest.Forward = zone.Forward
			} else if within(f.from, s.zone) {
				zones = append(zones, zone)
			}
		}
		usualRoot := onlyForwards && (len(rest.Forward) == 0 || slices.Equal(rest.Forward, []string{resolvConf}))
		if s.zone == "." && !usualRoot || s.zone != "." && len(s.block.all("kubernetes")) == 0 {
			zones = append(zones, rest)
		}
	}
	return zones
}

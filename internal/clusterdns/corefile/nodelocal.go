package corefile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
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

// Bypass says where the cache sends a zone's names, if pods then get other answers than CoreDNS's. Otherwise it is empty.
func (c *Cache) Bypass(zone Zone) string {
	names := []string{zone.Name}
	for host := range zone.Hosts {
		names = append(names, host)
	}
	slices.Sort(names[1:])
	for _, address := range c.addresses(c.root) {
		for _, name := range names {
			name = strings.ToLower(strings.TrimSuffix(name, ".")) + "."
			s, found := c.routes.find(endpoint{plainDNS, name, c.port}, func(s servedZone) bool {
				return unfiltered(s) && slices.Contains(c.addresses(s), address)
			})
			if !found {
				return "no block takes it"
			}
			written, upstreams := c.upstreams(s.block, name)
			// The cache may as well ask the zone's servers itself.
			direct := len(zone.Hosts) == 0 && allAmong(upstreams, upstreamsOf(zone.Forward))
			switch {
			case len(upstreams) == 0:
				return fmt.Sprintf("the block %s does not forward it", s.key.quoted())
			case !direct && !allAmong(upstreams, c.coreDNS):
				return fmt.Sprintf("the block %s forwards it to %s", s.key.quoted(), quote(written))
			}
		}
	}
	return ""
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
	keys := strings.Join(zones, fmt.Sprintf(":%d ", c.port))
	return base.block(keys, []string{"errors", "cache 30", "forward . " + upstream})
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

// OwnZones returns the zones in which a Corefile does more than answer for the cluster and ask the node's resolver.
// One has Forward if its block does nothing but forward.
func OwnZones(text string, c Context) []Zone {
	parsed, _ := parse(text, c.withoutFiles())
	var zones []Zone
	for _, s := range parsed.served {
		if s.scheme != plainDNS || s.port != c.DNSPort() || s.filtered || s.zone == revisionZone {
			continue
		}
		onlyForwards := !slices.ContainsFunc(s.block.directives, func(d directive) bool {
			return slices.Contains([]string{"auto", "etcd", "file", "hosts", "rewrite", "secondary", "template"}, d.name.text)
		})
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

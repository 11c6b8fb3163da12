package corefile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dnsname"
)

const plainDNS = "dns"

// schemePorts are the default ports of the schemes that CoreDNS serves and forwards to.
var schemePorts = map[string]uint16{plainDNS: 53, "tls": 853, "quic": 853, "grpc": 443, "https": 443, "https3": 443}

// endpoint is a zone on a port.
type endpoint struct {
	scheme string
	zone   string
	port   uint16
}

// servedZone is one zone of a server block.
type servedZone struct {
	endpoint
	key   word
	block *block
	// binds holds addresses and interfaces, and is empty when the block listens on all.
	binds []string
	// filtered is set when a view takes only some of the queries.
	filtered bool
}

func (c *config) findServedZones(defaultPort uint16, version Version) *Finding {
	for _, b := range c.blocks {
		binds, filtered := b.binds(), len(b.all("view")) > 0
		for _, key := range b.keys {
			if key.unsure {
				c.partial = true
				continue
			}
			endpoints, err := parseKey(key.text, defaultPort)
			if err != nil {
				c.partial = true
				c.findings = append(c.findings,
					key.finding(InvalidZone, fmt.Sprintf("%s %v", key.quoted(), err), "write ZONE or ZONE:PORT, such as example.org:53"))
			}
			for _, e := range endpoints {
				if written := asWritten(e.zone, key.text); written != e.zone && version < foldsZones {
					e.zone = written
					c.findings = append(c.findings, key.finding(NoEffect,
						fmt.Sprintf("before CoreDNS %s, no query reaches a zone with capitals, such as %s", foldsZones, key.quoted()), "write it in lower case"))
				}
				c.served = append(c.served, servedZone{endpoint: e, key: key, block: b, binds: binds, filtered: filtered})
			}
			if len(c.served) > maxZones {
				return key.fault(TooLarge, fmt.Sprintf("the file serves more than %d zones", maxZones), "serve them from a common parent zone")
			}
		}
	}
	return nil
}

// foldsZones is the first release that puts a server block's zones in lower case, as all do with queries.
const foldsZones Version = 1_014_007

// asWritten returns the zone in the letter case of its key.
func asWritten(zone, key string) string {
	_, name := cutScheme(key)
	name, _, _ = strings.Cut(name, ":")
	if name = dns.Fqdn(name); strings.EqualFold(name, zone) {
		return name
	}
	return zone
}

func (b *block) binds() []string {
	var binds []string
	for _, d := range b.all("bind") {
		except := d.option("except")
		excepted := map[string]bool{}
		for _, w := range except {
			excepted[w.value()] = true
		}
		for _, w := range d.args {
			_, err := netip.ParseAddr(w.value())
			switch {
			case excepted[w.value()]:
			case err != nil && len(except) > 0:
				// Which addresses are left of the interface is not known, so it clashes with no other bind.
				binds = append(binds, fmt.Sprint(w.value(), " at ", w.place))
			default:
				binds = append(binds, w.value())
			}
		}
	}
	return binds
}

// value is the word's text, or a stand-in for it that equals only the same use of a variable.
func (w word) value() string {
	if w.unsure {
		return w.written
	}
	return w.text
}

func cutScheme(text string) (scheme, rest string) {
	if scheme, rest, found := strings.Cut(text, "://"); found && schemePorts[scheme] != 0 {
		return scheme, rest
	}
	return plainDNS, text
}

func parseKey(key string, defaultPort uint16) ([]endpoint, error) {
	scheme, name := cutScheme(key)
	port := schemePorts[scheme]
	if scheme == plainDNS {
		port = defaultPort
	}
	if strings.HasSuffix(name, ":") {
		return nil, errors.New("has no port after its colon")
	}
	if colon := strings.LastIndex(name, ":"); colon >= 0 {
		if number, err := strconv.Atoi(name[colon+1:]); err == nil {
			if number < 0 || number > math.MaxUint16 {
				return nil, errors.New("has a port outside 0 to 65535")
			}
			name, port = name[:colon], uint16(number)
		}
	}
	if _, valid := dns.IsDomainName(name); !valid || len(name) > 255 {
		return nil, errors.New("is not a domain name")
	}
	zones := []string{strings.ToLower(dns.Fqdn(name))}
	if network, err := netip.ParsePrefix(name); err == nil {
		if network.Addr().Is6() && (name[0] == ':' || name[0] == '0') {
			return nil, errors.New("is a range that CoreDNS does not take")
		}
		zones = reverseZones(network.Masked())
	}
	endpoints := make([]endpoint, len(zones))
	for i, zone := range zones {
		endpoints[i] = endpoint{scheme, zone, port}
	}
	return endpoints, nil
}

// labelBits is how much of an address one label of a reverse name holds.
func labelBits(network netip.Prefix) int {
	if network.Addr().Is6() {
		return 4
	}
	return 8
}

// reverseZones returns the zones that cover a range: several, unless it ends where a label does.
func reverseZones(network netip.Prefix) []string {
	var digits []int
	bits, base, parent := labelBits(network), 10, "in-addr.arpa."
	if network.Addr().Is6() {
		base, parent = 16, "ip6.arpa."
	}
	for _, octet := range network.Addr().AsSlice() {
		if bits == 4 {
			digits = append(digits, int(octet>>4), int(octet&15))
		} else {
			digits = append(digits, int(octet))
		}
	}
	labels := (network.Bits() + bits - 1) / bits
	if labels == 0 {
		return []string{parent}
	}
	for _, digit := range digits[:labels-1] {
		parent = strconv.FormatInt(int64(digit), base) + "." + parent
	}
	zones := make([]string, 1<<(labels*bits-network.Bits()))
	for i := range zones {
		zones[i] = strconv.FormatInt(int64(digits[labels-1]+i), base) + "." + parent
	}
	return zones
}

// zonesOf reads a plugin's arguments as zones. Like CoreDNS, it passes over those that are none. A range that takes
// several zones counts as their parent, which keeps the list short and errs towards finding no fault.
func zonesOf(args []word) []string {
	var zones []string
	for _, w := range args {
		text := w.value()
		if network, err := netip.ParsePrefix(text); err == nil {
			text = netip.PrefixFrom(network.Addr(), network.Bits()-network.Bits()%labelBits(network)).String()
		}
		endpoints, _ := parseKey(text, 0)
		for _, e := range endpoints {
			zones = append(zones, e.zone)
		}
	}
	return zones
}

func covers(zones []string, name string) bool {
	return slices.ContainsFunc(zones, func(zone string) bool { return within(name, zone) })
}

// within takes names in lower case, with the final dot.
func within(name, zone string) bool { return zone == "." || dnsname.Within(name, zone) }

// routes finds the block that CoreDNS gives a query to.
type routes map[endpoint][]servedZone

func routesOf(served []servedZone) routes {
	r := routes{}
	for _, s := range served {
		r[s.endpoint] = append(r[s.endpoint], s)
	}
	return r
}

// find returns the first of the longest zones that hold the query's name, among those that receive the query.
func (r routes) find(query endpoint, receives func(servedZone) bool) (servedZone, bool) {
	for {
		if i := slices.IndexFunc(r[query], receives); i >= 0 {
			return r[query][i], true
		}
		if query.zone == "." {
			return servedZone{}, false
		}
		query.zone = cmp.Or(dnsname.Parent(query.zone), ".")
	}
}

func unfiltered(s servedZone) bool { return !s.filtered }

// onLoopback reports whether the zone can be reached only from within the pod.
func (s servedZone) onLoopback() bool {
	return len(s.binds) > 0 && !slices.ContainsFunc(s.binds, func(bind string) bool { return !isLoopback(bind) })
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host) // What is no address is no loopback address.
	return address.IsLoopback() || host == "lo" || host == "localhost"
}

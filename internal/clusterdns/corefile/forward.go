package corefile

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/miekg/dns"
)

// forwarding is one forward directive.
type forwarding struct {
	from   string
	except []string
	to     []word
}

func (f forwarding) takes(name string) bool {
	return within(name, f.from) && !covers(f.except, name)
}

func readForward(d directive) (forwarding, *Finding) {
	const fix = "write forward ZONE ADDRESS..., such as forward . 192.0.2.53"
	if len(d.args) < 2 {
		return forwarding{}, d.name.fault(InvalidForward, "forward needs a zone and at least one upstream", fix)
	}
	for _, w := range d.args[1:] {
		// Anything else may be a file or a host name, which only the pod can judge.
		if _, _, valid := parseUpstream(w.text); !valid && !w.unsure && isNumeric(w.text) {
			return forwarding{}, w.fault(InvalidForward, fmt.Sprintf("%s is not an address", w.quoted()), fix)
		}
	}
	if len(d.args[1:]) > maxUpstreams {
		return forwarding{}, d.name.fault(InvalidForward, fmt.Sprintf("forward takes %d upstreams at most", maxUpstreams), "remove some")
	}
	from, err := parseKey(d.args[0].value(), 0)
	if err != nil {
		return forwarding{}, d.name.fault(InvalidForward, fmt.Sprintf("%s is not a zone", d.args[0].quoted()), fix)
	}
	except := d.option("except")
	return forwarding{from: from[0].zone, except: zonesOf(except), to: d.args[1:]}, nil
}

func parseUpstream(text string) (scheme string, to netip.AddrPort, valid bool) {
	scheme, text = cutScheme(text)
	to, err := netip.ParseAddrPort(text)
	if err != nil {
		address, _ := netip.ParseAddr(strings.Trim(text, "[]")) // What is no address stays invalid.
		to = netip.AddrPortFrom(address, schemePorts[scheme])
	}
	return scheme, netip.AddrPortFrom(to.Addr().Unmap().WithZone(""), to.Port()), to.IsValid()
}

// tracer follows queries from block to block, for as long as they are forwarded to CoreDNS itself.
type tracer struct {
	context  Context
	routes   routes
	forwards map[*block][]forwarding
	// answered holds the zones that other plugins keep from a block's forward.
	answered map[*block][]string
	renamed  map[*block][]string
	// onPath is true for the visits that led here, and false for those that are done.
	onPath   map[visit]bool
	steps    int
	findings []Finding
}

// visit is the arrival at a block of a query for some name under zone.
type visit struct {
	block *block
	zone  string
}

func checkForwards(parsed *config, c Context) []Finding {
	t := tracer{
		context: c, routes: routesOf(parsed.served), onPath: map[visit]bool{},
		forwards: map[*block][]forwarding{}, answered: map[*block][]string{}, renamed: map[*block][]string{},
	}
	for _, b := range parsed.blocks {
		t.answered[b], t.renamed[b] = b.answered(), b.renamed()
		for _, d := range b.all("forward") {
			if f, fault := readForward(d); fault != nil {
				t.findings = append(t.findings, *fault)
			} else {
				t.forwards[b] = append(t.forwards[b], f)
			}
		}
	}
	for _, s := range parsed.served {
		t.follow(visit{s.block, s.zone})
		for _, f := range t.forwards[s.block] {
			if t.spend(1) && within(f.from, s.zone) {
				t.follow(visit{s.block, f.from})
			}
		}
		if !t.spend(0) {
			return append(t.findings,
				s.key.finding(TooLarge, "there are too many forwards to trace for loops", "use fewer zones in each block, or fewer forwards"))
		}
	}
	return t.findings
}

func (t *tracer) spend(steps int) bool {
	t.steps += steps
	return t.steps <= maxLoopSteps
}

// answered returns the zones in which no query gets as far as forward.
func (b *block) answered() []string {
	var zones []string
	for _, h := range b.handlers() {
		if h.plugin == "forward" {
			break
		}
		if !h.has("fallthrough") && h.takesType("") && h.plugin != "acl" && h.plugin != "rewrite" {
			zones = append(zones, h.zones...)
		}
	}
	return zones
}

// anyName stands for the names that a pattern may match.
const anyName = "*"

// renamed returns the names that the block's rewrite rules change.
func (b *block) renamed() []string {
	var names []string
	for _, d := range b.all("rewrite") {
		rule := slices.DeleteFunc(slices.Concat(d.args, d.body), func(w word) bool {
			return w.nesting() != 0 || slices.Contains([]string{"stop", "continue", "exact"}, strings.ToLower(w.text))
		})
		switch {
		case slices.ContainsFunc(rule, word.isUnsure):
			names = append(names, anyName)
		case len(rule) < 2 || !strings.EqualFold(rule[0].text, "name"):
		case slices.Contains([]string{"prefix", "suffix", "substring", "regex"}, strings.ToLower(rule[1].text)):
			names = append(names, anyName)
		default:
			names = append(names, zonesOf(rule[1:2])...)
		}
	}
	return names
}

func (t *tracer) follow(v visit) {
	if _, seen := t.onPath[v]; seen {
		return
	}
	t.onPath[v] = true
	defer func() { t.onPath[v] = false }()
	// Rewriting a zone's names and handing them back is a known way to alias it. That cannot hold for all names.
	renamed := t.renamed[v.block]
	aliased := v.zone != "." && (slices.Contains(renamed, anyName) || slices.Contains(renamed, v.zone))
	if !t.spend(10+len(t.answered[v.block])+len(renamed)) || covers(t.answered[v.block], v.zone) || aliased {
		return
	}
	for _, f := range t.forwards[v.block] {
		if !t.spend(1+len(f.except)) || !f.takes(v.zone) {
			continue
		}
		for _, upstream := range f.to {
			t.send(v.zone, upstream)
		}
		return
	}
}

func (t *tracer) send(zone string, upstream word) {
	for _, text := range t.addresses(upstream) {
		scheme, to, valid := parseUpstream(text)
		if !t.spend(1) || !valid {
			continue
		}
		port, what, receives := t.listener(to)
		next, found := t.routes.find(endpoint{scheme, zone, port}, func(s servedZone) bool { return t.spend(1+len(s.binds)) && receives(s) })
		switch v := (visit{next.block, zone}); {
		case !found || next.filtered: // A view may well turn away CoreDNS's own queries.
		case t.onPath[v]:
			t.findings = append(t.findings, upstream.finding(ForwardLoop,
				fmt.Sprintf("%s leads to %s, so queries come back to the block %s at %s without end",
					upstream.quoted(), what, next.key.quoted(), next.key.place),
				"forward to a name server outside CoreDNS"))
		default:
			t.follow(v)
		}
	}
}

// addresses returns what an upstream stands for, which may be a file of name servers.
func (t *tracer) addresses(upstream word) []string {
	if upstream.unsure {
		return nil
	}
	if text, known := t.context.Files[upstream.text]; known && t.spend(len(text)) {
		if file, err := dns.ClientConfigFromReader(strings.NewReader(text)); err == nil {
			return file.Servers
		}
	}
	if upstream.text == resolvConf && t.context.ResolvesThroughService && len(t.context.Services) > 0 {
		return []string{t.context.Services[0].String()}
	}
	return []string{upstream.text}
}

// listener says at which port of CoreDNS, and at which of its zones, a query to that address arrives.
func (t *tracer) listener(to netip.AddrPort) (port uint16, what string, receives func(servedZone) bool) {
	address := to.Addr()
	bound := func(s servedZone) bool { return slices.Contains(s.binds, address.String()) }
	everywhere := func(s servedZone) bool {
		return len(s.binds) == 0 || slices.Contains(s.binds, "0.0.0.0") || slices.Contains(s.binds, "::")
	}
	switch {
	case t.context.Targets[to] != 0 || slices.Contains(t.context.Services, to):
		return cmp.Or(t.context.Targets[to], t.context.DNSPort()), "the DNS Service", func(s servedZone) bool { return !s.onLoopback() && !s.onLinkLocal() }
	case address.IsLoopback() || address.IsUnspecified():
		return to.Port(), "CoreDNS itself", func(s servedZone) bool { return everywhere(s) || bound(s) || slices.Contains(s.binds, "lo") }
	case slices.Contains(t.context.Pods, address):
		return to.Port(), "a CoreDNS pod", func(s servedZone) bool { return everywhere(s) || bound(s) }
	}
	return to.Port(), "CoreDNS itself", bound
}

// onLinkLocal holds for NodeLocal DNSCache. No Service may have such an endpoint.
func (s servedZone) onLinkLocal() bool {
	return len(s.binds) > 0 && !slices.ContainsFunc(s.binds, func(bind string) bool { return !net.ParseIP(bind).IsLinkLocalUnicast() })
}

package corefile

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/miekg/dns"
)

// chainOrder lists the plugins that can take or change a query, in the order in which CoreDNS asks them, whatever
// their order in the file. first is the argument at which their zones start, and only says that there is just that one.
var chainOrder = []struct {
	plugin string
	first  int
	only   bool
}{
	{plugin: "rewrite"},
	{plugin: "acl"},
	{plugin: "template", first: 2},
	{plugin: "hosts", first: 1},
	{plugin: "k8s_external"},
	{plugin: "kubernetes"},
	{plugin: "file", first: 1},
	{plugin: "auto"},
	{plugin: "secondary"},
	{plugin: "etcd"},
	{plugin: "forward", only: true},
	{plugin: "grpc", only: true},
	{plugin: "erratic"},
	{plugin: "whoami"},
}

// handler is a stanza that queries pass through.
type handler struct {
	stanza
	plugin string
	zones  []string
	// unsure is set when it is not known which queries it takes.
	unsure bool
	// through holds the zones in which it passes on what it has no answer for, and except those that it leaves alone.
	through, except []string
	patterns        []*regexp.Regexp
	rule            []string
}

// zonesOr returns the zones that the arguments name. Without any, a plugin has those of its server block.
func (b *block) zonesOr(args []word) []string {
	if len(args) > 0 {
		return zonesOf(args)
	}
	if b.zones == nil {
		b.zones = zonesOf(b.keys)
	}
	return b.zones
}

func (b *block) handlers() []*handler {
	if b.chain != nil {
		return b.chain
	}
	for _, link := range chainOrder {
		for _, s := range b.stanzas[link.plugin] {
			args := s.args[min(link.first, len(s.args)):]
			if link.only {
				args = args[:min(1, len(args))]
			}
			h := &handler{stanza: s, plugin: link.plugin, zones: b.zonesOr(args), except: zonesOf(s.argsOf("except"))}
			h.unsure = h.hidesItsQueries(args) || len(args) == 0 && slices.ContainsFunc(b.keys, word.isUnsure)
			h.prepare()
			b.chain = append(b.chain, h)
		}
	}
	return b.chain
}

// hidesItsQueries passes over the variables that have no say in that, such as an upstream or an address of hosts.
func (h *handler) hidesItsQueries(zones []word) bool {
	if h.unread || h.plugin == "rewrite" || h.plugin == "acl" {
		return h.isUnsure()
	}
	deciding := slices.Concat(zones, h.argsOf("fallthrough"), h.argsOf("except"), h.argsOf("match"))
	return slices.ContainsFunc(deciding, word.isUnsure) || h.plugin == "template" && h.line.isUnsure() ||
		slices.ContainsFunc(h.options, func(o line) bool { return o.name.unsure && len(o.args) == 0 })
}

func (h *handler) prepare() {
	if through, found := h.last("fallthrough"); found && len(through.args) == 0 {
		h.through = []string{"."}
	} else {
		h.through = zonesOf(through.args)
	}
	if h.unsure {
		return
	}
	for _, w := range h.argsOf("match") {
		h.patterns = append(h.patterns, compiled(w.text))
	}
	if h.plugin == "rewrite" {
		h.zones, h.rule = []string{"."}, ruleOf(h.stanza)
		if h.rule[1] == "regex" {
			h.patterns = append(h.patterns, compiled(h.rule[2]))
		}
	}
}

// query stands for those that pods send.
type query struct {
	name string
	// kind is the type of record. Without one, a handler takes the query only if it takes every type.
	kind string
	// domain is set for the name of a Service.
	domain string
	// clients are addresses in the pods' network, if any are known.
	clients []netip.Addr
}

// effect is what a handler does with a query.
type effect int

const (
	passes effect = iota
	// mayTake depends on the client, or on data that is not in the file.
	mayTake
	takes
)

func effectIf(taken bool) effect {
	if taken {
		return takes
	}
	return passes
}

func (h *handler) takesType(kind string) bool {
	return h.plugin != "template" || (h.text(0) == "IN" || h.text(0) == "ANY") && (h.text(1) == "ANY" || h.text(1) == kind)
}

func (h *handler) matches(name string) bool {
	return slices.ContainsFunc(h.patterns, func(p *regexp.Regexp) bool { return p != nil && p.MatchString(name) })
}

func (h *handler) effectOn(q query) effect {
	if !covers(h.zones, q.name) || covers(h.except, q.name) || !h.takesType(q.kind) {
		return passes
	}
	through := covers(h.through, q.name)
	switch h.plugin {
	case "rewrite":
		return min(mayTake, effectIf(h.rewrites(q)))
	case "acl":
		effect, _ := h.refuses(q)
		return effect
	case "template":
		if matched := len(h.patterns) == 0 || h.matches(q.name); matched && through && h.has("expr") {
			return mayTake
		} else if matched {
			return takes
		}
	case "hosts": // It passes on a query for an address that it lacks.
		through = through || within(q.name, "arpa.")
	case "kubernetes":
		through = through && !h.serves(q)
	case "file", "secondary": // Until they have loaded their zone, they fail whatever their fallthrough.
		if through {
			return mayTake
		}
	case "auto": // It takes only the zones that it finds files for.
		return passes
	case "forward":
		through = q.kind == "" && (h.has("next") || h.has("next_on_nodata"))
	}
	return effectIf(!through)
}

// serves reports whether this is the kubernetes plugin, and reads the name as that of a Service.
func (h *handler) serves(q query) bool {
	return h.plugin == "kubernetes" && slices.Contains(h.zones, q.domain) &&
		!slices.ContainsFunc(h.zones, func(zone string) bool { return len(zone) > len(q.domain) && within(q.name, zone) })
}

func (h *handler) rewrites(q query) bool {
	switch h.rule[0] {
	case "type":
		return strings.EqualFold(h.rule[1], q.kind) && !strings.EqualFold(h.rule[2], q.kind)
	case "class":
		return h.rule[1] == "in" && !strings.EqualFold(h.rule[2], "in")
	case "rcode":
		if from := h.rule[3]; from != "0" && !strings.EqualFold(from, "NOERROR") {
			return false
		}
	case "name":
	default:
		return false
	}
	from := strings.ToLower(dns.Fqdn(h.rule[2]))
	switch h.rule[1] {
	case "exact":
		return q.name == from
	case "prefix":
		return strings.HasPrefix(q.name, from)
	case "suffix":
		return strings.HasSuffix(q.name, from)
	case "substring":
		return strings.Contains(q.name, from)
	}
	return h.matches(q.name)
}

// refuses says what an acl does, and whether it lets the query past the later ones too.
func (h *handler) refuses(q query) (result effect, allows bool) {
	someAllowed := false
	for _, policy := range h.options {
		applies, allow := policy.appliesTo(q), strings.EqualFold(policy.name.text, "allow")
		switch {
		case applies == passes:
			// Other pods may be in another network than CoreDNS's own.
			someAllowed = someAllowed || allow && policy.namesNetworks()
		case allow && applies == takes:
			return result, true
		case allow:
			someAllowed = true
		case applies == takes && !someAllowed && !policy.namesNetworks():
			return takes, false
		default:
			result = mayTake
		}
	}
	return result, false
}

// section returns the words that follow type, or net, in a line of an acl.
func (l line) section(name string) []string {
	var words []string
	within := false
	for _, w := range l.args {
		if strings.EqualFold(w.text, "type") || strings.EqualFold(w.text, "net") {
			within = strings.EqualFold(w.text, name)
		} else if within {
			words = append(words, w.text)
		}
	}
	return words
}

func (l line) namesNetworks() bool {
	networks := l.section("net")
	return len(networks) > 0 && !slices.Contains(networks, "*")
}

func (l line) appliesTo(q query) effect {
	if kinds := l.section("type"); len(kinds) > 0 && !slices.Contains(kinds, "*") && !slices.Contains(kinds, q.kind) {
		return passes
	}
	if !l.namesNetworks() {
		return takes
	}
	networks := l.section("net")
	others := slices.DeleteFunc(slices.Clone(q.clients), func(client netip.Addr) bool {
		return slices.ContainsFunc(networks, func(text string) bool {
			network, _ := netip.ParsePrefix(text) // A single address is no range.
			return network.Contains(client) || text == client.String()
		})
	})
	if len(q.clients) == 0 || 0 < len(others) && len(others) < len(q.clients) {
		return mayTake
	}
	return effectIf(len(others) == 0)
}

// fate is what becomes of a query in a server block.
type fate struct {
	// taker is nil if no plugin takes the query.
	taker *handler
	// doubt is the first handler before it that may take the query, or change it.
	doubt *handler
	// unknown is set when it meets a handler of which nothing is known.
	unknown bool
}

// fateOf follows a query up to, but not into, the handler end.
func (b *block) fateOf(q query, end *handler) (f fate) {
	allowed := false
	for _, h := range b.handlers() {
		switch {
		case h == end:
			return f
		case h.unsure:
			f.unknown = true
			return f
		case h.plugin == "acl" && allowed:
			continue
		case h.plugin == "acl" && covers(h.zones, q.name):
			_, allowed = h.refuses(q)
		}
		switch effect := h.effectOn(q); {
		case effect == takes:
			f.taker = h
			return f
		case effect == mayTake && f.doubt == nil:
			f.doubt = h
		}
	}
	return f
}

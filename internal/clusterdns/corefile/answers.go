package corefile

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

const (
	usualDomain = "cluster.local."
	// outsideName stands for the names that no zone but the root holds.
	outsideName = "any.name.portico-sample."
)

// socket is where the pods' queries arrive.
type socket struct {
	port uint16
	// bind is empty for the socket on all addresses.
	bind   string
	routes routes
}

func (s socket) receives(zone servedZone) bool {
	return len(zone.binds) == 0 && s.bind == "" || slices.Contains(zone.binds, s.bind)
}

// socketOf takes the socket of the block with the kubernetes plugin where the context does not say which it is.
func socketOf(parsed *config, c Context) socket {
	s := socket{port: c.DNSPort(), routes: routesOf(parsed.served)}
	reached := slices.DeleteFunc(slices.Clone(parsed.served), func(z servedZone) bool { return z.scheme != plainDNS || c.loopbackHides() && z.onLoopback() })
	onPort := func(z servedZone) bool { return z.port == s.port }
	if i := slices.IndexFunc(reached, servedZone.hasKubernetes); i >= 0 && len(c.Serves) == 0 && !slices.ContainsFunc(reached, onPort) {
		s.port = reached[i].port
	}
	reached = slices.DeleteFunc(reached, func(z servedZone) bool { return !onPort(z) })
	if len(c.Pods) > 0 && slices.ContainsFunc(reached, func(z servedZone) bool { return slices.Contains(z.binds, c.Pods[0].String()) }) {
		s.bind = c.Pods[0].String()
	} else if i := max(0, slices.IndexFunc(reached, servedZone.hasKubernetes)); len(reached) > 0 && len(reached[i].binds) > 0 {
		s.bind = reached[i].binds[0]
	}
	return s
}

func (s servedZone) hasKubernetes() bool { return len(s.block.stanzas["kubernetes"]) > 0 }

// course is the way of a query through the file.
type course struct {
	fate
	// zone has no block if none without a view takes the query.
	zone servedZone
	// views are the blocks that are offered the query first.
	views []servedZone
}

func (s socket) follow(q query) (c course) {
	c.zone, _ = s.routes.find(endpoint{plainDNS, q.name, s.port}, func(z servedZone) bool {
		if s.receives(z) && z.filtered {
			c.views = append(c.views, z)
		}
		return s.receives(z) && !z.filtered
	})
	if c.zone.block != nil {
		c.fate = c.zone.block.fateOf(q, nil)
	}
	return c
}

// need is a kind of name that pods must be able to resolve.
type need struct {
	// names is what a message calls them, and plugin is what answers them.
	names, plugin string
	missing       Code
	missingFix    string
	samples       []query
}

func (n need) metBy(h *handler, q query) bool {
	if n.plugin == "kubernetes" {
		return h != nil && h.serves(q)
	}
	return h != nil && (h.plugin == "forward" || h.plugin == "grpc") && slices.Contains(h.zones, ".") && !covers(h.except, q.name)
}

// meantFor returns a handler on the port that would answer the query, if it got there.
func (n need) meantFor(parsed *config, port uint16) *handler {
	q := n.samples[0]
	for _, z := range parsed.served {
		if z.scheme != plainDNS || z.port != port || !within(q.name, z.zone) {
			continue
		}
		for _, h := range z.block.handlers() {
			if !h.unsure && n.metBy(h, q) {
				return h
			}
		}
	}
	return nil
}

// checkAnswers follows a query for a Service, and one for a name outside, as CoreDNS would.
func checkAnswers(parsed, previous *config, c Context) []Finding {
	kind := "A"
	if len(c.Services) > 0 && !slices.ContainsFunc(c.Services, func(s netip.AddrPort) bool { return s.Addr().Is4() }) {
		kind = "AAAA"
	}
	sample := func(name, domain string) query { return query{name + domain, kind, domain, c.Pods} }
	domain := cmp.Or(previous.servicesDomain(), parsed.servicesDomain(), usualDomain)
	hasKubernetes := slices.ContainsFunc(parsed.served, servedZone.hasKubernetes)
	at, before := socketOf(parsed, c), socketOf(previous, c)
	var findings []Finding
	for _, n := range []need{
		{
			"the names of Services under " + quote(strings.TrimSuffix(domain, ".")), "kubernetes", MissingKubernetes,
			"keep that domain in a server block that has the plugin for it",
			[]query{sample("any.name.svc.", domain), sample("kubernetes.default.svc.", domain)},
		},
		{"names outside the cluster", "forward", MissingForward, "add forward . with your name servers, such as /etc/resolv.conf", []query{sample(outsideName, "")}},
	} {
		if meant := n.meantFor(parsed, at.port); meant != nil {
			findings = append(findings, n.check(at, meant)...)
			continue
		}
		// Where no earlier file says what is relied on, a file with the kubernetes plugin is taken to need both.
		relied := n.meantFor(previous, before.port) != nil || len(previous.served) == 0 && hasKubernetes && !parsed.partial
		if n.plugin == "kubernetes" {
			relied = relied && hasKubernetes && !parsed.partial // checkNeeds reports a plugin that is gone.
		}
		if way := at.follow(n.samples[0]); relied && !way.unknown {
			where := parsed.mainBlock(c)
			if uses := parsed.all(n.plugin); len(uses) > 0 && n.plugin == "kubernetes" {
				where = uses[0].name.place
			}
			findings = append(findings, where.finding(n.missing, fmt.Sprintf("no %s plugin takes %s, so they may not resolve", n.plugin, n.names), n.missingFix))
		}
	}
	return findings
}

// servicesDomain prefers the usual domain, since the text does not say which of several the kubelets give to pods.
func (c *config) servicesDomain() string {
	for _, b := range c.blocks {
		if slices.ContainsFunc(b.handlers(), func(h *handler) bool { return h.plugin == "kubernetes" && slices.Contains(h.zones, usualDomain) }) {
			return usualDomain
		}
	}
	if domain := c.clusterDomain(); domain != "" {
		return domain + "."
	}
	return ""
}

// check makes an error only of what is lost for every sample and every client.
func (n need) check(at socket, meant *handler) []Finding {
	var worst *Finding
	certain := true
	for _, q := range n.samples {
		fault, sure := n.faultOf(at.follow(q), q, meant)
		worst, certain = cmp.Or(worst, fault), certain && sure
	}
	switch {
	case worst == nil:
		return nil
	case certain:
		return []Finding{place{worst.File, worst.Line}.finding(SwallowedQueries, worst.Message, worst.Fix)}
	}
	return []Finding{*worst}
}

// faultOf returns a warning if the query may go unanswered, and whether it surely does.
func (n need) faultOf(way course, q query, meant *handler) (fault *Finding, sure bool) {
	met, never := n.metBy(way.taker, q), "so they never reach "+n.plugin
	// What is renamed, or sent to another server, may be answered yet.
	sure = len(way.views) == 0 && (way.doubt == nil || way.doubt.plugin != "rewrite")
	for _, view := range way.views {
		if f := view.block.fateOf(q, nil); !f.unknown && !n.metBy(f.taker, q) {
			return view.key.fault(PartlyAnswered, fmt.Sprintf("the queries that this block's view takes get no answer from %s for %s", n.plugin, n.names),
				fmt.Sprintf("add %s to it, unless its view leaves those names alone", n.plugin)), false
		}
	}
	switch {
	case way.unknown:
		return nil, false
	case way.zone.block == nil && len(way.views) > 0:
		return way.views[0].key.fault(PartlyAnswered, n.names+" are refused where no view takes the query", "add a server block without a view"), false
	case way.zone.block == nil:
		return meant.name.fault(PartlyAnswered, fmt.Sprintf("another socket gets the queries for %s, %s", n.names, never),
			"give the server blocks of a port the same bind"), true
	case met && way.doubt != nil:
		return way.doubt.name.fault(PartlyAnswered, fmt.Sprintf("%s may refuse, change or take queries for %s", way.doubt.plugin, n.names),
			"limit it to the names and clients that it is meant for"), false
	case met:
		for _, option := range []string{"namespaces", "namespace_labels", "labels"} {
			if o, found := way.taker.last(option); found {
				return o.name.fault(PartlyAnswered, "the names of the Services that "+option+" leaves out do not resolve", "remove it, unless that is meant"), false
			}
		}
		return nil, false
	case way.taker != nil && slices.Contains(way.zone.block.handlers(), meant):
		return way.taker.name.fault(PartlyAnswered, fmt.Sprintf("%s takes the queries for %s, %s", way.taker.plugin, n.names, never), way.taker.mend()),
			sure && way.taker.plugin != "etcd"
	}
	return way.zone.key.fault(PartlyAnswered, fmt.Sprintf("the server block %s gets the queries for %s, %s", way.zone.key.quoted(), n.names, never),
			fmt.Sprintf("add %s to this block, or narrow its zone", n.plugin)),
		sure && (way.taker == nil || !slices.Contains([]string{"forward", "grpc", "etcd"}, way.taker.plugin))
}

// mend says how to make the handler pass queries on.
func (h *handler) mend() string {
	switch h.plugin {
	case "hosts", "kubernetes", "etcd":
		return "name only its own zones after it, or end its block with fallthrough on a line of its own"
	case "template":
		return "name only its own zones after it, or give it both match and fallthrough"
	case "acl":
		return "allow the pods' addresses first, or name only its own zones after it"
	case "forward":
		return "put the forward of the narrower zone first, or merge the two"
	}
	return "name only its own zones after it, or move it to a server block of its own"
}

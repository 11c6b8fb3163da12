package compare

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// strangers are tried in turn for a client that no list names.
var strangers = []netip.Addr{
	netip.MustParseAddr("203.0.113.9"), netip.MustParseAddr("198.51.100.9"), netip.MustParseAddr("192.0.2.9"), netip.MustParseAddr("198.18.0.9"),
}

var stranger6 = netip.MustParseAddr("2001:db8::9")

const (
	// probeHost is a node's address, by which a load balancer asks for /healthz.
	probeHost  = "192.0.2.1"
	longUpload = 10 * time.Minute
	maxProxies = 4
)

func (c *comparison) askAll(objects traffic.Objects) {
	byHost := PathsByHost(objects.Ingresses)
	for _, host := range slices.Sorted(maps.Keys(byHost)) {
		for _, https := range []bool{true, false} {
			admitted := map[string][]traffic.Request{}
			for _, path := range byHost[host] {
				c.askPath(traffic.Request{HTTPS: https, Host: host, Path: path, Client: strangers[0]}, admitted)
			}
		}
	}
	c.ask(traffic.Request{Host: probeHost, Path: "/healthz", Client: strangers[0]})
}

// askPath tries every kind of client once for each pair of rules. On their other paths it tries a stranger, and the clients in admitted.
func (c *comparison) askPath(request traffic.Request, admitted map[string][]traffic.Request) {
	var only []Kind
	if strings.Contains(request.Path, "%2F") { // Such a path is an attempt to get round a guard, and need not work.
		only = []Kind{Opens}
	}
	before, after, _ := c.ask(request, only...)
	rules := fmt.Sprint(before.Ingress, before.Guards, before.Result, after.Ingress, after.Guards, after.Result)
	clients, tried := admitted[rules]
	if !tried && only == nil {
		admitted[rules] = c.askClients(request, before.Guards, after.Guards)
	}
	for _, client := range clients {
		client.Path = request.Path
		c.ask(client, only...)
	}
}

// askClients returns a request that the first engine serves, and one that the second does, where there are such.
func (c *comparison) askClients(request traffic.Request, guards ...traffic.Guards) (admitted []traffic.Request) {
	var served [2]bool
	extrasTried := false
	for _, request.Client = range addresses(slices.Concat(guards[0].Ranges, guards[1].Ranges)) {
		for _, request.Credentials = range credentials(guards) {
			before, after, agree := c.ask(request)
			for side, outcome := range []traffic.Outcome{before, after} {
				if outcome.Result == traffic.Served && !served[side] && !slices.Contains(admitted, request) {
					admitted = append(admitted, request)
				}
				served[side] = served[side] || outcome.Result == traffic.Served
			}
			if !extrasTried && before.Result == traffic.Served && after.Result == traffic.Served && before.PassesTLS == after.PassesTLS {
				extrasTried = true
				c.askExtras(request, guards)
			}
			if agree || (before.Result == traffic.Served && after.Result == traffic.Served) {
				c.askThroughProxies(request, !agree)
			}
		}
	}
	return admitted
}

// askThroughProxies sends a request by way of the networks that either engine trusts. With onlyAccess, it minds only who is served.
func (c *comparison) askThroughProxies(request traffic.Request, onlyAccess bool) {
	for _, trusted := range [][]netip.Prefix{c.before.TrustedProxies(), c.after.TrustedProxies()} {
		for i, network := range trusted {
			request.Proxy = inside(network)
			if i >= maxProxies && traffic.Within(request.Proxy, c.before.TrustedProxies()) == traffic.Within(request.Proxy, c.after.TrustedProxies()) {
				continue
			}
			if !onlyAccess || likely(c.before.Answer(request)).Result != likely(c.after.Answer(request)).Result {
				c.ask(request)
			}
		}
	}
}

// askExtras varies a request that both engines serve.
func (c *comparison) askExtras(request traffic.Request, guards []traffic.Guards) {
	vary := func(edit func(*traffic.Request)) {
		varied := request
		edit(&varied)
		c.ask(varied)
	}
	for _, one := range guards {
		if one.MaxBodyBytes > 0 {
			vary(func(r *traffic.Request) { r.BodyBytes = one.MaxBodyBytes + 1 })
		}
	}
	vary(func(r *traffic.Request) { r.Upload = longUpload })
	for _, version := range []v1alpha1.TLSVersion{v1alpha1.TLS10, v1alpha1.TLS11, v1alpha1.TLS12} {
		if request.HTTPS {
			vary(func(r *traffic.Request) { r.TLSVersion = version })
		}
	}
}

// addresses returns a stranger, and clients at the edges of each range.
func addresses(ranges []netip.Prefix) []netip.Addr {
	found := []netip.Addr{strangers[max(0, slices.IndexFunc(strangers, func(address netip.Addr) bool { return !traffic.Within(address, ranges) }))]}
	if len(ranges) > 0 {
		found = append(found, stranger6)
	}
	for _, network := range ranges {
		for _, address := range []netip.Addr{inside(network), network.Addr().Prev()} {
			if address.IsValid() && !slices.Contains(found, address) {
				found = append(found, address)
			}
		}
	}
	return found
}

func inside(network netip.Prefix) netip.Addr {
	switch {
	case network.Bits() == 0 && network.Addr().Is4():
		return strangers[len(strangers)-1]
	case network.IsSingleIP():
		return network.Addr()
	}
	return network.Addr().Next()
}

// credentials returns every combination of those that the guards ask for.
func credentials(guards []traffic.Guards) (all []traffic.Credentials) {
	options := func(of func(traffic.Guards) string) []string {
		return slices.Compact(slices.Sorted(slices.Values([]string{"", of(guards[0]), of(guards[1])})))
	}
	for _, password := range options(func(g traffic.Guards) string { return g.Password }) {
		for _, certificate := range options(func(g traffic.Guards) string { return g.Certificate }) {
			for _, session := range options(func(g traffic.Guards) string { return g.Session }) {
				all = append(all, traffic.Credentials{Password: password, Certificate: certificate, Session: session})
			}
		}
	}
	return all
}

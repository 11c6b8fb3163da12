package topology

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/compare"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/platform"
	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/internal/source"
)

// Guards returns what stands before a rule, and whether each is shown to be in force: under every engine that serves it,
// over HTTP and HTTPS, and by every way to the pods. host and path may be empty, for any request that the rule takes.
func (m *Model) Guards(claim *Claim, rule source.Rule, host, path string) []source.Guard {
	guards := slices.Clone(rule.Guards)
	if claim.ingress != nil {
		guards = append(guards, claim.modelled(rule, host, path)...)
	}
	for i := range guards {
		guard := &guards[i]
		if guard.InForce == routing.Yes && guard.JudgesAddress() {
			m.judgePeers(claim, guard)
		}
		if guard.Kind == source.AllowList && platform.OpensToAll(guard.Values) {
			weaken(guard, routing.No, "it has a range that holds every address")
		}
	}
	return guards
}

// weaken never makes a guard surer than it is.
func weaken(guard *source.Guard, to routing.Support, format string, args ...any) {
	if guard.InForce == routing.Yes || (guard.InForce == routing.Unknown && to == routing.No) {
		err := fmt.Errorf(format, args...)
		guard.InForce, guard.Unseen = to, nil
		if guard.Reason, _, _ = strings.Cut(err.Error(), "\n"); to == routing.Unknown {
			guard.Unseen = err
		}
	}
}

// mislead is weaken for a guard that is shown to judge another address than the client's.
func mislead(guard *source.Guard, fix, format string, args ...any) {
	if guard.InForce != routing.No {
		weaken(guard, routing.No, format, args...)
		guard.Misled = fix
	}
}

// requestFor returns one for the host and the path. Without a path it looks for one that the model gives to the rule.
func (c *Claim) requestFor(model traffic.Model, rule source.Rule, request traffic.Request) (_ traffic.Request, found bool) {
	if request.Host = cmp.Or(request.Host, c.Host, "*.invalid"); dnsname.IsWildcard(request.Host) {
		request.Host = "any-name" + request.Host[1:]
	}
	if request.Path != "" {
		return request, true
	}
	for _, request.Path = range compare.PathsAround(cmp.Or(rule.Path, "/")) {
		if outcome := newProbe(model, request).best(); c.Gives(outcome, rule) && cmp.Or(outcome.Likely, outcome.Result) == traffic.Served {
			return request, true
		}
	}
	return request, false
}

// view is the guards that one server has on one scheme.
type view struct {
	name   string
	doubt  error
	guards []source.Guard
}

// modelled asks the engines' models.
func (c *Claim) modelled(rule source.Rule, host, path string) (all []source.Guard) {
	var views []view
	for _, one := range c.servers {
		views = append(views, c.viewsOf(one, rule, host, path)...)
	}
	for _, one := range views {
		for _, guard := range one.guards {
			if !slices.ContainsFunc(all, sameAs(guard)) {
				all = append(all, guard)
			}
		}
	}
	for i := range all {
		for _, one := range views {
			at := slices.IndexFunc(one.guards, sameAs(all[i]))
			switch {
			case one.doubt != nil:
				weaken(&all[i], routing.Unknown, "%w", one.doubt)
			case at < 0:
				weaken(&all[i], routing.No, "%s does not apply it", one.name)
			case one.guards[at].Misled != "":
				mislead(&all[i], one.guards[at].Misled, "%s", one.guards[at].Reason)
			case one.guards[at].InForce != routing.Yes:
				weaken(&all[i], one.guards[at].InForce, "%s", one.guards[at].Reason)
			}
		}
		if unseen := c.EntryPoint.WorkloadsUnseen; unseen != nil {
			weaken(&all[i], routing.Unknown, "another release may serve it too: %w", unseen)
		}
	}
	if !has(all, source.AllowList) && !has(all, source.AnyOf) {
		all = append(all, c.unreadLists(len(views) > 0 || len(c.servers) == 0)...)
	}
	return all
}

func sameAs(guard source.Guard) func(source.Guard) bool {
	return func(other source.Guard) bool { return other.String() == guard.String() }
}

// viewsOf leaves out a scheme on which nobody is served, as where HTTP is redirected.
func (c *Claim) viewsOf(one *server, rule source.Rule, host, path string) (views []view) {
	model := one.model()
	if model == nil {
		return []view{{doubt: fmt.Errorf("%s reads ingress-nginx's annotations in its own way, so %w", one.workload.Ref, ErrUnknownController)}}
	}
	for _, scheme := range []string{"HTTP", "HTTPS"} {
		request, found := c.requestFor(model, rule, traffic.Request{HTTPS: scheme == "HTTPS", Host: host, Path: path})
		p := newProbe(model, request)
		if !found || !p.serves() {
			continue
		}
		seen := view{name: fmt.Sprintf("over %s, %s", scheme, one.workload.Ref), doubt: one.doubt, guards: one.guards(p, c.ingress, path == "")}
		for i := range seen.guards {
			if guard := &seen.guards[i]; guard.JudgesAddress() && one.doubt == nil && len(p.doubts) == 0 {
				judgeTrust(one, guard)
			}
		}
		if len(p.doubts) > 0 {
			seen.doubt = cmp.Or(seen.doubt, errors.New(traffic.ShortCause(p.doubts[0].Cause)+" is set, and "+p.doubts[0].Reason))
		}
		views = append(views, seen)
	}
	return views
}

// judgeTrust weakens a guard if a client can choose its address by a header. Only later releases of ingress-nginx put that before a PROXY header.
func judgeTrust(one *server, guard *source.Guard) {
	const reason = "the controller takes the client's address from anyone's X-Forwarded-For"
	switch {
	case !slices.ContainsFunc(one.model().TrustedProxies(), func(network netip.Prefix) bool { return network.Bits() == 0 }):
	case slices.ContainsFunc(one.workload.Listeners, func(listener engine.Listener) bool { return listener.Default && !listener.ProxyProtocol }):
		mislead(guard, "List only your proxies, in `proxy-real-ip-cidr` or an IngressController's `trustedProxies`, or trust no forwarded headers", reason)
	default:
		weaken(guard, routing.Unknown, "%s, and may put that before the PROXY header", reason)
	}
}

// unreadLists returns the allow-lists in an Ingress's annotations, under any prefix, for where no model has shown one.
func (c *Claim) unreadLists(serves bool) (guards []source.Guard) {
	for _, key := range slices.Sorted(maps.Keys(c.ingress.Annotations)) {
		ranges, name := object.SplitList(c.ingress.Annotations[key]), traffic.ShortCause(key)
		if (name != "whitelist-source-range" && name != "allowlist-source-range") || len(ranges) == 0 {
			continue
		}
		guard := source.Guard{Kind: source.AllowList, Values: ranges, By: key, InForce: routing.Yes}
		for _, one := range c.servers {
			if one.doubt != nil || one.model() == nil {
				weaken(&guard, routing.Unknown, "%w", cmp.Or(one.doubt, ErrUnknownController))
			}
		}
		switch {
		case len(c.servers) == 0 && c.EntryPoint.Engine.Name == "" && !strings.HasPrefix(key, routing.NginxPrefix):
			weaken(&guard, routing.Unknown, "%w", ErrUnknownController)
		case guard.InForce == routing.Yes && !serves:
			guard.InForce, guard.Reason = routing.Unknown, "the controller passes no request to this rule's backend"
		case guard.InForce == routing.Yes:
			weaken(&guard, routing.No, "its controller ignores %s", key)
		}
		guards = append(guards, guard)
	}
	return guards
}

// judgePeers weakens a guard unless the controller sees the client's address by every way to it.
func (m *Model) judgePeers(claim *Claim, guard *source.Guard) {
	entry := claim.EntryPoint
	trusts := slices.ContainsFunc(claim.servers, func(one *server) bool { return one.model() != nil && len(one.model().TrustedProxies()) > 0 })
	balancers := append(claim.Balancers(), besides(entry)...)
	for _, balancer := range balancers {
		for _, port := range claim.portsOf(balancer) {
			switch delivery := platform.Deliver(balancer.Platform, balancer.Full, port.ServicePort); {
			case port.listener.ProxyProtocol && delivery.Proxy.On:
			case port.listener.ProxyProtocol:
				weaken(guard, routing.Unknown, "the controller believes a PROXY header, and %s is not known to send one", balancer.Service)
			case delivery.Peer.ByNode && m.directReturn != "":
				weaken(guard, routing.Unknown, "at %s, under externalTrafficPolicy Cluster, %s keeps the client's address only with direct server return",
					balancer.Service, m.directReturn)
			case delivery.Peer.Hidden && !trusts && !delivery.Proxy.On:
				mislead(guard, delivery.Peer.Fix, "it does not judge the client: at %s, %s", balancer.Service, delivery.Peer.Reason)
			case !delivery.Peer.Client:
				weaken(guard, routing.Unknown, "it may not judge the client: at %s, %s", balancer.Service, delivery.Peer.Reason)
			}
		}
	}
	if missing := unseenWays(entry); missing != nil {
		weaken(guard, routing.Unknown, "%w", missing)
	}
	if len(balancers) == 0 && len(claim.HostPorts()) == 0 {
		weaken(guard, routing.Unknown, "whether the controller sees the client's address depends on its Service: %w",
			cmp.Or(entry.BalancersUnseen, errors.New("none was found")))
	}
	if proxy := proxyBefore(claim, m.evidenceOn(claim)); proxy != "" {
		weaken(guard, routing.Unknown, "%s passes requests on from its own address", proxy)
	}
}

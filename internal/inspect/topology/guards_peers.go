package topology

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"

	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/platform"
	"github.com/portico-k8s/portico/internal/source"
)

// MayMislead reports whether a list of addresses on the claim could judge another than the client's. It asks no model about a request.
func (m *Model) MayMislead(claim *Claim) bool {
	guard := source.Guard{InForce: routing.Yes}
	for _, one := range claim.servers {
		if one.model() != nil {
			judgeTrust(one, &guard)
		}
	}
	m.judgePeers(claim, &guard)
	return guard.Misled != ""
}

// judgePeers weakens a guard unless the controller sees the client's address by every way to it.
func (m *Model) judgePeers(claim *Claim, guard *source.Guard) {
	entry := claim.EntryPoint
	trusts := slices.ContainsFunc(claim.servers, func(one *server) bool { return one.model() != nil && len(one.model().TrustedProxies()) > 0 })
	balancers := append(claim.Balancers(), besides(entry)...)
	for _, balancer := range balancers {
		for _, port := range claim.portsOf(balancer) {
			switch delivery := platform.DeliverOn(m.providerID, balancer.Platform, balancer.Full, port.ServicePort); {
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
	for _, port := range claim.HostPorts() {
		for _, workload := range entry.Workloads {
			if listener, _ := claim.listenerAt(workload, port.ContainerPort); listener.ProxyProtocol {
				weaken(guard, routing.Unknown, "the controller believes a PROXY header from whoever reaches its host port %d", port.HostPort)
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

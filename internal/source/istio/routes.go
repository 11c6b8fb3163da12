package istio

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// routeBuilder builds the source.Routes of one VirtualService on one Gateway.
type routeBuilder struct {
	topology source.Topology
	service  *VirtualService
	full     *fullService
	// hosts are canonical.
	hosts []string
	ref   object.Ref
	// gateway is nil if it was not found.
	gateway *Gateway
	// home is the namespace of its pods, unless homeUnseen says why that is not known.
	home       string
	homeUnseen error
	common     source.Route
	routes     source.Routes
	// firstRule finds a set among its route's rules. dependsOnPort says that those differ from one Server to the next.
	firstRule     map[ruleSet]int
	dependsOnPort bool
}

type ruleSet struct {
	route     *source.Route
	section   section
	redirects bool
}

func routes(one source.Inspected, t source.Topology) (all []source.Route) {
	service := one.Object.(*VirtualService)
	var hosts []string
	for _, host := range service.Hosts {
		hosts = append(hosts, canonical(host))
	}
	if service.AnyHost {
		hosts = append(hosts, dnsname.AnyHost)
	}
	var builders []*routeBuilder
	for _, ref := range service.Gateways {
		b := &routeBuilder{topology: t, service: service, full: one.Full.(*fullService), hosts: hosts, ref: ref}
		b.bind()
		builders = append(builders, b)
	}
	for _, b := range builders {
		// A host may be meant for another Gateway, or for the mesh alone.
		for _, host := range hosts {
			elsewhere := slices.Contains(b.full.Spec.Gateways, "mesh") || slices.ContainsFunc(builders, func(other *routeBuilder) bool { return other.takes(host) })
			if b.gateway != nil && !elsewhere {
				b.refuse(host)
			}
		}
		if b.gateway != nil && len(b.routes) == 0 && len(hosts) > 0 {
			b.refuse(hosts[0])
		}
		all = append(all, b.routes.Sorted()...)
	}
	return all
}

func (b *routeBuilder) bind() {
	t := b.topology
	b.routes, b.firstRule = source.Routes{}, map[ruleSet]int{}
	b.common = source.Route{HostOrder: source.NearestOnly, EntryPoint: entryPoint(t, b.ref)}
	if b.gateway, _ = t.Get(b.ref).Object.(*Gateway); b.gateway == nil {
		b.bindUnseen()
		return
	}
	services := b.gateway.frontAmong(t.All(object.Service))
	b.common.Addresses = b.addresses(services)
	if b.home, b.homeUnseen = b.gateway.home(services); b.homeUnseen != nil {
		b.homeUnseen = cmp.Or(t.Absent(object.Service, ""), b.homeUnseen)
	} else if !source.Admits(b.service.ExportTo, b.home) {
		b.common.Refusal = fmt.Sprintf("its exportTo leaves out the namespace %s, where the pods of %s are", b.home, b.ref)
	}
	for i := range b.gateway.Servers {
		server := &b.gateway.Servers[i]
		rules := b.rulesOn(server)
		for _, shared := range server.common(b.full.Namespace, b.hosts) {
			b.attach(server, shared, rules)
		}
	}
}

// bindUnseen shows the rules of a VirtualService whose Gateway is missing or was not read.
func (b *routeBuilder) bindUnseen() {
	for _, host := range b.service.Hosts {
		b.routes.For(canonical(host), b.common).Rules = b.allRules()
	}
	if len(b.routes) == 0 && b.service.AnyHost && b.common.EntryPoint.Missing {
		b.routes.For(dnsname.AnyHost, b.common)
	}
}

func (b *routeBuilder) allRules() []source.Rule {
	return slices.Concat(b.rulesOn(&Server{Section: httpSection}), b.rulesOn(&Server{Section: tlsSection}), b.rulesOn(&Server{Section: tcpSection}))
}

// addresses are where DNS would point, or else all of the Gateway's. The DNSTarget reports what is invalid.
func (b *routeBuilder) addresses(services front) []string {
	targets := func(annotations source.Pairs, addresses []string) []string {
		addresses, _ = annotations.Targets(addresses)
		return addresses
	}
	addresses, err := b.gateway.addresses(services, targets)
	if err != nil {
		addresses = b.common.EntryPoint.Addresses
	}
	return targets(b.service.Annotations, targets(b.gateway.Annotations, addresses))
}

// attach adds a Server's rules to the route for a name.
func (b *routeBuilder) attach(server *Server, shared meeting, rules []source.Rule) {
	listener := source.Listener{Protocol: server.Protocol, Port: server.Port}
	if len(rules) == 0 || !listener.Isolate(shared.under, b.otherServerNames(server), shared.name) {
		return
	}
	route := b.routes.For(shared.name, b.common)
	if slices.ContainsFunc(route.Listeners, func(other source.Listener) bool { return other.Port == server.Port }) {
		return
	}
	route.Listeners = append(route.Listeners, listener)
	b.addRules(route, server, rules)
	for _, name := range server.Secrets {
		secret := object.Ref{Kind: object.Secret, Namespace: b.home, Name: name}
		certificate := source.Certificate{Owner: b.ref, Secret: secret, Unseen: b.homeUnseen}
		if b.homeUnseen == nil {
			certificate = b.topology.Certificate(b.ref, secret)
		}
		route.Certificates = append(route.Certificates, certificate)
	}
}

// addRules lists a rule once for all Servers on which it is the same.
func (b *routeBuilder) addRules(route *source.Route, server *Server, rules []source.Rule) {
	key := ruleSet{route, server.Section, server.RedirectsToTLS}
	if first, added := b.firstRule[key]; added && !b.dependsOnPort {
		for i := range rules {
			route.Rules[first+i].Ports = append(route.Rules[first+i].Ports, server.Port)
		}
		return
	}
	b.firstRule[key] = len(route.Rules)
	for _, rule := range rules {
		rule.Ports = []int32{server.Port}
		route.Rules = append(route.Rules, rule)
	}
}

// otherServerNames returns the hosts of the Servers that TLS tells from this one. Plain HTTP has one table for all of a port.
func (b *routeBuilder) otherServerNames(server *Server) (names []string) {
	for i := range b.gateway.Servers {
		if other := &b.gateway.Servers[i]; other != server && other.Port == server.Port && (server.Protocol == "HTTPS" || server.Protocol == "TLS") {
			for _, host := range other.Hosts {
				names = append(names, host.Name)
			}
		}
	}
	return names
}

// takes reports whether the Gateway may serve a host, or a name below it.
func (b *routeBuilder) takes(host string) bool {
	for name, route := range b.routes {
		if dnsname.CoversDeeply(host, name) && len(route.Listeners) > 0 {
			return true
		}
	}
	return b.gateway == nil
}

func (b *routeBuilder) refuse(host string) {
	route := b.routes.For(host, b.common)
	route.Refusal = cmp.Or(route.Refusal, fmt.Sprintf("no server of %s takes %s from the namespace %s, with the protocol and the port of one of its rules",
		b.ref, cmp.Or(host, "any host"), b.full.Namespace))
	if host != dnsname.AnyHost { // They would seem to take the requests for every other host.
		route.Rules = b.allRules()
	}
}

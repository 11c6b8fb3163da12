package gatewayapi

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// routeBuilder builds the source.Routes of one route.
type routeBuilder struct {
	topology source.Topology
	route    *Route
	full     *fullRoute
	// hosts are canonical, and hold dnsname.AnyHost if the route names none.
	hosts []string
	rules []source.Rule
	// refusesBackend says that one of the rules has a backend that is not granted.
	refusesBackend bool
}

// binding is one parent of the route, with a source.Route for each host that a fitting listener is for.
type binding struct {
	wanted Parent
	found  bool
	// common holds the fields that are the same for every host.
	common source.Route
	routes source.Routes
}

func routes(one source.Inspected, t source.Topology) (all []source.Route) {
	b := routeBuilder{topology: t, route: one.Object.(*Route), full: one.Full.(*fullRoute)}
	b.rules = b.buildRules()
	for _, host := range b.route.Hostnames {
		b.hosts = append(b.hosts, dnsname.Canonical(host))
	}
	if len(b.hosts) == 0 {
		b.hosts = []string{dnsname.AnyHost}
	}
	bindings := make([]binding, len(b.route.Parents))
	for i, wanted := range b.route.Parents {
		bindings[i] = b.bind(wanted)
	}
	// Each parent may take another of the hosts, so a host is refused only if none takes it.
	untaken := slices.DeleteFunc(slices.Clone(b.hosts), func(host string) bool {
		return slices.ContainsFunc(bindings, func(other binding) bool { return !other.found || other.takes(host) })
	})
	for _, bound := range bindings {
		if bound.takes(dnsname.AnyHost) {
			bound.refuse(untaken)
		} else {
			bound.refuse(b.hosts)
		}
		all = append(all, bound.routes.Sorted()...)
	}
	return all
}

func (b *routeBuilder) bind(wanted Parent) binding {
	t := b.topology
	parent := resolve(wanted.Ref, func(ref object.Ref) source.Object { return t.Get(ref).Object })
	owner, found := t.Get(wanted.Ref).Full.(*fullParent)
	entry := entryPoint(t, parent)
	addresses, _ := b.route.Annotations.Own().Targets(entry.Addresses) // The DNSTarget reports an invalid value.
	bound := binding{wanted: wanted, found: found, routes: source.Routes{}, common: source.Route{
		Addresses: addresses, EntryPoint: entry, Rules: b.rules, Refusal: b.reportedRefusal(wanted),
	}}
	fitting := slices.DeleteFunc(slices.Clone(parent.listeners), func(listener Listener) bool {
		return !b.route.fits(wanted.Attachment, listener) || len(listener.common(b.hosts)) == 0
	})
	// If a controller accepts a route that fits only one listener, that listener admits its namespace.
	vouched := len(fitting) == 1 && b.full.Status.verdictOn(wanted.Attachment, b.full.Namespace) == Accepted
	for _, listener := range fitting {
		judged := b.judge(parent, listener)
		judged.Fault = cmp.Or(faultIn(owner.Status.conditionsOf(listener.Name)), ungrantedSecret(t, wanted.Ref, owner, listener.Name))
		if vouched {
			judged.Unseen = nil
		}
		peers := b.hostsOnPort(parent, listener)
		for _, host := range listener.common(b.hosts) {
			route, isolated := bound.routes.For(host, bound.common), judged
			if !isolated.Isolate(listener.Hostname, peers, host) {
				isolated.Refusal = cmp.Or(isolated.Refusal, fmt.Sprintf("a more specific listener on the port %d gets all requests for %s, "+
					"and the route is attached to the listener %s", listener.Port, host, listener.Name))
			}
			route.Listeners = append(route.Listeners, isolated)
			for _, secret := range secretsOf(owner, listener.Name) {
				route.Certificates = append(route.Certificates, t.Certificate(wanted.Ref, secret))
			}
		}
	}
	return bound
}

// hostsOnPort returns those of the listeners of a Gateway and its ListenerSets that compete with one.
func (b *routeBuilder) hostsOnPort(parent resolvedParent, listener Listener) (hosts []string) {
	if parent.gateway == nil {
		return nil
	}
	add := func(listeners []Listener) {
		for _, peer := range listeners {
			if peer.Port == listener.Port && peer.Protocol != "UDP" {
				hosts = append(hosts, peer.Hostname)
			}
		}
	}
	add(parent.gateway.Listeners)
	for _, one := range b.topology.All(object.ListenerSet) {
		set := one.Object.(*ListenerSet)
		if set.Gateway == parent.gatewayRef && parent.gateway.ListenerSets.allow(set.Gateway.Namespace, set.Ref.Namespace, b.namespace) {
			add(set.Listeners)
		}
	}
	return hosts
}

func (b *routeBuilder) namespace(ref object.Ref) source.Object {
	found, _ := b.topology.Namespace(ref.Name)
	return found
}

// judge does not count a refusal that rests on a Namespace whose labels are not known.
func (b *routeBuilder) judge(parent resolvedParent, listener Listener) source.Listener {
	judged := source.Listener{Protocol: listener.Protocol, Port: listener.Port}
	var unseen error
	refusal := parent.refusal(listener, b.route.Ref.Namespace, func(ref object.Ref) (namespace source.Object) {
		namespace, unseen = b.topology.Namespace(ref.Name)
		return namespace
	})
	switch {
	case refusal == "":
	case unseen != nil:
		judged.Unseen = unseen
	default:
		judged.Refusal = refusal
	}
	return judged
}

// reportedRefusal quotes a Gateway's controller. A fault of one backend is left to the source.Backend.
func (b *routeBuilder) reportedRefusal(wanted Parent) string {
	for _, answer := range b.full.Status.Parents {
		if answer.ParentRef.from(b.full.Namespace).Ref != wanted.Ref {
			continue
		}
		for _, c := range answer.Conditions {
			rejected := c.Type == "Accepted" && wanted.Verdict == Rejected
			if c.Status == metav1.ConditionFalse && (rejected || (c.Type == "ResolvedRefs" && c.Reason == "RefNotPermitted" && !b.refusesBackend)) {
				return fmt.Sprintf("%s reports %s: %s", wanted.Ref, c.Reason, c.Message)
			}
		}
	}
	if wanted.Verdict == Undecided {
		return fmt.Sprintf("no controller has said whether %s accepts it", wanted.Ref)
	}
	return ""
}

// takes reports whether a listener may admit the route for a host, or for a name below it.
func (b binding) takes(host string) bool {
	if route := b.routes[host]; route != nil && isAdmitted(route) {
		return true
	}
	for name, route := range b.routes {
		if dnsname.CoversDeeply(host, name) && isAdmitted(route) {
			return true
		}
	}
	return false
}

func isAdmitted(route *source.Route) bool {
	return slices.ContainsFunc(route.Listeners, func(listener source.Listener) bool { return listener.Refusal == "" })
}

// refuse gives each of these hosts a route that says why the parent does not take it. It drops the other routes that
// no listener admits: a route that does not name its listeners is not at fault for those that are meant for others.
func (b binding) refuse(hosts []string) {
	explained := map[string]bool{}
	for name, route := range b.routes {
		if isAdmitted(route) {
			continue
		}
		covering := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return !dnsname.CoversDeeply(host, name) })
		if len(covering) == 0 {
			delete(b.routes, name)
		}
		for _, host := range covering {
			explained[host], route.Refusal = true, cmp.Or(route.Refusal, route.Listeners[0].Refusal)
		}
	}
	for _, host := range hosts {
		if explained[host] || (host == dnsname.AnyHost && !b.found) {
			continue
		}
		route := b.routes.For(host, b.common)
		if b.found {
			route.Refusal = cmp.Or(route.Refusal, fmt.Sprintf("no listener of %s takes %s", b.wanted.Ref, cmp.Or(host, "it")))
		}
		if host == dnsname.AnyHost {
			route.Rules = nil // They would seem to take the requests for every other route's host.
		}
	}
}

package claim

import (
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// protocols are those of the listeners that each kind of route can attach to.
var protocols = map[object.Kind][]string{
	object.HTTPRoute: {"HTTP", "HTTPS"},
	object.GRPCRoute: {"HTTP", "HTTPS"},
	object.TLSRoute:  {"TLS"},
	object.TCPRoute:  {"TCP", "TLS"},
	object.UDPRoute:  {"UDP"},
}

// anyHost is the host of a listener or route that names none.
const anyHost = ""

// route claims what the route's hosts have in common with the listeners that it is attached to.
// Each name points at the parents that serve it, and at no other.
func (r *reading) route(route *source.Route) {
	hosts := sync.OnceValue(func() []string { return r.routeHosts(route) }) // A route on no selected Gateway has no problems to report.
	targets := map[string][]string{}
	for _, parent := range route.Parents {
		// The parent is read first, so that the route depends on it also while it is turned away.
		listeners, addresses := r.parent(parent.Ref)
		if parent.Verdict == source.Undecided {
			addresses = nil // Nothing new is published, and nothing published is lost.
		}
		for _, listener := range listeners {
			if parent.Verdict == source.Rejected || !r.attaches(parent.Attachment, listener) {
				continue
			}
			for _, host := range hosts() {
				if name := intersect(host, dnsname.Fold(listener.Hostname)); name != anyHost {
					targets[name] = append(targets[name], addresses...)
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		r.point([]string{name}, targets[name])
	}
}

func (r *reading) routeHosts(route *source.Route) (names []string) {
	hosts, restricted := r.hostsFrom("gateway-hostname-source", route.Hostnames)
	for _, host := range r.withTemplate(hosts) {
		if name, ok := r.parse(host); ok {
			names = append(names, name)
		}
	}
	if len(route.Hostnames) == 0 && !restricted {
		names = append(names, anyHost)
	}
	return names
}

// parent returns the listeners and targets of a Gateway or ListenerSet, or nothing if it is missing or not selected.
func (r *reading) parent(ref object.Ref) (listeners []source.Listener, targets []string) {
	if ref.Kind == object.Gateway {
		if gateway := r.selectedGateway(ref); gateway != nil {
			return gateway.Listeners, r.targets(gateway.Annotations, gateway.Addresses)
		}
		return nil, nil
	}
	set, ok := r.get(ref).(*source.ListenerSet)
	if !ok || set.Gateway.Kind != object.Gateway {
		return nil, nil
	}
	gateway := r.selectedGateway(set.Gateway)
	if gateway == nil || !r.allows(gateway.ListenerSets, gateway.Ref.Namespace, ref.Namespace) {
		return nil, nil
	}
	return set.Listeners, r.targets(set.Annotations, r.targets(gateway.Annotations, gateway.Addresses))
}

func (r *reading) selectedGateway(ref object.Ref) *source.Gateway {
	picksIt := func(pick v1alpha1.GatewayRef) bool {
		return (pick.Namespace == "" || pick.Namespace == ref.Namespace) && (pick.Name == "" || pick.Name == ref.Name)
	}
	if picks := r.selector.gateways; len(picks) > 0 && !slices.ContainsFunc(picks, picksIt) {
		return nil
	}
	gateway, ok := r.get(ref).(*source.Gateway)
	if !ok || !r.selector.gatewayLabels.Matches(gateway.Labels) {
		return nil
	}
	return gateway
}

// attaches repeats the controller's test for one listener, since a route's status speaks only of the parent as a whole.
func (r *reading) attaches(wanted source.Attachment, listener source.Listener) bool {
	route := r.meta.Ref
	return (wanted.Section == "" || wanted.Section == listener.Name) &&
		(wanted.Port == 0 || wanted.Port == listener.Port) &&
		slices.Contains(protocols[route.Kind], listener.Protocol) &&
		(len(listener.Kinds) == 0 || slices.Contains(listener.Kinds, route.Kind)) &&
		r.allows(listener.Routes, wanted.Ref.Namespace, route.Namespace)
}

// allows reports whether an object in the namespace home admits one in the namespace guest.
func (r *reading) allows(allowed source.Namespaces, home, guest string) bool {
	switch allowed.From {
	case "All":
		return true
	case "Same":
		return home == guest
	case "Selector":
		selector, err := metav1.LabelSelectorAsSelector(allowed.Selector)
		return err == nil && allowed.Selector != nil && r.namespaceMatches(selector, guest)
	}
	return false
}

// intersect returns the narrower of two hosts, or anyHost if they have no name in common or neither names one.
func intersect(a, b string) string {
	switch {
	case covers(a, b):
		return b
	case covers(b, a):
		return a
	}
	return anyHost
}

func covers(wide, narrow string) bool {
	return wide == anyHost || dnsname.CoversDeeply(wide, narrow)
}

package gatewayapi

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// claim asks for what the route's hosts have in common with the listeners that it is attached to.
// Each name points at the parents that serve it, and at no other.
func (r *Route) claim(c source.Claimer) {
	hosts := sync.OnceValue(func() []string { return r.requestedHosts(c) }) // A route on no selected Gateway has no problems to report.
	get := selectedOnly(c)
	served := servedNames{parents: map[string][]int{}, addresses: make([][]string, len(r.Parents))}
	for i, wanted := range r.Parents {
		// The parent is read first, so that a rejected route depends on it too.
		parent := resolve(wanted.Ref, get)
		if parent.gateway == nil || wanted.Verdict == Rejected {
			continue
		}
		if wanted.Verdict == Accepted { // While Undecided, nothing new is published, and nothing published is lost.
			// Only under Portico's prefix: external-dns ignores its own on a route, so those that exist were never in force.
			served.addresses[i] = c.Targets(r.Annotations.Own(), parent.targets(c))
		}
		for _, listener := range parent.listeners {
			if !r.fits(wanted.Attachment, listener) || parent.refusal(listener, r.Ref.Namespace, get) != "" {
				continue
			}
			for _, name := range listener.common(hosts()) {
				served.add(name, i)
			}
		}
	}
	served.point(c)
}

// servedNames holds which of a route's parents serve each name.
type servedNames struct {
	// parents are rising indexes into addresses.
	parents   map[string][]int
	addresses [][]string
}

func (s servedNames) add(name string, parent int) {
	if name != dnsname.AnyHost && !slices.Contains(s.parents[name], parent) {
		s.parents[name] = append(s.parents[name], parent)
	}
}

// point claims the names that have the same parents together, so that they share one list of targets.
func (s servedNames) point(c source.Claimer) {
	groups := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(s.parents)) {
		key := fmt.Sprint(s.parents[name])
		groups[key] = append(groups[key], name)
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		var targets []string
		for _, parent := range s.parents[groups[key][0]] {
			targets = append(targets, s.addresses[parent]...)
		}
		c.Point(groups[key], targets)
	}
}

func (r *Route) requestedHosts(c source.Claimer) (names []string) {
	hosts, restricted := source.ChooseHosts(c, &r.Meta, "gateway-hostname-source", r.Hostnames)
	for _, host := range c.WithTemplate(hosts) {
		if name, ok := c.Parse(host); ok {
			names = append(names, name)
		}
	}
	if len(r.Hostnames) == 0 && !restricted {
		names = append(names, dnsname.AnyHost)
	}
	return names
}

func (p resolvedParent) targets(c source.Claimer) []string {
	targets := c.Targets(p.gateway.Annotations, p.gateway.Addresses)
	if p.set != nil {
		return c.Targets(p.set.Annotations, targets)
	}
	return targets
}

func byGateway(selection *v1alpha1.Selection) bool {
	return len(selection.Gateways) > 0 || selection.GatewaySelector != nil
}

// selectedOnly hides the Gateways that the DNSTarget does not select.
func selectedOnly(c source.Claimer) lookup {
	selection := c.Selection()
	return func(ref object.Ref) source.Object {
		if ref.Kind != object.Gateway {
			return c.Get(ref)
		}
		namesIt := func(pick v1alpha1.GatewayRef) bool {
			return (pick.Namespace == "" || pick.Namespace == ref.Namespace) && (pick.Name == "" || pick.Name == ref.Name)
		}
		if len(selection.Gateways) > 0 && !slices.ContainsFunc(selection.Gateways, namesIt) {
			return nil
		}
		if gateway := c.Get(ref); gateway != nil && selection.GatewayLabels.Matches(gateway.Metadata().Labels) {
			return gateway
		}
		return nil
	}
}

package gatewayapi

import (
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/source"
)

// claim asks for what the route's hosts have in common with the listeners that it is attached to.
// Each name points at the parents that serve it, and at no other.
func (r *Route) claim(c source.Claimer) {
	// A route on no selected Gateway has no problems to report.
	hosts := sync.OnceValue(func() []string { return source.RouteHosts(c, &r.Meta, r.Hostnames, len(r.Hostnames) == 0) })
	get := selectedOnly(c)
	served := source.NewServedNames(len(r.Parents))
	for i, wanted := range r.Parents {
		// The parent is read first, so that a rejected route depends on it too.
		parent := resolve(wanted.Ref, get)
		if parent.gateway == nil || wanted.Verdict == Rejected {
			continue
		}
		if wanted.Verdict == Accepted { // While Undecided, nothing new is published, and nothing published is lost.
			// Only under Portico's prefix: external-dns ignores its own on a route, so those that exist were never in force.
			served.Targets[i] = c.Targets(r.Annotations.Own(), parent.targets(c))
		}
		for _, listener := range parent.listeners {
			if !r.fits(wanted.Attachment, listener) || parent.refusal(listener, r.Ref.Namespace, get) != "" {
				continue
			}
			for _, name := range listener.common(hosts()) {
				served.Add(name, i)
			}
		}
	}
	served.Point(c)
}

// claim asks for the hosts of its own listeners.
func (g *Gateway) claim(c source.Claimer) {
	hosts := g.Annotations.List("hostname")
	for _, listener := range g.Listeners {
		hosts = source.AppendNonEmpty(hosts, listener.Hostname)
	}
	c.Point(c.WithTemplate(hosts), c.Targets(g.Annotations, g.Addresses))
}

func (p resolvedParent) targets(c source.Claimer) []string {
	targets := c.Targets(p.gateway.Annotations, p.gateway.Addresses)
	if p.set != nil {
		return c.Targets(p.set.Annotations, targets)
	}
	return targets
}

// unserved looks at all of the route's parents, selected or not, and says nothing while one of them is missing.
func unserved(one source.Object, objects source.Objects) iter.Seq[string] {
	return func(yield func(string) bool) {
		r := one.(*Route)
		annotation, annotated := r.Annotations.Find("hostname")
		if !annotated || (len(r.Parents) == 0 && !annotation.IsOwn()) {
			return
		}
		var listeners []Listener
		for _, wanted := range r.Parents {
			parent := resolve(wanted.Ref, objects.Get)
			if parent.gateway == nil || len(parent.listeners) == 0 {
				return
			}
			listeners = append(listeners, slices.DeleteFunc(slices.Clone(parent.listeners), func(l Listener) bool { return !r.fits(wanted.Attachment, l) })...)
		}
		for _, host := range source.SplitValues(annotation.Value) {
			name, err := dnsname.Parse(host) // An invalid name is reported as such.
			fits := err != nil || slices.ContainsFunc(listeners, func(listener Listener) bool { return len(listener.common([]string{name})) > 0 })
			if !fits && !yield(fmt.Sprintf("the annotation %q has no effect for %s: it fits no listener that the route asks for; "+
				"correct the name, or give the Gateway a listener for it", annotation.Key, name)) {
				return
			}
		}
	}
}

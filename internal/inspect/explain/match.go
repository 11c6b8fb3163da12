package explain

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// match is a rule with its object.
type match struct {
	hostClaim
	topology.Rule

	// doubt is why the rule may not take the request after all.
	doubt error
}

// match returns the rule that takes the request. A bare host that has none for "/" gets all of its rules.
func (w *way) match() []match {
	all := w.candidates()
	if w.Scheme == "" && w.Port != 0 {
		if i := slices.IndexFunc(w.Streams, func(stream topology.Stream) bool { return stream.Port == w.Port }); i >= 0 {
			own := hostClaim{&topology.Claim{Object: w.managedRef(), Entrance: w.Entrance}, topology.AnyHost}
			return []match{{hostClaim: own, Rule: topology.Rule{Type: topology.Connection, Backends: []topology.Backend{w.Streams[i].Backend}}}}
		}
		if slices.ContainsFunc(all, w.isOnPort) {
			all = slices.DeleteFunc(all, func(one match) bool { return !w.isOnPort(one) })
		}
	}
	var fitting []match
	for _, one := range all {
		if may, doubt := w.takes(one, cmp.Or(w.Path, "/")); may {
			fitting = append(fitting, match{one.hostClaim, one.Rule, doubt})
		}
	}
	if len(fitting) == 0 && w.Path == "" {
		return all
	}
	// The sort is stable, so of equals the oldest object's first rule wins.
	slices.SortStableFunc(fitting, func(a, b match) int { return slices.Compare(b.precedence(), a.precedence()) })
	return fitting[:min(len(fitting), 1)]
}

// candidates returns the rules for the request's host, scheme and port.
func (w *way) candidates() (all []match) {
	for _, claim := range w.claims {
		if !claim.routes(w.Host) || (len(claim.Listeners) > 0 && !slices.ContainsFunc(claim.Listeners, w.listens)) {
			continue
		}
		for _, rule := range claim.Rules {
			if w.isDirect() && w.Port != 0 {
				rule.Backends = slices.DeleteFunc(slices.Clone(rule.Backends), func(backend topology.Backend) bool { return backend.Port != w.servicePort() })
			}
			all = append(all, match{hostClaim: claim, Rule: rule})
		}
	}
	if w.IsNginx() {
		return nginxServer(all)
	}
	return all
}

// nginxServer keeps the rules of the nearest host, since nginx looks for the path only there.
// A canary makes no server, and one pattern makes patterns of all of a server's paths.
func nginxServer(all []match) []match {
	all = slices.DeleteFunc(all, func(one match) bool { return one.Conditional })
	if len(all) == 0 {
		return nil
	}
	nearest := all[0].host
	all = slices.DeleteFunc(all, func(one match) bool { return one.host != nearest })
	if slices.ContainsFunc(all, func(one match) bool { return one.Type == topology.RegularExpression }) {
		for i := range all {
			if all[i].Type != topology.Default {
				all[i].Type = topology.RegularExpression
			}
		}
	}
	return all
}

func (w *way) isOnPort(one match) bool {
	return slices.ContainsFunc(one.Listeners, func(listener topology.Listener) bool { return listener.Port == w.Port })
}

// passesOn reports whether connections reach the pods as they come, so that the protocol may be any.
func (w *way) passesOn() bool {
	return len(w.matches) > 0 && w.matches[0].Type == topology.Connection && w.matches[0].Object.Kind != object.GRPCRoute
}

// servicePort returns the request's port, or the Service's port that it is the node port of.
func (w *way) servicePort() string {
	for _, port := range w.Balancers[0].Ports {
		if port.NodePort == w.Port {
			return strconv.Itoa(int(port.Port))
		}
	}
	return strconv.Itoa(int(w.Port))
}

// listens goes by the protocol alone unless the Gateway has the port, since a Service may well put a listener on another.
func (w *way) listens(listener topology.Listener) bool {
	if listener.Port != w.Port && slices.Contains(w.Ports, w.Port) {
		return false
	}
	switch listener.Protocol {
	case "HTTP":
		return w.Scheme != secure
	case "HTTPS", "TLS":
		return w.Scheme != plain
	}
	return w.Port == 0 || w.Port == listener.Port
}

// failingListener returns one of a route's listeners for the request, if all of those fail a test.
func (w *way) failingListener(one match, works func(topology.Listener) bool) (failing topology.Listener, found bool) {
	for _, listener := range one.Listeners {
		if !w.listens(listener) {
			continue
		}
		if works(listener) {
			return listener, false
		}
		failing, found = listener, true
	}
	return failing, found
}

// precedence is higher for the rule that wins: the nearest host, then an exact path, then the longest.
func (m match) precedence() []int {
	flag := func(set bool) int {
		if set {
			return 1
		}
		return 0
	}
	return []int{
		flag(!m.Conditional), flag(m.Type != topology.Default), flag(m.host != topology.AnyHost && m.host[0] != '*'), len(m.host), flag(m.AliasOf == ""),
		flag(m.Type == topology.Exact), len(strings.TrimRight(m.Path, "/")), flag(m.Refusal == ""),
	}
}

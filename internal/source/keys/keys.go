// Package keys is the table of Portico's annotations, and finds those that have no effect where they stand.
package keys

import (
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
	"github.com/portico-k8s/portico/internal/source/service"
)

// Key is one line of the table.
type Key struct {
	// Name follows the prefix. A final "<x>" stands for any text.
	Name string
	On   Place
	Use  Use
}

// Use says what a key is for.
type Use int

// The values of Use.
const (
	// Names and Targets are for the lists that say what is published.
	Names Use = iota
	Targets
	// Setting is for any other key that the DNS part reads on a source.
	Setting
	// Other is for a key that users set for another part or a command.
	Other
	// Written is for a key that only Portico sets.
	Written
)

// ForDNS reports whether the DNS part reads the key on a source.
func (k Key) ForDNS() bool { return k.Use <= Setting }

// All has every annotation below source.OwnPrefix. Tests tie it to the docs and to the constants of the other parts.
var All = []Key{
	{"hostname", pointing, Names},
	{"internal-hostname", onKinds(object.Service), Names},
	{"target", addressed, Targets},
	{"target-ipv4", addressed, Targets},
	{"target-ipv6", addressed, Targets},
	{"ingress", Place{"Gateway of Istio", onKinds(object.IstioGateway).has}, Targets},
	{"ttl", sources, Setting},
	{"dns", sources, Setting},
	{"controller", sources, Setting},
	{"enabled", sources, Setting},
	{"dns-targets", sources, Setting},
	{"ingress-hostname-source", onKinds(object.Ingress), Setting},
	{"gateway-hostname-source", routes, Setting},
	{"access", onServices("NodePort Service", func(s *service.Service) bool { return s.Type == "NodePort" }), Setting},
	{"endpoints-type", onServices("headless Service", func(s *service.Service) bool { return s.Headless }), Setting},
	{"cloudflare-proxied", sources, Setting},
	{"alias", sources, Setting},
	{"aws-hosted-zone-id", sources, Setting},
	{"webhook-<x>", sources, Setting},
	{"set-identifier", sources, Setting},

	{"approve-removals", onKinds(object.DNSTarget, object.Router), Other},
	{"retry", onKinds(object.ClusterDNS), Other},
	{"ignore", anywhere, Other},

	{"applied", anywhere, Written},
	{"managed", anywhere, Written},
	{"serving", anywhere, Written},
	{"images", anywhere, Written},
	{"assigned-user", anywhere, Written},
	{"attempt", anywhere, Written},
	{"text", anywhere, Written},
}

// Place is the objects on which a key means something.
type Place struct {
	// Name completes "it counts only on a ...".
	Name string
	has  func(source.Object) bool
}

var (
	anywhere = Place{"any object", func(source.Object) bool { return true }}
	sources  = onSources("source", func(kind *source.Kind) bool { return kind.Claim != nil })
	routes   = onSources("route", func(kind *source.Kind) bool { return kind.Attaches })
	// A DNSEndpoint has its names and targets in its spec.
	pointing  = onSources("source other than DNSEndpoint", points)
	addressed = onSources("Gateway, ListenerSet or source other than DNSEndpoint", func(kind *source.Kind) bool { return points(kind) || kind.Parent })
)

func points(kind *source.Kind) bool { return kind.Claim != nil && kind.Name() != object.DNSEndpoint }

func onSources(name string, test func(*source.Kind) bool) Place {
	return Place{name, onKinds(kinds.Where(test)...).has}
}

func onKinds(listed ...object.Kind) Place {
	names := make([]string, len(listed))
	for i, kind := range listed {
		names[i] = string(kind)
	}
	return Place{strings.Join(names, " or "), func(one source.Object) bool { return slices.Contains(listed, one.Metadata().Ref.Kind) }}
}

func onServices(name string, test func(*service.Service) bool) Place {
	return Place{name, func(one source.Object) bool {
		s, ok := one.(*service.Service)
		return ok && test(s)
	}}
}

// Lookup finds a key by what follows its prefix.
func Lookup(name string) (Key, bool) {
	for _, key := range All {
		if stem, open := strings.CutSuffix(key.Name, "<x>"); name == key.Name || (open && len(name) > len(stem) && strings.HasPrefix(name, stem)) {
			return key, true
		}
	}
	return Key{}, false
}

// nearest returns the key that an unknown name was probably meant to be, if any is close.
func nearest(name string) (found string) {
	least := 0
	for _, key := range All {
		distance := levenshtein.Distance(strings.ToLower(name), key.Name, nil)
		if key.Use != Written && distance <= max(2, len(key.Name)/2) && (found == "" || distance < least) {
			found, least = key.Name, distance
		}
	}
	return found
}

// resemblesOwn reports whether another prefix was probably meant to be Portico's.
func resemblesOwn(prefix string) bool {
	prefix = strings.ToLower(prefix)
	return prefix == "portico/" || prefix == "portico.io/" || strings.HasSuffix(prefix, "."+source.OwnPrefix) ||
		levenshtein.Distance(prefix, source.OwnPrefix, nil) <= 2
}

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
	// Value and Effect are for the reference, in Markdown.
	Value, Effect string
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

const (
	boolean     = "`\"true\"` or `\"false\"`"
	nameSources = "`annotation-only` or `defined-hosts-only`"
)

// All has every annotation below source.OwnPrefix. The reference is generated from it, and a test ties it to the constants of the other parts.
var All = []Key{
	{"hostname", pointing, Names, "list", "Names to claim"},
	{"internal-hostname", onKinds(object.Service), Names, "list", "Names for the Service's cluster IPs"},
	{"target", addressed, Targets, "list", "Replaces the object's addresses. On a route it counts only with `portico.dev/`"},
	{"target-ipv4", addressed, Targets, "list", "Replaces the IPv4 addresses alone. Only with `portico.dev/`"},
	{"target-ipv6", addressed, Targets, "list", "Replaces the IPv6 addresses alone. Only with `portico.dev/`"},
	{"ingress", istioGateways, Targets, "`[namespace/]name`", "Takes the addresses of this Ingress in place of the Service's"},
	{"ttl", sources, Setting, "seconds or a duration", "Replaces the DNSTarget's `ttl`"},
	{"dns", sources, Setting, boolean, "Opts the object in or out"},
	{"controller", sources, Setting, "text", "Without `dns`, any value but `dns-controller` opts the object out"},
	{"enabled", sources, Setting, boolean, "Without `dns`, opts the object in or out"},
	{"dns-targets", sources, Setting, "list", "Only the DNSTargets with these names see the object"},
	{"ingress-hostname-source", onKinds(object.Ingress), Setting, nameSources, "Takes names from only the annotation, or only the spec"},
	{"gateway-hostname-source", routes, Setting, nameSources, "Takes names from only the annotation, or only the spec"},
	{"access", nodePorts, Setting, "`public` or `private`", "Takes only the nodes' ExternalIPs, or only their InternalIPs"},
	{"endpoints-type", headless, Setting, "`NodeExternalIP` or `HostIP`", "Takes the ExternalIPs, or the first InternalIP, of each endpoint's Node"},
	{"cloudflare-proxied", sources, Setting, boolean, "Replaces the DNSTarget's `cloudflare.proxied`"},
	{"alias", sources, Setting, boolean, "On Route 53, asks for alias records or a CNAME. `\"false\"` counts only with `portico.dev/`"},
	{"aws-hosted-zone-id", sources, Setting, "text", "On Route 53, the object is reported and not published unless `route53.zoneIDs` has this id"},
	{"webhook-<x>", sources, Setting, "text", "Is sent to a webhook provider as the property `webhook/<x>`"},
	{"set-identifier", sources, Setting, "text", "Not supported: the object is reported as `RoutingPolicy`, and not published"},

	{"approve-removals", onKinds(object.DNSTarget, object.Router), Other, "`status.heldRemovals.id`", "Releases those removals. `portico approve` sets it"},
	{"retry", onKinds(object.ClusterDNS), Other, "text", "Tries a failed change again, each time the value changes"},
	{"ignore", anywhere, Other, "list of codes", "Suppresses these findings of `doctor` on the object"},

	{Name: "applied", On: anywhere, Use: Written},
	{Name: "managed", On: anywhere, Use: Written},
	{Name: "serving", On: anywhere, Use: Written},
	{Name: "images", On: anywhere, Use: Written},
	{Name: "assigned-user", On: anywhere, Use: Written},
	{Name: "attempt", On: anywhere, Use: Written},
	{Name: "text", On: anywhere, Use: Written},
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

	istioGateways = Place{"Gateway of Istio", onKinds(object.IstioGateway).has}
	nodePorts     = onServices("NodePort Service", func(s *service.Service) bool { return s.Type == "NodePort" })
	headless      = onServices("headless Service", func(s *service.Service) bool { return s.Headless })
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

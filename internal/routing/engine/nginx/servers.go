package nginx

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// Servers holds nginx's server blocks by each of their names. A name may be a wildcard, and the default server's is empty.
type Servers map[string]*Server

// Server is what holds for one host.
type Server struct {
	Host string
	// Ingresses are those with a rule for it, the oldest first.
	Ingresses []*Ingress
	// Locations are in the order in which they are tried. The last one matches every path.
	Locations []*Location
	// Regex says that one Ingress has made every path a regular expression that ignores case.
	Regex bool
	// Duplicate is an Ingress that gives a location a second time, for which nginx refuses its whole configuration.
	Duplicate *Ingress

	// HasTLS says that an Ingress with a rule for it has a tls section.
	HasTLS bool
	// ClientCAOf and AppRootOf are the Ingresses whose annotation counts. They may be nil.
	ClientCAOf, AppRootOf *Ingress
	// RedirectsTo, if set, is the server with or without www to which this one sends every request. It then has no locations.
	RedirectsTo *Server
}

// Location is one path of a server.
type Location struct {
	// Path matches as a prefix of the text, unless Exact or the server's Regex is set.
	Path  string
	Exact bool
	// AddsSlash says that it only redirects to its path with a final slash.
	AddsSlash bool
	// Health says that it answers the load balancer's probe.
	Health bool

	// Ingress is nil where none has a say.
	Ingress *Ingress
	// Written is the path of the rule, and Rule and Index are its place. Written is empty for what no rule takes.
	Written     string
	Rule, Index int
	// Backend is zero for the controller's default backend.
	Backend traffic.Backend
}

// Find returns the server that takes a host.
func (s Servers) Find(host string) *Server {
	return cmp.Or(s[host], s[dnsname.WildcardFor(host)], s[""])
}

// RedirectsToHTTPS names the annotation or the setting by which a location answers plain HTTP for a host with a redirect, or returns "".
func (s Servers) RedirectsToHTTPS(host string, location *Location, config Config) string {
	if location.Ingress == nil || config.lists("no-tls-redirect-locations", location.Path) {
		return ""
	}
	if forced, by := location.Ingress.switched("force-ssl-redirect", config); forced {
		return by
	}
	hasTLS := func(name string) bool { return host != "" && s[name] != nil && s[name].HasTLS }
	if on, by := location.Ingress.switched("ssl-redirect", config); on && (hasTLS(host) || hasTLS(dnsname.WildcardFor(host))) {
		return by
	}
	return ""
}

// Rewrite returns the target to which the location rewrites paths, or "".
func (l *Location) Rewrite() string {
	if l.Ingress == nil || l.Ingress.Get("rewrite-target") == l.Path || (l.Written == "" && len(l.Ingress.Spec.Rules) == 0) {
		return ""
	}
	return l.Ingress.Get("rewrite-target")
}

// Redirect returns the URL to which the location sends every request, or "".
func (l *Location) Redirect() string {
	if l.Ingress == nil || len(l.Ingress.Spec.Rules) == 0 {
		return ""
	}
	return l.Ingress.Redirect
}

// SkipsAuth reports whether the location asks for no password and no session, whatever its Ingress says.
func (l *Location) SkipsAuth(config Config) bool { return config.lists("no-auth-locations", l.Path) }

func (l *Location) isRegex() bool {
	return l.Rewrite() != "" || (l.Ingress != nil && len(l.Ingress.Spec.Rules) > 0 && l.Ingress.On("use-regex"))
}

// BuildServers lays the Ingresses out as ingress-nginx does. They must come with the oldest first. Canaries add no location.
// With ownPaths, a path that one namespace has on a host is not given to another even with another path type, which is the webhook's rule.
func BuildServers(ingresses []*Ingress, ownPaths bool) Servers {
	servers := Servers{"": {Locations: []*Location{{Path: "/"}}}}
	for _, ingress := range ingresses {
		if ingress.On("canary") {
			continue
		}
		fallback := traffic.BackendOf(ingress.Namespace, ingress.Spec.DefaultBackend)
		// An Ingress with no rules comes before even an older rule for every host.
		root := servers[""].Locations[0]
		free := root.Ingress == nil || (root.Written != "" && (!ownPaths || root.Ingress.Namespace == ingress.Namespace))
		if len(ingress.Spec.Rules) == 0 && fallback.Service != "" && free && !ingress.yields("", "/") {
			*root = Location{Path: "/", Ingress: ingress, Backend: fallback}
		}
		for index, rule := range ingress.Spec.Rules {
			if servers[rule.Host] == nil {
				servers[rule.Host] = &Server{Host: rule.Host, Locations: []*Location{{Path: "/", Ingress: ingress, Backend: fallback}}}
			}
			servers[rule.Host].addRule(ingress, index, ownPaths)
		}
	}
	hosts := slices.Sorted(maps.Keys(servers))
	for _, host := range hosts {
		servers[host].arrange()
	}
	for _, add := range []func(*Server){servers.addWWW, servers.addAliases} {
		for _, host := range hosts {
			add(servers[host])
		}
	}
	return servers
}

func (s *Server) addRule(ingress *Ingress, index int, ownPaths bool) {
	rule := ingress.Spec.Rules[index]
	if len(s.Ingresses) == 0 || s.Ingresses[len(s.Ingresses)-1] != ingress {
		s.Ingresses = append(s.Ingresses, ingress)
	}
	s.HasTLS = s.HasTLS || len(ingress.Spec.TLS) > 0
	if rule.HTTP == nil && s.Host != "" {
		return
	}
	// A broken one closes the host, even after one that is sound.
	if ca := ingress.ClientCA; ca != nil && (s.ClientCAOf == nil || (ca.Broken && !s.ClientCAOf.ClientCA.Broken)) {
		s.ClientCAOf = ingress
	}
	if rule.HTTP == nil {
		return
	}
	for at, path := range rule.HTTP.Paths {
		// ingress-nginx takes ImplementationSpecific for Prefix.
		exact, written := path.PathType != nil && *path.PathType == networkingv1.PathTypeExact, cmp.Or(path.Path, "/")
		if backend := traffic.BackendOf(ingress.Namespace, &path.Backend); backend.Service != "" && !ingress.yields(s.Host, written) {
			s.add(&Location{Path: written, Exact: exact, Ingress: ingress, Written: written, Rule: index, Index: at, Backend: backend}, ownPaths)
		}
	}
}

// add compares a location only with the first of its path, as ingress-nginx does.
func (s *Server) add(location *Location, ownPaths bool) {
	if ownPaths && slices.ContainsFunc(s.Locations, func(other *Location) bool {
		return other.Written != "" && strings.TrimSuffix(other.Written, "/") == strings.TrimSuffix(location.Written, "/") &&
			other.Ingress.Namespace != location.Ingress.Namespace
	}) {
		return
	}
	switch at := slices.IndexFunc(s.Locations, func(other *Location) bool { return other.Path == location.Path }); {
	case at < 0 || s.Locations[at].Exact != location.Exact:
		s.Locations = append(s.Locations, location)
	case s.Locations[at].Written == "" && (s.Host != "" || s.Locations[at].Ingress == nil):
		s.Locations[at] = location
	}
}

// arrange turns each Prefix into a location for the path itself and one for what is below it, and sorts all.
func (s *Server) arrange() {
	exact := map[string]bool{}
	for _, location := range s.Locations {
		exact[location.Path] = exact[location.Path] || location.Exact
	}
	slices.SortStableFunc(s.Locations, func(a, b *Location) int { return cmp.Or(len(b.Path)-len(a.Path), cmp.Compare(b.Path, a.Path)) })
	var all []*Location
	for _, location := range s.Locations {
		if s.AppRootOf == nil && location.Ingress != nil && len(location.Ingress.Spec.Rules) > 0 && strings.HasPrefix(location.Ingress.Get("app-root"), "/") {
			s.AppRootOf = location.Ingress
		}
		if location.Path == "/" || location.Exact || location.isRegex() {
			all = append(all, location)
			continue
		}
		below, itself := *location, *location
		below.Path, itself.Exact = strings.TrimSuffix(location.Path, "/")+"/", true
		all = append(all, &below)
		if !exact[location.Path] {
			all = append(all, &itself)
		}
	}
	s.Locations, s.Regex = all, slices.ContainsFunc(all, (*Location).isRegex)
	if !s.Regex {
		s.arrangeByText()
	}
}

// arrangeByText gives nginx's order of locations that are no regular expressions: an exact one, or else the longest.
func (s *Server) arrangeByText() {
	type key struct {
		path  string
		exact bool
	}
	place := map[*Ingress]int{}
	for i, ingress := range s.Ingresses {
		place[ingress] = i + 1
	}
	slices.SortStableFunc(s.Locations, func(a, b *Location) int { return place[a.Ingress] - place[b.Ingress] })
	if s.Host == "" {
		s.Locations = append(s.Locations, &Location{Path: "/healthz", Health: true})
	}
	seen := map[key]bool{}
	s.Locations = slices.DeleteFunc(s.Locations, func(location *Location) bool {
		repeated := seen[key{location.Path, location.Exact}]
		if seen[key{location.Path, location.Exact}] = true; repeated {
			s.Duplicate = cmp.Or(s.Duplicate, location.Ingress)
		}
		return repeated
	})
	for _, location := range s.Locations {
		bare, hasSlash := strings.CutSuffix(location.Path, "/")
		if hasSlash && bare != "" && !seen[key{bare, true}] && !seen[key{bare, false}] && location.Ingress.Broken == "" {
			seen[key{bare, true}] = true
			s.Locations = append(s.Locations, &Location{Path: bare, Exact: true, AddsSlash: true, Ingress: location.Ingress})
		}
	}
	rank := map[bool]int{true: -1}
	slices.SortStableFunc(s.Locations, func(a, b *Location) int { return cmp.Or(rank[a.Exact]-rank[b.Exact], len(b.Path)-len(a.Path)) })
}

// WWWTwin returns the name that from-to-www-redirect sends to a host. It is empty for a wildcard, and for no host.
func WWWTwin(host string) string {
	if host == "" || dnsname.IsWildcard(host) {
		return ""
	}
	if bare, hasWWW := strings.CutPrefix(host, "www."); hasWWW {
		return bare
	}
	return "www." + host
}

func (s Servers) addWWW(server *Server) {
	other := WWWTwin(server.Host)
	at := slices.IndexFunc(server.Locations, func(l *Location) bool { return l.Written != "" && l.Ingress.On("from-to-www-redirect") })
	if at >= 0 && other != "" && s[other] == nil {
		s[other] = &Server{Host: other, RedirectsTo: server, Ingresses: []*Ingress{server.Locations[at].Ingress}}
	}
}

func (s Servers) addAliases(server *Server) {
	at := slices.IndexFunc(server.Ingresses, func(ingress *Ingress) bool { return ingress.Get("server-alias") != "" })
	if at < 0 {
		return
	}
	for _, alias := range object.SplitList(server.Ingresses[at].Get("server-alias")) {
		if name, err := dnsname.Parse(alias); err == nil && s[name] == nil {
			s[name] = server
		}
	}
}

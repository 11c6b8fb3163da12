package traefik

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// table is Traefik's routers. Those of one host are in the order of their priority, which is higher for a name than for a wildcard.
type table struct {
	routes       map[string][]*route
	passthroughs map[string]*passthrough
	// witnesses are services of the provider. That one of them exists shows that it has loaded, and names things as expected.
	witnesses  []string
	minVersion string
	// rejectsOtherHosts ends the handshake for a name that has no entry in routes.
	rejectsOtherHosts bool
	// relays holds, by its path on loopback, each address of global-auth-url that has a sign-in page.
	relays map[string]*globalAuth
	// closed holds, by Ingress, why its paths answer 503.
	closed map[string]string
}

// The least priorities of a name's and a wildcard's routers. Those for all hosts are negative, so that they come after a Gateway's.
const (
	namePriority     = 2_000_000
	wildcardPriority = 1_000_000
)

// builder turns nginx's servers and locations into routers.
type builder struct {
	*provider
	*table
	servers nginx.Servers
	// canaries holds each canary by the backend from which it takes a share.
	canaries map[traffic.Backend]*nginx.Ingress
}

// Routes returns the file of routers that serve the Ingresses as ingress-nginx would. closed says, by Ingress, for which annotation
// its paths answer 503. The file holds the hashes of passwords. It depends on no Service and no ConfigMap.
func Routes(settings *Settings, objects traffic.Objects) (file []byte, closed map[string]string) {
	built := build(settings, objects)
	return built.file(), built.closed
}

func build(settings *Settings, objects traffic.Objects) *table {
	if settings.OnlyCloses {
		return closingTable(settings, objects)
	}
	config := settings.nginxConfig()
	ingresses := nginx.Parse(config, objects)
	b := builder{
		provider: &provider{settings: settings, config: config, objects: objects},
		table:    &table{routes: map[string][]*route{}, passthroughs: map[string]*passthrough{}, closed: map[string]string{}},
		servers:  nginx.BuildServers(ingresses, true),
	}
	b.minVersion, b.rejectsOtherHosts, b.relays = tlsVersions[settings.MinTLS], nginx.IsOn(config[nginx.KeyRejectHandshake]), map[string]*globalAuth{}
	b.register(ingresses)
	b.findCanaries(ingresses)
	for _, host := range slices.Sorted(maps.Keys(b.servers)) {
		b.addServer(host, b.servers[host])
	}
	if len(b.witnesses) == 0 {
		b.witnesses = []string{"unavailable-service" + providerSuffix}
	}
	return b.table
}

func (b *builder) addServer(host string, server *nginx.Server) {
	routes := b.routesOf(host, server, false)
	if b.passesTLS(host, server) {
		routes = append(routes, b.addPassthrough(host, server))
	} else {
		routes = append(routes, b.routesOf(host, server, true)...)
	}
	for i, r := range routes {
		switch r.host, r.priority = host, -1-i; {
		case dnsname.IsWildcard(host):
			r.priority += wildcardPriority + len(routes)
		case host != "":
			r.priority += namePriority + len(routes)
		}
	}
	b.routes[host] = routes
}

// ending returns a route that these steps answer.
func ending(ingress *nginx.Ingress, path string, steps ...step) *route {
	return &route{path: path, steps: steps, service: noService, about: traffic.Outcome{Ingress: ingress.String()}}
}

// unreached ends steps of which the last should have answered.
var unreached = refuse(traffic.StatusServiceUnavailable, "")

func (b *builder) routesOf(host string, server *nginx.Server, secure bool) (routes []*route) {
	auth, closedBy := b.clientAuthOf(host, server, secure)
	switch {
	case server.RedirectsTo != nil:
		routes = wwwRoutes(server)
	case closedBy != "":
		b.closed[server.ClientCAOf.String()] = closedBy
		routes = []*route{ending(server.ClientCAOf, "", refuse(traffic.StatusForbidden, closedBy))}
	default:
		if slices.ContainsFunc(server.Ingresses, isGuarded) {
			routes = append(routes, ending(nil, hiddenDots, refuse(traffic.StatusBadRequest, "")))
		}
		if of := server.AppRootOf; of != nil {
			target := "${scheme}://${host}${port}" + literal(of.Get("app-root"))
			routes = append(routes, ending(of, "^/$", redirect(target, false, nginx.Prefix+"app-root"), unreached))
		}
		joined := b.joinedLocations(host, server)
		for _, location := range server.Locations {
			if !location.Exact || joined[location] == nil {
				routes = append(routes, b.locationRoutes(place{b, host, server, location, joined[location], secure})...)
			}
		}
	}
	for _, r := range routes {
		if r.secure, r.clientAuth = secure, auth; server.ClientCAOf != nil {
			r.about.Guards.Certificate = server.ClientCAOf.ClientCA.Secret
		}
	}
	return routes
}

// joinedLocations pairs the two locations of each Prefix, in both directions, where one router can serve both. Each router makes every reload slower.
func (b *builder) joinedLocations(host string, server *nginx.Server) map[*nginx.Location]*nginx.Location {
	type rule struct {
		ingress     *nginx.Ingress
		rule, index int
	}
	joined, exact := map[*nginx.Location]*nginx.Location{}, map[rule]*nginx.Location{}
	for _, location := range server.Locations {
		switch of := (rule{location.Ingress, location.Rule, location.Index}); {
		case server.Regex || location.Written == "":
		case location.Exact:
			exact[of] = location
		case exact[of] != nil && exact[of].SkipsAuth(b.config) == location.SkipsAuth(b.config) &&
			b.servers.RedirectsToHTTPS(host, exact[of], b.config) == b.servers.RedirectsToHTTPS(host, location, b.config):
			joined[location], joined[exact[of]] = exact[of], location
		}
	}
	return joined
}

// isGuarded reports whether an Ingress asks anything of its clients beyond a certificate.
func isGuarded(ingress *nginx.Ingress) bool {
	return ingress.Allow != nil || ingress.Deny != nil || ingress.Users != nil || ingress.AuthURL != "" ||
		ingress.Broken != "" || len(ingress.Opaque(false)) > 0
}

func wwwRoutes(server *nginx.Server) []*route {
	to := func(scheme string) *route {
		target := scheme + "://" + server.RedirectsTo.Host + "${port}${uri}"
		return ending(server.Ingresses[0], "", redirect(target, true, nginx.Prefix+"from-to-www-redirect"), unreached)
	}
	forwarded := to("https")
	forwarded.when = forwardedHTTPS
	return []*route{forwarded, to("${scheme}")}
}

var clientAuthTypes = map[string]string{"on": "RequireAndVerifyClientCert", "optional": "VerifyClientCertIfGiven", "optional_no_ca": "RequestClientCert"}

// clientAuthOf gives all of a host's routers the same TLS options, since Traefik drops those that differ.
func (b *builder) clientAuthOf(host string, server *nginx.Server, secure bool) (auth *clientAuth, closedBy string) {
	if server.ClientCAOf == nil {
		return nil, ""
	}
	switch ca := server.ClientCAOf.ClientCA; {
	case ca.Broken || (secure && host == "" && ca.Mode == "on"): // Traefik has no TLS options for "any other host".
		return nil, nginx.Prefix + "auth-tls-secret"
	case secure && host != "" && ca.Mode != "off":
		return &clientAuth{CAFiles: []string{ca.PEM}, Type: clientAuthTypes[ca.Mode], secret: ca.Secret}, ""
	}
	return nil, ""
}

// passesTLS reports whether a host's TLS goes to its backend. A later namespace cannot have it so.
func (b *builder) passesTLS(host string, server *nginx.Server) bool {
	if host != server.Host || host == "" || dnsname.IsWildcard(host) || server.RedirectsTo != nil {
		return false
	}
	root := server.Root()
	return root.Written != "" && isTrue(root.Ingress, "ssl-passthrough") && root.Ingress.Namespace == server.Ingresses[0].Namespace
}

// addPassthrough enforces the ranges on the connection, and closes a host with any other guard. The route that it returns takes what ends at Traefik.
func (b *builder) addPassthrough(host string, server *nginx.Server) *route {
	root := server.Root()
	ingress, cause := root.Ingress, nginx.Prefix+"ssl-passthrough"
	rest := ending(ingress, "", refuse(traffic.StatusServiceUnavailable, cause))
	rest.secure, rest.withoutSNI = true, true
	unguardable := slices.ContainsFunc(server.Ingresses, func(other *nginx.Ingress) bool {
		otherRanges := isGuarded(other) && (!slices.Equal(other.Allow, ingress.Allow) || !slices.Equal(other.Deny, ingress.Deny))
		logsIn := other.Users != nil || other.Get("auth-url") != "" || (other.ClientCA != nil && other.ClientCA.Mode == "on")
		opaque := b.unaccepted(slices.Concat(other.Opaque(false), other.Opaque(true))) != ""
		return other.Namespace == ingress.Namespace && (otherRanges || logsIn || opaque || other.Broken != "")
	})
	if unguardable || ingress.AuthURL != "" || b.collides(ingress, root.Backend) {
		b.closed[ingress.String()] = cause
		return rest
	}
	passed := &passthrough{host: host, service: b.service(serviceName(ingress, root.Backend), root.Backend), about: rest.about}
	passed.service.missing = passed.service.backend == "" || (snippetOf(ingress) != "" && !b.settings.parsesSnippets())
	if ingress.Allow != nil || ingress.Deny != nil {
		guard := allowList(ingress, nil)
		passed.allow, passed.run = &ipAllowList{SourceRange: guard.own.IPAllowList.SourceRange}, guard.run
		passed.about.Guards.Ranges = slices.Concat(ingress.Allow, ingress.Deny)
	}
	b.passthroughs[host] = passed
	return rest
}

// unaccepted returns the first of the guards that Traefik cannot enforce whose loss was not accepted, or "".
func (b *builder) unaccepted(guards []traffic.Doubt) string {
	if at := slices.IndexFunc(guards, func(guard traffic.Doubt) bool { return !b.settings.Accepted.Covers(guard) }); at >= 0 {
		return guards[at].Cause
	}
	return ""
}

func (b *builder) findCanaries(ingresses []*nginx.Ingress) {
	b.canaries = map[traffic.Backend]*nginx.Ingress{}
	for _, canary := range ingresses {
		for host, path := range traffic.Paths(canary.Ingress) {
			if !isTrue(canary, "canary") || b.servers[host] == nil {
				continue
			}
			for _, location := range b.servers[host].Locations {
				if location.Written == cmp.Or(path.Path, "/") && location.Ingress.Namespace == canary.Namespace {
					b.canaries[location.Backend] = cmp.Or(b.canaries[location.Backend], canary)
				}
			}
		}
	}
}

// choice is one of the services that a location's requests may go to.
type choice struct {
	when   condition
	suffix string
}

// canaryChoices are in nginx's order: the header, the cookie and the weight. The provider has no canary while that has no pods,
// and Traefik then drops these routers in favour of the plain one.
func canaryChoices(canary *nginx.Ingress) (choices []choice) {
	if canary == nil {
		return []choice{{}}
	}
	header, cookie := canary.Get("canary-by-header"), canary.Get("canary-by-cookie")
	switch value, pattern := canary.Get("canary-by-header-value"), canary.Get("canary-by-header-pattern"); {
	case header == "":
	case value != "":
		choices = append(choices, choice{withHeader(header, "^"+regexp.QuoteMeta(value)+"$"), "-canary"})
	case pattern != "":
		choices = append(choices, choice{withHeader(header, pattern), "-canary"})
	default:
		choices = append(choices, choice{withHeader(header, "^always$"), "-canary"}, choice{withHeader(header, "^never$"), ""})
	}
	if start := `(^|;\s*)` + regexp.QuoteMeta(cookie); cookie != "" {
		choices = append(choices, choice{withHeader("Cookie", start+"=always(;|$)"), "-canary"}, choice{withHeader("Cookie", start+"=never(;|$)"), ""})
	}
	return append(choices, choice{suffix: "-wrr"}, choice{})
}

package traefik

import (
	"regexp"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// place is one of nginx's locations, for one host and one scheme.
type place struct {
	*builder
	host     string
	server   *nginx.Server
	location *nginx.Location
	// itself, if set, is the exact location of the same Prefix, which has no router of its own.
	itself *nginx.Location
	secure bool
}

// locationRoutes returns the routers for a location. Where a request could fall through to another location when Traefik
// drops them, the last takes all of its paths and needs nothing from the provider.
func (b *builder) locationRoutes(p place) []*route {
	location, ingress := p.location, p.location.Ingress
	path, readable := p.pattern()
	switch {
	case location.Health:
		return []*route{{path: path, service: pingService}}
	case location.AddsSlash:
		return []*route{ending(ingress, path, redirect("${scheme}://${host}${port}${path}/${query}", true, ""), unreached)}
	case ingress == nil:
		return p.defaultRoutes()
	case !readable && !isGuarded(ingress):
		return nil
	}
	closedBy := p.closedBy()
	if !readable {
		closedBy = nginx.Prefix + "use-regex"
	}
	if closedBy == "" {
		return p.servingRoutes(path)
	}
	closed := ending(ingress, path, refuse(traffic.StatusServiceUnavailable, closedBy))
	if by := p.servers.RedirectsToHTTPS(p.host, location, p.config); by != "" && !p.secure && ingress.Broken == "" {
		closed.steps = slices.Insert(closed.steps, 0, toHTTPS(by))
	}
	if p.passthroughs[p.host] == nil && !p.passesTLS(p.host, p.server) {
		b.closed[ingress.String()] = closedBy
	}
	return []*route{closed}
}

// pattern returns the paths of the location. For an expression that only PCRE can read, it returns all that may be among them.
func (p place) pattern() (pattern string, readable bool) {
	expression := "^" + regexp.QuoteMeta(p.location.Path)
	switch {
	case p.location.Path == "/" && (p.server.Regex || !p.location.Exact):
		return "", true
	case p.server.Regex:
		expression = "(?i)^" + p.location.Path
	case p.itself != nil && p.itself.Path != p.location.Path:
		expression = "^" + regexp.QuoteMeta(p.itself.Path) + "(?:/|$)"
	case p.location.Exact:
		expression += "$"
	}
	pattern, err := decodedAlike(expression)
	if err == nil {
		_, err = regexp.Compile(pattern)
	}
	if err != nil {
		pattern, _ = decodedAlike("(?i)^" + regexp.QuoteMeta(traffic.LiteralStart(p.location.Path))) // Quoted text always parses.
	}
	return pattern, err == nil
}

// closedBy returns why the location cannot be served as its Ingress asks, or "".
func (p place) closedBy() string {
	ingress := p.location.Ingress
	unenforced, snippet := ingress.Opaque(false), snippetOf(ingress) != ""
	// The provider runs a host's server-snippet, whoever wrote it, in the middleware that also asks auth-url.
	runsSnippets := p.settings.parsesSnippets() && (p.asksSession() || p.settings.runsSnippets())
	for _, other := range p.server.Ingresses {
		hasSnippet := other.Get("server-snippet") != ""
		if snippet = snippet || hasSnippet; other.Namespace == ingress.Namespace || other == p.server.ClientCAOf || (hasSnippet && runsSnippets) {
			unenforced = append(unenforced, other.Opaque(true)...)
		}
	}
	switch cause := p.unaccepted(unenforced); {
	case ingress.Broken != "":
		return ingress.Broken
	case cause != "":
		return cause
	case snippet && runsSnippets && !p.settings.runsSnippets():
		return ingress.AuthBy
	case p.collides(ingress, p.location.Backend) || (len(ingress.Spec.Rules) == 0 && ingress != p.catchAll):
		return "name-collision"
	case len(ingress.Spec.Rules) == 0 && p.option("defaultbackendservice") != "":
		return "defaultbackendservice"
	}
	return p.skips(ingress)
}

func (p place) asksSession() bool {
	return p.location.Ingress.AuthURL != "" && !p.location.SkipsAuth(p.config)
}

// defaultService returns the controller's default backend.
func (p place) defaultService() (_ service, exists bool) {
	name := p.option("defaultbackendservice")
	if name == "" || p.catchAll != nil {
		return noService, false
	}
	found := p.service("default-backend", traffic.Backend{Service: name})
	found.missing = found.backend == ""
	return found, true
}

// defaultRoutes take what no Ingress does. Without them Traefik answers 404.
func (p place) defaultRoutes() []*route {
	to, exists := p.defaultService()
	if !exists {
		return nil
	}
	all := &nginx.Ingress{Deny: p.config.Ranges("block-cidrs"), DeniedBy: "block-cidrs"}
	guards := traffic.Guards{Ranges: all.Deny}
	guards.MaxBodyBytes, _ = nginx.ParseSize(p.config.Get(nginx.KeyBodySize))
	var routes []*route
	for _, way := range p.rangeChecks(all) {
		if guards.MaxBodyBytes > 0 {
			way.steps = append(way.steps, limitBody(guards.MaxBodyBytes, nginx.KeyBodySize))
		}
		routes = append(routes, &route{when: way.when, steps: way.steps, service: to, about: traffic.Outcome{Guards: guards}})
	}
	return routes
}

// target returns the service that the location leads to. It is noService for a 404.
func (p place) target() (to service, choices []choice) {
	ingress, backend := p.location.Ingress, p.location.Backend
	switch {
	case p.location.Written != "":
		to = p.service(serviceName(ingress, backend), backend)
		if len(p.witnesses) < 3 && !slices.Contains(p.witnesses, to.name) && isNeverSkipped(ingress) {
			p.witnesses = append(p.witnesses, to.name)
		}
		return to, canaryChoices(p.canaries[backend])
	case backend.Service != "":
		to = p.service(defaultBackendName(ingress), backend)
	default:
		to, _ = p.defaultService()
	}
	return to, []choice{{}}
}

func (p place) servingRoutes(path string) (routes []*route) {
	ingress, theirs := p.location.Ingress, p.routerOf(p.location)
	if redirects := p.redirects(theirs, path); redirects != nil {
		return []*route{ending(ingress, path, append(redirects, unreached)...), ending(ingress, path, unreached)}
	}
	var first []step
	if p.server.ClientCAOf != nil {
		first = append(first, clearCertificateHeaders)
	}
	if by := p.servers.RedirectsToHTTPS(p.host, p.location, p.config); by != "" && !p.secure {
		first = append(first, theirs.toHTTPS(by))
	}
	to, choices := p.target()
	last, rest := slices.Concat(p.rewrites(theirs, path), theirs.after(p.secure)), unreached
	if p.location.Backend.Service == "" {
		rest = refuse(traffic.StatusNotFound, "")
	}
	if to == noService {
		if last = []step{rest}; first == nil && !isGuarded(ingress) && !p.hasOuterRoutes() {
			return nil // This leaves the host's other paths to a Gateway.
		}
	}
	about := traffic.Outcome{Ingress: ingress.String(), Guards: p.guards(theirs), Doubts: slices.Concat(theirs.doubts(), p.snippetDoubts())}
	for _, way := range p.ways(theirs) {
		for _, choice := range choices {
			r := &route{path: path, when: way.when.and(choice.when), steps: slices.Concat(first, theirs.before(), way.steps, last), service: to, about: about}
			r.service.name = strings.Replace(to.name, "@", choice.suffix+"@", 1)
			if _, set := ingress.Annotations[nginx.Prefix+"enable-access-log"]; set {
				r.accessLog = new(isTrue(ingress, "enable-access-log"))
			}
			routes = append(routes, r)
		}
	}
	if path == "" && !p.hasOuterRoutes() && !theirs.addsHeaders() && theirs.before() == nil {
		return routes // Nothing else could take the requests.
	}
	for _, needed := range routes[0].steps {
		if needed.missing != "" {
			rest.run = refuse(rest.own.IPAllowList.RejectStatusCode, needed.missing).run
		}
	}
	return append(routes, ending(ingress, path, rest))
}

// hasOuterRoutes reports whether a wildcard's router, or one for all hosts, could take what the host's own leave.
func (p place) hasOuterRoutes() bool {
	all := p.servers[""]
	return p.host == "" || len(all.Ingresses) > 0 || all.Root().Ingress != nil || p.option("defaultbackendservice") != "" ||
		(!dnsname.IsWildcard(p.host) && p.servers[dnsname.WildcardFor(p.host)] != nil)
}

// redirects returns the steps of a location that serves nothing itself.
func (p place) redirects(theirs provided, path string) []step {
	ingress, target := p.location.Ingress, p.location.Redirect()
	permanent := ingress.RedirectBy == nginx.Prefix+"permanent-redirect"
	switch own := redirect(strings.ReplaceAll(literal(target), "$$request_uri", "${uri}"), permanent, ingress.RedirectBy); {
	case target != "" && ingress.Annotations[ingress.RedirectBy+"-code"] != "" && !strings.Contains(target, "$request_uri"):
		return []step{theirs.step("redirect", own.run)} // A file cannot choose the status.
	case target != "":
		return []step{own}
	case nginx.IsURL(p.location.Rewrite()) && nginx.IsPlainTarget(p.location.Rewrite()):
		return rewriteToURL(path, p.location.Rewrite())
	}
	return nil
}

func (p place) rewrites(theirs provided, path string) []step {
	target, prefix := p.location.Rewrite(), p.location.Ingress.Get("x-forwarded-prefix")
	switch {
	case target == "":
		return nil
	case !nginx.IsPlainTarget(target) || strings.Contains(prefix, "$"):
		return []step{theirs.step("rewrite-target", func(x *exchange) {
			x.doubt("rewrite-target", "it or its prefix has a query or a variable")
		})}
	case prefix != "":
		return append(rewrite(path, target), setHeader("X-Forwarded-Prefix", prefix))
	}
	return rewrite(path, target)
}

// snippetDoubts are those of the snippets that Traefik runs for the location.
func (p place) snippetDoubts() (doubts []traffic.Doubt) {
	if !p.settings.runsSnippets() {
		return nil
	}
	doubts = p.location.Ingress.Opaque(false)
	for _, other := range p.server.Ingresses {
		doubts = append(doubts, other.Opaque(true)...)
	}
	return slices.DeleteFunc(doubts, func(doubt traffic.Doubt) bool { return !slices.Contains(snippets[1:], traffic.ShortCause(doubt.Cause)) })
}

package traefik

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// The provider has no global sign-in page, and forwardAuth cannot tell one where the client wanted to go. The middleware errors can, but
// would take a backend's 401 too. So forwardAuth asks through a router on loopback, which turns only that service's 401 into unknownClient.
const (
	loopback      = "127.0.0.1"
	authPath      = "/global-auth"
	signInPath    = "/sign-in"
	unknownClient = 590
	statusFound   = 302
)

var (
	// signInRequest has the client's path and query in uri, escaped for a query.
	signInRequest = `^http://(?P<host>\[[^/]+\]|[^/:]+)(?P<port>:[0-9]+)?` + signInPath + `\?https?%3A%2F%2F.*?(?P<uri>%2F.*)$`
	variable      = regexp.MustCompile(`\$(\{\w*\}|\w*)`)
)

// globalAuth is global-auth-url with the settings that the provider lacks.
type globalAuth struct {
	address *url.URL
	// signIn has nginx's variables, and may be empty. self is where Traefik reaches its own metrics port.
	signIn, self string
	// relay is the path there that leads to the address.
	relay string
}

// globalAuth returns nil where the provider's middleware is enough, or is the only one that can fill in the variables.
func (p place) globalAuth() *globalAuth {
	config := p.config
	values := map[string]string{"scheme": map[bool]string{false: "http", true: "https"}[p.secure]}
	if !dnsname.IsWildcard(p.host) {
		values["host"] = p.host
	}
	written, signIn := config.Get(nginx.KeyGlobalAuth), config.Get(nginx.KeyGlobalSignIn)
	filled, known := fill(written, values)
	address, err := url.Parse(filled)
	if err != nil || address.Host == "" || !known || signIn+config.Get(nginx.KeyGlobalAuthHeaders) == "" {
		return nil
	}
	auth := &globalAuth{address: address, self: p.settings.Loopback, relay: authPath}
	if filled != written {
		auth.relay += "/" + values["scheme"] + "/" + values["host"]
	}
	if page, err := url.Parse(variable.ReplaceAllString(signIn, "any")); err == nil && page.Host != "" {
		auth.signIn = withReturn(signIn, page.Query(), cmp.Or(config.Get(nginx.KeyGlobalSignInParam), "rd"))
	}
	if _, known := auth.signInTarget("https"); !known {
		auth.signIn = ""
	}
	return auth
}

// fill replaces nginx's variables, and reports whether each has a value.
func fill(text string, values map[string]string) (filled string, known bool) {
	known = true
	filled = variable.ReplaceAllStringFunc(text, func(name string) string {
		value := values[strings.Trim(name, "${}")]
		known = known && value != ""
		return value
	})
	return filled, known
}

// withReturn adds the client's URL, unless the page has that parameter.
func withReturn(page string, query url.Values, parameter string) string {
	const back = "=$pass_access_scheme://$http_host$escaped_request_uri"
	switch {
	case len(query) == 0:
		return page + "?" + parameter + back
	case query.Get(parameter) == "":
		return page + "&" + parameter + back
	}
	return page
}

// signInTarget returns the page with the groups of signInRequest for its variables.
func (g *globalAuth) signInTarget(scheme string) (target string, known bool) {
	groups := map[string]string{
		"scheme": scheme, "pass_access_scheme": scheme, "host": "${host}", "http_host": "${host}${port}", "best_http_host": "${host}${port}",
		"request_uri": "${uri}", "escaped_request_uri": "${uri}",
	}
	start, _, _ := strings.Cut(g.signIn, "?")
	target, known = fill(g.signIn, groups)
	return target, known && !strings.Contains(start, "request_uri")
}

// steps ask the service, and replace the client's headers with those of its answer.
func (g *globalAuth) steps(ingress *nginx.Ingress) []step {
	forward := &forwardAuth{Address: g.address.String(), TrustForwardHeader: true, ResponseHeaders: ingress.AuthHeaders, MaxResponseBytes: 1 << 20}
	asks := step{own: &httpMiddleware{ForwardAuth: forward}, run: func(x *exchange) {
		switch {
		case x.Session == ingress.AuthURL:
			x.outcome.AuthHeaders = ingress.AuthHeaders
		case g.signIn != "":
			x.outcome = x.outcome.Redirect(ingress.SignIn, ingress.AuthBy)
		default:
			x.outcome = x.outcome.Refuse(traffic.StatusUnauthorized, ingress.AuthBy)
		}
	}}
	if g.signIn == "" {
		return []step{asks}
	}
	relayed := url.URL{Scheme: "http", User: g.address.User, Host: g.self, Path: g.relay, RawQuery: g.address.RawQuery}
	forward.Address = relayed.String()
	return []step{{own: replaceStatus(unknownClient, statusFound, "sign-in", signInPath+"?{url}")}, asks}
}

func replaceStatus(from, to int, service, query string) *httpMiddleware {
	status := strconv.Itoa(from)
	return &httpMiddleware{Errors: &errorPages{Status: []string{status}, Rewrites: map[string]int{status: to}, Service: service, Query: query}}
}

// addSignIn adds the routers on loopback. Those of the page are the same for each address.
func (d *dynamic) addSignIn(g *globalAuth) {
	balancer := httpService{httpBalancer{Servers: []httpServer{{g.address.Scheme + "://" + g.address.Host}}}}
	asked := put(&d.HTTP.Services, "global-auth", balancer, balancer)
	d.HTTP.Services["sign-in"] = httpService{httpBalancer{Servers: []httpServer{{"http://" + g.self}}, PassHostHeader: true}}
	add := func(name, rule, service string, middlewares ...*httpMiddleware) {
		router := httpRouter{
			EntryPoints: []string{entryPoints[engine.Metrics]}, Rule: `ClientIP("` + loopback + `") && ` + rule, RuleSyntax: "default",
			Service: service, Observability: &observability{new(false)},
		}
		for _, middleware := range middlewares {
			router.Middlewares = append(router.Middlewares, put(&d.HTTP.Middlewares, "portico", middleware, middleware))
		}
		put(&d.HTTP.Routers, name, router, router.Rule)
	}
	add("global-auth", fmt.Sprintf("Path(%q)", g.relay), asked, replaceStatus(traffic.StatusUnauthorized, unknownClient, noService.name, ""),
		&httpMiddleware{ReplacePath: &newPath{cmp.Or(g.address.EscapedPath(), "/")}})
	// The longer rule comes first.
	for scheme, when := range map[string]string{"http": "", "https": ` && HeaderRegexp("X-Forwarded-Proto", "^(https|wss)$")`} {
		target, _ := g.signInTarget(scheme)
		add("sign-in-"+scheme, `Path("`+signInPath+`")`+when, noService.name,
			&httpMiddleware{RedirectRegex: &substitution{Regex: signInRequest, Replacement: target}})
	}
}

package traefik

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// These types are the part of Traefik's dynamic configuration that the sidecar writes. Traefik refuses a file with an empty map.
type (
	dynamic struct {
		HTTP struct {
			Routers     map[string]httpRouter      `json:"routers,omitempty"`
			Middlewares map[string]*httpMiddleware `json:"middlewares,omitempty"`
			Services    map[string]httpService     `json:"services,omitempty"`
		} `json:"http"`
		TCP struct {
			Routers     map[string]tcpRouter       `json:"routers,omitempty"`
			Middlewares map[string]*httpMiddleware `json:"middlewares,omitempty"`
			Services    map[string]backend         `json:"services,omitempty"`
		} `json:"tcp,omitzero"`
		TLS struct {
			Options map[string]clientTLS `json:"options,omitempty"`
		} `json:"tls,omitzero"`
	}
	httpRouter struct {
		EntryPoints   []string       `json:"entryPoints,omitempty"`
		Rule          string         `json:"rule"`
		RuleSyntax    string         `json:"ruleSyntax"`
		Priority      int            `json:"priority,omitempty"`
		Middlewares   []string       `json:"middlewares,omitempty"`
		Service       string         `json:"service"`
		TLS           *routerTLS     `json:"tls,omitempty"`
		Observability *observability `json:"observability,omitempty"`
	}
	httpService struct {
		LoadBalancer httpBalancer `json:"loadBalancer"`
	}
	httpBalancer struct {
		Servers        []httpServer `json:"servers"`
		PassHostHeader bool         `json:"passHostHeader"`
	}
	httpServer struct {
		URL string `json:"url"`
	}
	tcpRouter = httpRouter
	routerTLS struct {
		Options     string `json:"options,omitempty"`
		Passthrough bool   `json:"passthrough,omitempty"`
	}
	observability struct {
		AccessLogs *bool `json:"accessLogs"`
	}
	clientTLS struct {
		MinVersion string      `json:"minVersion,omitempty"`
		ClientAuth *clientAuth `json:"clientAuth"`
	}
	clientAuth struct {
		CAFiles []string `json:"caFiles"`
		Type    string   `json:"clientAuthType"`
		// secret is the CA's.
		secret string
	}
	httpMiddleware struct {
		Chain            *chain          `json:"chain,omitempty"`
		IPAllowList      *ipAllowList    `json:"ipAllowList,omitempty"`
		BasicAuth        *passwords      `json:"basicAuth,omitempty"`
		DigestAuth       *passwords      `json:"digestAuth,omitempty"`
		ForwardAuth      *forwardAuth    `json:"forwardAuth,omitempty"`
		ReplacePath      *newPath        `json:"replacePath,omitempty"`
		RedirectScheme   *schemeRedirect `json:"redirectScheme,omitempty"`
		RedirectRegex    *substitution   `json:"redirectRegex,omitempty"`
		ReplacePathRegex *substitution   `json:"replacePathRegex,omitempty"`
		Headers          *requestHeaders `json:"headers,omitempty"`
		Buffering        *bodyLimit      `json:"buffering,omitempty"`
		Errors           *errorPages     `json:"errors,omitempty"`
	}
	chain struct {
		Middlewares []string `json:"middlewares"`
	}
	ipAllowList struct {
		SourceRange      []string    `json:"sourceRange"`
		IPStrategy       *ipStrategy `json:"ipStrategy,omitempty"`
		RejectStatusCode int         `json:"rejectStatusCode,omitempty"`
	}
	ipStrategy struct {
		Depth       int      `json:"depth,omitempty"`
		ExcludedIPs []string `json:"excludedIPs,omitempty"`
	}
	passwords struct {
		Users        []string `json:"users"`
		Realm        string   `json:"realm,omitempty"`
		RemoveHeader bool     `json:"removeHeader"`
	}
	forwardAuth struct {
		Address            string   `json:"address"`
		TrustForwardHeader bool     `json:"trustForwardHeader"`
		ResponseHeaders    []string `json:"authResponseHeaders,omitempty"`
		MaxResponseBytes   int64    `json:"maxResponseBodySize"`
	}
	newPath struct {
		Path string `json:"path"`
	}
	schemeRedirect struct {
		Scheme    string `json:"scheme"`
		Permanent bool   `json:"permanent"`
	}
	substitution struct {
		Regex       string `json:"regex"`
		Replacement string `json:"replacement"`
		Permanent   bool   `json:"permanent,omitempty"`
	}
	requestHeaders struct {
		Set map[string]string `json:"customRequestHeaders"`
	}
	bodyLimit struct {
		Bytes int64 `json:"maxRequestBodyBytes"`
	}
	errorPages struct {
		Status   []string       `json:"status"`
		Rewrites map[string]int `json:"statusRewrites,omitempty"`
		Service  string         `json:"service"`
		Query    string         `json:"query,omitempty"`
	}
)

// The names in the sidecar's file.
const (
	closedMiddleware = "closed"
	// loadedMiddleware does nothing. Traefik drops a router that names it while it is missing.
	loadedMiddleware = "portico-loaded"
	// loadedPath answers on the metrics port once Traefik has both the sidecar's routers and the provider's services.
	loadedPath = "/loaded"
)

// unsafeText is what Traefik would run as a template, and what YAML refuses or folds. JSON has neither outside its strings.
var unsafeText = regexp.MustCompile(`\{\{|[\x{7f}-\x{ffff}]`)

// file returns the table as JSON, which Traefik reads as YAML.
func (t *table) file() []byte {
	var d dynamic
	d.HTTP.Routers = map[string]httpRouter{}
	d.HTTP.Middlewares = map[string]*httpMiddleware{closedMiddleware: refuse(traffic.StatusNotFound, "").own, loadedMiddleware: {Chain: &chain{[]string{}}}}
	for _, routes := range t.routes {
		for _, r := range routes {
			d.addRoute(r, t.minVersion)
		}
	}
	for _, p := range t.passthroughs {
		d.addPassthrough(p)
	}
	for _, global := range t.relays {
		d.addSignIn(global)
	}
	if t.rejectsOtherHosts {
		d.addRejection(slices.Sorted(maps.Keys(t.routes)))
	}
	for _, witness := range t.witnesses {
		d.addRoute(&route{path: "^" + loadedPath + "$", steps: []step{{own: &httpMiddleware{Errors: &errorPages{Status: []string{"599"}, Service: witness}}}}}, "")
	}
	text, _ := json.Marshal(d) // Strings and numbers always encode.
	return unsafeText.ReplaceAllFunc(text, func(found []byte) (escaped []byte) {
		for _, r := range string(found) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		}
		return escaped
	})
}

func (d *dynamic) addRoute(r *route, minVersion string) {
	router := httpRouter{EntryPoints: []string{entryPoints[engine.HTTP]}, Rule: r.rule(), RuleSyntax: "default", Priority: r.priority, Service: r.service.name}
	switch {
	case r.own != nil && r.secure:
		return
	case r.own != nil:
		router.EntryPoints, router.TLS = r.own.entryPoints, r.own.tls
	case r.service.name == "":
		router.EntryPoints, router.Service = []string{entryPoints[engine.Metrics]}, pingService.name
	case r.secure:
		router.EntryPoints, router.TLS = []string{entryPoints[engine.HTTPS]}, &routerTLS{}
	}
	if r.secure && r.clientAuth != nil {
		options := clientTLS{minVersion, r.clientAuth}
		router.TLS.Options = put(&d.TLS.Options, r.clientAuth.secret, options, options)
	}
	for _, s := range r.steps {
		if s.own != nil {
			s.provided = put(&d.HTTP.Middlewares, "portico", s.own, s.own)
		}
		router.Middlewares = append(router.Middlewares, s.provided)
	}
	if r.accessLog != nil {
		router.Observability = &observability{r.accessLog}
	}
	// The name leaves the priority out, so that a router's metrics outlast its neighbours.
	put(&d.HTTP.Routers, r.about.Ingress, router, []any{router.EntryPoints, router.Rule, router.Service, router.Middlewares})
}

func (d *dynamic) addPassthrough(p *passthrough) {
	router := tcpRouter{
		EntryPoints: []string{entryPoints[engine.HTTPS]}, Rule: fmt.Sprintf("HostSNI(%q)", p.host), RuleSyntax: "default",
		Service: p.service.name, TLS: &routerTLS{Passthrough: true},
	}
	if p.allow != nil {
		router.Middlewares = []string{put(&d.TCP.Middlewares, "portico", &httpMiddleware{IPAllowList: p.allow}, p.allow)}
	}
	put(&d.TCP.Routers, p.about.Ingress, router, router)
}

// addRejection closes a TLS connection for any other name, or for none, before a certificate is shown. A Gateway's hosts come first.
func (d *dynamic) addRejection(hosts []string) {
	const name = "reject-handshake"
	var patterns []string
	for _, host := range hosts {
		if host != "" {
			patterns = append(patterns, hostPattern(host))
		}
	}
	closed := &ipAllowList{SourceRange: []string{nobody}}
	router := tcpRouter{
		EntryPoints: []string{entryPoints[engine.HTTPS]}, RuleSyntax: "default", Priority: 1, Service: name, TLS: &routerTLS{Passthrough: true},
		Rule:        fmt.Sprintf("!HostSNIRegexp(%q)", `^(?i:`+cmp.Or(strings.Join(patterns, "|"), "[.]")+`)\.?$`),
		Middlewares: []string{put(&d.TCP.Middlewares, "portico", &httpMiddleware{IPAllowList: closed}, closed)},
	}
	d.TCP.Services = map[string]backend{name: {balancer{Servers: []server{{loopback + ":0"}}}}} // A router needs one.
	put(&d.TCP.Routers, name, router, name)
}

// put adds a value, unless an earlier one has its identity, and returns its name. No tenant can choose another's name.
func put[T any](into *map[string]T, label string, value T, identity any) string {
	text, _ := json.Marshal(identity) // Strings and numbers always encode.
	name := strings.TrimPrefix(fmt.Sprintf("%s-%.10x", Normalize(label), sha256.Sum256(text)), "-")
	if *into == nil {
		*into = map[string]T{}
	}
	if _, taken := (*into)[name]; !taken {
		(*into)[name] = value
	}
	return name
}

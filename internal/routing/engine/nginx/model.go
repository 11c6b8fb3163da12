package nginx

import (
	"cmp"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// HealthCheckPath is the Cause of the answer to /healthz, after the flag that sets that path.
const HealthCheckPath = "health-check-path"

// model is ingress-nginx 1.15.
type model struct {
	config Config
	flags  map[string]string
	// offloaded says that the load balancer ends TLS.
	offloaded  bool
	everywhere engine.Traffic
	objects    traffic.Objects
	servers    Servers
	// patterns holds the paths of the servers with Regex. It has nil for one that only PCRE can read.
	patterns map[string]*regexp.Regexp
	doubts   []traffic.Doubt
}

// inspected are the paths for which ingress-nginx drops a whole Ingress, unless --deep-inspect is off.
var inspected = regexp.MustCompile(`/etc/(passwd|shadow|group|nginx|ingress-controller)|/var/run/secrets|_by_lua|(alias|root).*;`)

// Installed returns the pod of an ingress-nginx that Portico did not make, as far as Model reads it.
func Installed(controller *v1alpha1.IngressController, flags, config map[string]string) engine.Pod {
	pod := engine.Pod{ConfigMaps: map[string]map[string]string{Engine{}.SettingsConfigMap(controller): config}}
	pod.Container.Args = engine.Args(flags)
	return pod
}

func (e Engine) Model(controller *v1alpha1.IngressController, pod engine.Pod, objects traffic.Objects) traffic.Model {
	m := &model{
		config: pod.ConfigMaps[e.SettingsConfigMap(controller)], flags: pod.Flags(), everywhere: e.Traffic(controller, pod),
		offloaded: controller.Spec.Publish.TLSAtLoadBalancer, objects: objects, patterns: map[string]*regexp.Regexp{},
	}
	objects.Ingresses = slices.Clone(objects.Ingresses)
	for i, ingress := range objects.Ingresses {
		objects.Ingresses[i] = WithFlags(ingress, m.flags)
	}
	m.servers, m.doubts = BuildServers(slices.DeleteFunc(Parse(m.config, objects), m.drops), false), settingDoubts(m.config)
	for _, server := range m.servers {
		for _, location := range server.Locations {
			if server.Regex {
				m.patterns[location.Path], _ = regexp.Compile("(?i)^" + location.Path) // nil is reported as a doubt.
			}
		}
	}
	return m
}

func (m *model) drops(ingress *Ingress) bool {
	for _, path := range traffic.Paths(ingress.Ingress) {
		if inspected.MatchString(path.Path) && m.flags["deep-inspect"] != "false" {
			return true
		}
	}
	return ingress.Spec.DefaultBackend != nil && IsOn(m.flags["disable-catch-all"])
}

func (m *model) TrustedProxies() []netip.Prefix {
	forwarded := IsOn(m.config["use-forwarded-headers"])
	if !forwarded && (!IsOn(m.config["enable-real-ip"]) || IsOn(m.config["use-proxy-protocol"])) {
		return nil
	}
	return m.config.Ranges("proxy-real-ip-cidr")
}

func (m *model) Answer(request traffic.Request) traffic.Outcome {
	request.Offloaded = m.offloaded
	if port, _ := CutRedirectServer(m.config[KeyHTTPSnippet]); port != 0 && m.offloaded && !request.HTTPS {
		return traffic.Outcome{}.Redirect("https://"+request.Host+request.Path, KeyForceRedirect)
	}
	server := m.servers.Find(request.Host)
	if server.RedirectsTo != nil {
		request.Host = server.RedirectsTo.Host
		request.HTTPS = m.seesHTTPS(request)
		return traffic.Outcome{Ingress: server.Ingresses[0].String()}.Redirect(request.URL(), Prefix+"from-to-www-redirect")
	}
	if outcome, passed := m.passThrough(request, server); passed {
		return outcome
	}
	uri, valid := normalize(request.Path)
	if !valid {
		return traffic.Outcome{}.Refuse(traffic.StatusBadRequest, "")
	}
	location, doubts := m.locate(server, uri)
	outcome := traffic.Outcome{Ingress: location.Ingress.String(), Guards: m.guards(server, location)}
	if early, decided := m.enterServer(request, server, uri, outcome); decided {
		outcome = early
	} else {
		outcome = m.enterLocation(request, location, uri, outcome)
	}
	return outcome.Doubted(slices.Concat(doubts, m.doubts, server.doubts(), location.doubts(m.config))...)
}

// normalize returns the path that nginx matches: decoded, and without repeated slashes and dot segments.
func normalize(sent string) (uri string, valid bool) {
	decoded, err := url.PathUnescape(sent)
	if err != nil || !strings.HasPrefix(path.Clean("\x00"+decoded)+"/", "\x00/") { // It must not climb above the root.
		return "", false
	}
	uri = path.Clean(decoded)
	if last := decoded[strings.LastIndex(decoded, "/")+1:]; uri != "/" && (last == "" || last == "." || last == "..") {
		uri += "/"
	}
	return uri, true
}

func (m *model) locate(server *Server, uri string) (found *Location, doubts []traffic.Doubt) {
	for _, location := range server.Locations {
		switch pattern := m.patterns[location.Path]; {
		case !server.Regex:
			if uri == location.Path || (!location.Exact && strings.HasPrefix(uri, location.Path)) {
				return location, nil
			}
		case pattern == nil:
			doubts = append(doubts, traffic.Doubt{Ingress: location.Ingress.String(), Cause: Prefix + "use-regex", Reason: "only PCRE can read " + location.Path})
		case pattern.MatchString(uri):
			return location, doubts
		}
	}
	return server.Locations[len(server.Locations)-1], doubts
}

// passThrough follows the controller's own TCP proxy, which asks no guard.
func (m *model) passThrough(request traffic.Request, server *Server) (outcome traffic.Outcome, passed bool) {
	if !request.EndsTLS() || !IsOn(m.flags["enable-ssl-passthrough"]) || server.Host != request.Host ||
		!slices.ContainsFunc(server.Ingresses, func(ingress *Ingress) bool { return ingress.On("ssl-passthrough") }) {
		return outcome, false
	}
	root := server.Root()
	outcome = traffic.Outcome{Ingress: root.Ingress.String(), PassesTLS: true}
	if root.Written == "" || !m.objects.Has(root.Backend, traffic.Lookup{}) {
		return outcome, false
	}
	return outcome.Serve(root.Backend.String(), request.Path), true
}

// Root returns the location for /.
func (s *Server) Root() *Location {
	return s.Locations[slices.IndexFunc(s.Locations, func(location *Location) bool { return location.Path == "/" && !location.Exact })]
}

func (m *model) guards(server *Server, location *Location) (guards traffic.Guards) {
	if of := server.ClientCAOf; of != nil {
		guards.Certificate = of.ClientCA.Secret
	}
	ingress := location.Ingress
	if ingress == nil {
		guards.Ranges = m.config.Ranges("block-cidrs")
		guards.MaxBodyBytes, _ = ParseSize(m.config.Get("proxy-body-size"))
		return guards
	}
	guards.Ranges, guards.MaxBodyBytes = slices.Concat(ingress.Allow, ingress.Deny), ingress.MaxBodyBytes
	if !location.SkipsAuth(m.config) {
		guards.Session = ingress.AuthURL
		if ingress.Users != nil {
			guards.Password = ingress.Users.Secret
		}
	}
	return guards
}

// enterServer does what nginx does before it looks for a location.
func (m *model) enterServer(request traffic.Request, server *Server, uri string, outcome traffic.Outcome) (_ traffic.Outcome, decided bool) {
	var ca ClientCA
	if server.ClientCAOf != nil {
		ca = *server.ClientCAOf.ClientCA
	}
	wrong := request.Certificate != ca.Secret && (ca.Mode == "on" || (ca.Mode == "optional" && request.Certificate != ""))
	switch tls := request.EndsTLS(); {
	case tls && request.TLSVersion != "" && !m.speaks(request.TLSVersion):
		return outcome.Refuse(0, "ssl-protocols"), true
	case tls && server.Host == "" && IsOn(m.config[KeyRejectHandshake]):
		return outcome.Refuse(0, KeyRejectHandshake), true
	case ca.Broken:
		return outcome.Refuse(traffic.StatusForbidden, Prefix+"auth-tls-secret"), true
	case tls && wrong:
		return outcome.Refuse(traffic.StatusBadRequest, Prefix+"auth-tls-secret"), true
	case uri == "/" && server.AppRootOf != nil:
		request.HTTPS, request.Path = tls, server.AppRootOf.Get("app-root")
		return outcome.Redirect(request.URL(), Prefix+"app-root"), true
	}
	return outcome, false
}

// speaks knows that the default ciphers need TLS 1.2.
func (m *model) speaks(version v1alpha1.TLSVersion) bool {
	return slices.Contains(strings.Fields(m.config.Get(KeyProtocols)), protocols[version]) && (version >= v1alpha1.TLS12 || m.config[KeyCiphers] != "")
}

func (m *model) seesHTTPS(request traffic.Request) bool {
	return request.EndsTLS() || (request.HTTPS && request.Proxy.IsValid() && IsOn(m.config[KeyForwardedHeaders])) ||
		(request.HTTPS && request.Offloaded && IsOn(m.config["use-proxy-protocol"]))
}

func (m *model) enterLocation(request traffic.Request, location *Location, uri string, outcome traffic.Outcome) traffic.Outcome {
	ingress, toHTTPS := location.Ingress, m.servers.RedirectsToHTTPS(request.Host, location, m.config)
	sent, target := request.Path, location.Rewrite()
	if pattern := m.patterns[location.Path]; target != "" && pattern != nil {
		sent = string(pattern.ExpandString(nil, Replacement(target), uri, pattern.FindStringSubmatchIndex(uri)))
	}
	switch limit := outcome.Guards.MaxBodyBytes; {
	case location.Health:
		outcome.Cause = HealthCheckPath
		return outcome.Serve(traffic.Itself, "")
	case limit > 0 && request.BodyBytes > limit:
		if ingress != nil && ingress.Get("proxy-body-size") != "" {
			return outcome.Refuse(traffic.StatusTooLarge, Prefix+"proxy-body-size")
		}
		return outcome.Refuse(traffic.StatusTooLarge, "proxy-body-size")
	case location.AddsSlash:
		request.HTTPS, request.Path = request.EndsTLS(), location.Path+"/"
		return outcome.Redirect(request.URL(), "")
	case m.broken(ingress) != "":
		return outcome.Refuse(traffic.StatusServiceUnavailable, m.broken(ingress))
	case location.Redirect() != "":
		return outcome.Redirect(strings.ReplaceAll(location.Redirect(), "$request_uri", request.Path), ingress.RedirectBy)
	case IsURL(target):
		return outcome.Redirect(sent, Prefix+"rewrite-target")
	case sent == "":
		return outcome.Refuse(traffic.StatusInternalServerError, Prefix+"rewrite-target")
	case toHTTPS != "" && !m.seesHTTPS(request):
		request.HTTPS = true
		return outcome.Redirect(request.URL(), toHTTPS)
	}
	if refusal, refused := m.access(request, ingress, outcome); refused {
		return refusal
	}
	return m.proxy(request, location, sent, outcome)
}

var group = regexp.MustCompile(`\$([1-9])`)

// Replacement returns a target in the syntax of Go's regular expressions. In nginx's, a group's number has one digit.
func Replacement(target string) string { return group.ReplaceAllString(target, "$${$1}") }

// IsURL reports whether nginx takes a rewrite's target for a redirect.
func IsURL(target string) bool {
	return strings.HasPrefix(target, "http://") || strings.HasPrefix(target, "https://")
}

// broken returns the annotation for which an Ingress's paths answer 503, or "".
func (m *model) broken(ingress *Ingress) string {
	switch {
	case ingress == nil:
		return ""
	case ingress.Broken == "" && !ingress.HasHeaders(m.objects, object.SplitList(m.config["global-allowed-response-headers"])):
		return Prefix + "custom-headers"
	}
	return ingress.Broken
}

// HasHeaders reports whether the ConfigMap of custom-headers, if one is named, exists and holds only allowed headers.
func (i *Ingress) HasHeaders(objects traffic.Objects, allowed []string) bool {
	headers, found := objects.ConfigMaps[i.Reference("custom-headers")]
	for name := range headers {
		if !slices.Contains(allowed, name) {
			return false
		}
	}
	return found || objects.Partial || i.Get("custom-headers") == ""
}

// access follows nginx's access phase: the ranges, the password and then the session.
func (m *model) access(request traffic.Request, ingress *Ingress, outcome traffic.Outcome) (_ traffic.Outcome, refused bool) {
	client, guards := request.Peer(), outcome.Guards
	if traffic.Within(client, m.TrustedProxies()) {
		client = request.Client
	}
	if ingress == nil {
		return outcome.Refuse(traffic.StatusForbidden, "block-cidrs"), traffic.Within(client, guards.Ranges)
	}
	var refusals []traffic.Outcome
	passed := false
	check := func(asked, passes bool, refusal traffic.Outcome) {
		if passed = passed || (asked && passes); asked && !passes {
			refusals = append(refusals, refusal)
		}
	}
	if traffic.Within(client, ingress.Deny) {
		check(true, false, outcome.Refuse(traffic.StatusForbidden, ingress.DeniedBy))
	} else {
		check(ingress.Allow != nil, traffic.Within(client, ingress.Allow), outcome.Refuse(traffic.StatusForbidden, ingress.AllowedBy))
	}
	check(guards.Password != "", request.Password == guards.Password, outcome.Refuse(traffic.StatusUnauthorized, Prefix+"auth-type"))
	unknown := outcome.Refuse(traffic.StatusUnauthorized, ingress.AuthBy)
	if ingress.SignIn != "" {
		unknown = outcome.Redirect(ingress.SignIn, ingress.AuthBy)
	}
	check(guards.Session != "", request.Session == guards.Session, unknown)
	switch {
	case len(refusals) == 0 || (ingress.AnyGuard && passed):
		return outcome, false
	case ingress.AnyGuard: // It prefers 401 to 403.
		return refusals[len(refusals)-1], true
	}
	return refusals[0], true
}

func (m *model) proxy(request traffic.Request, location *Location, sent string, outcome traffic.Outcome) traffic.Outcome {
	outcome.Headers = m.everywhere.Headers(request)
	backends := []traffic.Backend{cmp.Or(location.Backend, traffic.Backend{Service: m.flags["default-backend-service"]})}
	if ingress := location.Ingress; ingress != nil {
		outcome.Headers.AddedFrom = ingress.Reference("custom-headers")
		if session := outcome.Guards.Session; session != "" && session == request.Session && ingress.AuthBy == KeyGlobalAuth {
			outcome.AuthHeaders = ingress.AuthHeaders
		}
		if spare := ingress.Get("default-backend"); spare != "" && location.Backend.Service != "" {
			backends = append(backends, traffic.Backend{Service: ingress.Namespace + "/" + spare})
		}
	}
	for _, backend := range backends {
		if m.objects.Has(backend, traffic.Lookup{ExternalNames: !IsOn(m.flags["disable-svc-external-name"]), ByTargetPort: true}) {
			if location.Backend.Service == "" {
				outcome.Cause = "default-backend-service"
			}
			return outcome.Serve(backend.String(), sent)
		}
	}
	if location.Backend.Service == "" {
		return outcome.Refuse(traffic.StatusNotFound, "")
	}
	return outcome.Refuse(traffic.StatusServiceUnavailable, "")
}

package traefik

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// provider tells what Traefik's provider for ingress-nginx makes of the Ingresses, and by which names. The sidecar's routers use its
// services, and its middlewares for what a file cannot express. A name that it does not make closes a path, and never opens one.
type provider struct {
	settings *Settings
	config   nginx.Config
	objects  traffic.Objects
	// owners holds, for each name, the Ingresses that give rise to it, the oldest first. The provider joins names with hyphens.
	owners map[string][]string
	// catchAll is the oldest Ingress with no rules. The provider names its backend like the controller's default backend.
	catchAll *nginx.Ingress
}

const providerSuffix = "@kubernetesingressnginx"

var snippets = []string{"auth-snippet", "configuration-snippet", "server-snippet"}

// Normalize returns a name as Traefik spells it in those of its routers, services and middlewares.
func Normalize(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }), "-")
}

func (p *provider) option(name string) string { return p.settings.Provider[name] }

// isTrue reads a switch as the provider does.
func isTrue(ingress *nginx.Ingress, name string) bool {
	return strings.EqualFold(ingress.Annotations[nginx.Prefix+name], "true")
}

func (p *provider) register(ingresses []*nginx.Ingress) {
	p.owners = map[string][]string{}
	add := func(name string, ingress *nginx.Ingress) {
		if !slices.Contains(p.owners[name], ingress.String()) {
			p.owners[name] = append(p.owners[name], ingress.String())
		}
	}
	for _, ingress := range ingresses {
		add(Normalize(ingress.String()), ingress)
		if len(ingress.Spec.Rules) == 0 && !isTrue(ingress, "canary") && p.catchAll == nil {
			p.catchAll = ingress
		}
		for _, path := range traffic.Paths(ingress.Ingress) {
			add(serviceName(ingress, traffic.BackendOf(ingress.Namespace, &path.Backend)), ingress)
		}
	}
}

func serviceName(ingress *nginx.Ingress, backend traffic.Backend) string {
	if isTrue(ingress, "ssl-passthrough") || isTrue(ingress, "canary") {
		return Normalize(backend.String())
	}
	return Normalize(ingress.String() + strings.TrimPrefix(backend.String(), ingress.Namespace))
}

// collides reports whether a location would get another namespace's service, or another Ingress's auth-url.
func (p *provider) collides(ingress *nginx.Ingress, backend traffic.Backend) bool {
	namesakes, first := p.owners[Normalize(ingress.String())], p.owners[serviceName(ingress, backend)]
	return namesakes[0] != ingress.String() || (len(namesakes) > 1 && ingress.AuthURL != "") ||
		(backend.Service != "" && len(first) > 0 && !strings.HasPrefix(first[0], ingress.Namespace+"/"))
}

var plainPath = regexp.MustCompile(`^[[:alnum:]._/-]*$`)

// skips returns the annotation for which the provider makes no HTTP service for an Ingress, or "".
func (p *provider) skips(ingress *nginx.Ingress) string {
	if name := snippetOf(ingress); name != "" && !p.settings.parsesSnippets() {
		return nginx.Prefix + name
	}
	if isTrue(ingress, "ssl-passthrough") {
		return nginx.Prefix + "ssl-passthrough"
	}
	if name := ingress.Reference("proxy-ssl-secret"); speaksTLS(ingress) && ingress.Get("proxy-ssl-secret") != "" {
		data, found := p.objects.Secrets[name]
		if holds := len(data[nginx.CAKey]) > 0 || data[corev1.TLSCertKey] != nil; !ingress.MayUse(name, p.config) || (!holds && (found || !p.objects.Partial)) {
			return nginx.Prefix + "proxy-ssl-secret"
		}
	}
	for _, path := range traffic.Paths(ingress.Ingress) {
		if nginx.IsOn(p.option("strictvalidatepathtype")) && !plainPath.MatchString(path.Path) && ptr.Deref(path.PathType, "") != "ImplementationSpecific" {
			return "strictvalidatepathtype"
		}
	}
	return ""
}

// isNeverSkipped reports whether an Ingress lacks all annotations for whose sake the provider could leave it out in a way that skips does not foresee.
func isNeverSkipped(ingress *nginx.Ingress) bool {
	return !slices.ContainsFunc([]string{"auth-type", "auth-tls-secret", "proxy-ssl-secret", "canary"}, func(name string) bool {
		_, set := ingress.Annotations[nginx.Prefix+name]
		return set
	})
}

func snippetOf(ingress *nginx.Ingress) string {
	if at := slices.IndexFunc(snippets, func(name string) bool { return ingress.Annotations[nginx.Prefix+name] != "" }); at >= 0 {
		return snippets[at]
	}
	return ""
}

func speaksTLS(ingress *nginx.Ingress) bool {
	return slices.Contains([]string{"HTTPS", "GRPCS"}, strings.ToUpper(ingress.Get("backend-protocol")))
}

// service returns the provider's for a backend. It has one with no servers for a Service that it does not find.
func (p *provider) service(name string, backend traffic.Backend) service {
	if !p.objects.Has(backend, traffic.Lookup{ExternalNames: !nginx.IsOn(p.option("disablesvcexternalname"))}) {
		return service{name: name + providerSuffix}
	}
	return service{name: name + providerSuffix, backend: backend.String()}
}

// provided are the provider's middlewares for one of its routers.
type provided struct {
	*provider
	ingress *nginx.Ingress
	router  string
	ofPath  bool
}

// routerOf returns the provider's router that stands for a location. That of a default backend lacks some middlewares.
func (p *provider) routerOf(location *nginx.Location) provided {
	ingress := location.Ingress
	ofPath := func(rule, path int) provided {
		return provided{p, ingress, Normalize(fmt.Sprintf("%s-rule-%d-path-%d", ingress, rule, path)), true}
	}
	if location.Written != "" {
		return ofPath(location.Rule, location.Index)
	}
	for r, rule := range ingress.Spec.Rules {
		for i := 0; rule.HTTP != nil && i < len(rule.HTTP.Paths); i++ {
			if rule.HTTP.Paths[i].Backend.Service != nil {
				return ofPath(r, i)
			}
		}
	}
	return provided{p, ingress, defaultBackendName(ingress), false}
}

// defaultBackendName is that of both the router and the service for an Ingress's defaultBackend.
func defaultBackendName(ingress *nginx.Ingress) string {
	if len(ingress.Spec.Rules) == 0 {
		return "default-backend"
	}
	return Normalize(ingress.String() + "-default-backend")
}

// step takes the middleware of the TLS router, since 3.7.1 makes none for a plain one that redirects.
func (p provided) step(suffix string, run func(*exchange)) step {
	return step{provided: p.router + "-tls-" + suffix + providerSuffix, run: run, missing: p.fault()}
}

// fault returns the annotation for which the provider gives the router no middleware at all, or "".
func (p provided) fault() string {
	name, allowed := p.ingress.Reference("custom-headers"), object.SplitList(p.option("globalallowedresponseheaders"))
	if p.addsHeaders() && (!p.ingress.MayUse(name, p.config) || !p.ingress.HasHeaders(p.objects, allowed)) {
		return nginx.Prefix + "custom-headers"
	}
	return ""
}

func (p provided) addsHeaders() bool { return p.ofPath && p.ingress.Get("custom-headers") != "" }

// toHTTPS prefers the provider's, which answers 308 as nginx does. One from a file answers a GET with 301.
func (p provided) toHTTPS(cause string) step {
	own := toHTTPS(cause)
	_, set := p.ingress.Annotations[nginx.Prefix+"ssl-redirect"]
	byTLS := len(p.ingress.Spec.TLS) > 0 && (!set || isTrue(p.ingress, "ssl-redirect"))
	if len(p.ingress.Spec.Rules) > 0 && (byTLS || isTrue(p.ingress, "force-ssl-redirect")) {
		return step{provided: p.router + "-redirect-scheme" + providerSuffix, run: own.run, missing: p.fault()}
	}
	return own
}

// session asks the service at auth-url.
func (p provided) session() step {
	return p.step("snippet", func(x *exchange) {
		switch signIn := p.ingress.Get("auth-signin"); {
		case p.ingress.AuthURL == "" || x.Session == p.ingress.AuthURL:
		case signIn != "":
			x.outcome = x.outcome.Redirect(signIn, p.ingress.AuthBy)
		default:
			x.outcome = x.outcome.Refuse(traffic.StatusUnauthorized, p.ingress.AuthBy)
		}
	})
}

func (p provided) number(name, fallback string) int {
	number, err := strconv.Atoi(p.ingress.Annotations[nginx.Prefix+name])
	if err != nil {
		number, _ = strconv.Atoi(fallback) // Traefik does not start with an option that is no number.
	}
	return number
}

// before returns the middlewares that come before the guards: error pages, rate limits, and the answer to a preflight request.
func (p provided) before() (steps []step) {
	_, hasCodes := p.ingress.Annotations[nginx.Prefix+"custom-http-errors"]
	pages := p.option("defaultbackendservice")
	if own := p.ingress.Get("default-backend"); hasCodes && own != "" {
		pages = p.ingress.Namespace + "/" + own
	}
	if (hasCodes || p.option("customhttperrors") != "") && pages != "" {
		steps = append(steps, p.step("custom-http-errors", nil))
		if p.service("", traffic.Backend{Service: pages}).backend == "" {
			steps[0].missing = nginx.Prefix + "custom-http-errors"
		}
	}
	for _, name := range []string{"limit-rpm", "limit-rps", "limit-connections"} {
		if p.number(name, "") > 0 {
			steps = append(steps, p.step(name, nil))
		}
	}
	if isTrue(p.ingress, "enable-cors") {
		steps = append(steps, p.step("cors", nil))
	}
	return steps
}

// bodyLimit returns what the provider enforces, and whether to buffer. It can limit only what it buffers, and a gRPC stream must not be.
func (p provided) bodyLimit() (limit int64, buffers bool) {
	requests, asked := p.ingress.Annotations[nginx.Prefix+"proxy-request-buffering"]
	buffersRequests := requests == "on" || (!asked && nginx.IsOn(p.option("proxyrequestbuffering")))
	responses, responsesAsked := p.ingress.Annotations[nginx.Prefix+"proxy-buffering"]
	buffers = responses == "on" || (!responsesAsked && nginx.IsOn(p.option("proxybuffering"))) || requests == "on" ||
		(buffersRequests && p.ingress.MaxBodyBytes > 0 && !strings.HasPrefix(strings.ToUpper(p.ingress.Get("backend-protocol")), "GRPC"))
	if buffers && buffersRequests {
		limit = p.ingress.MaxBodyBytes
	}
	return limit, buffers
}

// after returns the middlewares that come after the guards.
func (p provided) after(secure bool) (steps []step) {
	if limit, buffers := p.bodyLimit(); buffers {
		// One from a file would also hold the whole response back.
		steps = append(steps, p.step("buffering", limitBody(limit, nginx.Prefix+"proxy-body-size").run))
	}
	if p.ingress.Get("upstream-vhost") != "" {
		steps = append(steps, p.step("vhost", nil))
	}
	if secure && isTrue(p.ingress, "auth-tls-pass-certificate-to-upstream") && p.ingress.ClientCA != nil {
		steps = append(steps, p.step("pass-certificate-to-upstream", nil))
	}
	if name := p.ingress.Reference("custom-headers"); p.addsHeaders() {
		adds := p.step("custom-headers", func(x *exchange) { x.outcome.Headers.AddedFrom = name })
		if headers, found := p.objects.ConfigMaps[name]; found && len(headers) == 0 {
			adds.missing = nginx.Prefix + "custom-headers"
		}
		steps = append(steps, adds)
	}
	conditions, asked := p.ingress.Annotations[nginx.Prefix+"proxy-next-upstream"]
	if !asked {
		conditions = cmp.Or(p.option("proxynextupstream"), "error timeout")
	}
	if conditions != "" && !slices.Contains(strings.Fields(conditions), "off") &&
		p.number("proxy-next-upstream-tries", cmp.Or(p.option("proxynextupstreamtries"), "3")) >= 0 {
		steps = append(steps, p.step("retry", nil))
	}
	return steps
}

// doubts are where the provider reads an Ingress's TLS to its backend otherwise than nginx.
func (p provided) doubts() (doubts []traffic.Doubt) {
	add := func(doubtful bool, name, reason string) {
		if doubtful && speaksTLS(p.ingress) {
			doubts = append(doubts, traffic.Doubt{Ingress: p.ingress.String(), Cause: nginx.Prefix + name, Reason: reason})
		}
	}
	name := p.ingress.Get("proxy-ssl-server-name")
	// nginx then asks for upstream_balancer, which no backend is called either.
	alike := name == "on" && p.ingress.Get("proxy-ssl-secret") != "" && p.ingress.Get("proxy-ssl-verify") != "on"
	add(name != "" && p.ingress.Get("proxy-ssl-name") == "" && !alike, "proxy-ssl-server-name",
		fmt.Sprintf("Traefik asks the backend for the server name %q unless proxy-ssl-name gives one", name))
	add(p.ingress.Get("proxy-ssl-verify") == "on" && p.ingress.Get("proxy-ssl-secret") == "", "proxy-ssl-verify",
		"Traefik checks the backend's certificate even without proxy-ssl-secret")
	return doubts
}

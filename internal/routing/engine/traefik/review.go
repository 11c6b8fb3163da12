package traefik

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

var (
	routerOptions = strings.Fields(`router.entrypoints router.middlewares router.pathmatcher router.priority router.rulesyntax router.tls
		router.tls.certresolver router.tls.options router.observability.accesslogs router.observability.metrics router.observability.tracing`)
	// resourceName is what the provider of custom resources makes of a namespace and a name.
	resourceName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)+$`)
)

// review is that of one Ingress under Traefik's own provider.
type review struct {
	engine.Setup
	engine.Faults

	// options are the annotations under Traefik's prefix. It reads their names in any case.
	options map[string]string
}

// OptionsOf returns the annotations under Traefik's prefix, without that and in lower case.
func OptionsOf(annotations map[string]string) map[string]string {
	options := map[string]string{}
	for key, value := range annotations {
		if name, own := strings.CutPrefix(key, ownPrefix); own {
			options[strings.ToLower(name)] = strings.TrimSpace(value)
		}
	}
	return options
}

// ReviewSettings finds nothing: Traefik does not start with an option that it does not know.
func (Engine) ReviewSettings(engine.Setup) []engine.Fault { return nil }

func (Engine) ReviewIngresses(setup engine.Setup, ingresses []*networkingv1.Ingress) (faults []engine.Fault) {
	if setup.NginxAnnotations {
		return nginx.Engine{}.ReviewIngresses(engine.Setup{NginxAnnotations: true, Guessed: setup.Guessed, Holders: setup.Holders}, ingresses)
	} else if setup.Guessed {
		return nil
	}
	var served []*networkingv1.Ingress
	for _, ingress := range (traffic.Objects{Ingresses: ingresses}).OldestFirst() {
		r := &review{setup, engine.Faults{Ingress: ingress}, OptionsOf(ingress.Annotations)}
		for _, key := range slices.Sorted(maps.Keys(ingress.Annotations)) {
			r.key(key)
		}
		r.values()
		r.middlewares()
		r.paths()
		if !slices.ContainsFunc(r.Found, func(fault engine.Fault) bool { return fault.Effect == engine.Rejected }) {
			served = append(served, ingress)
		}
		faults = append(faults, r.Found...)
	}
	return append(faults, reviewRules(setup, served)...)
}

func (r *review) key(key string) {
	prefix, name := engine.SplitKey(key)
	meant := engine.Nearest(name, slices.Values(routerOptions))
	if name == "middlewares" {
		meant = "router.middlewares"
	}
	switch isRouters := prefix == ownPrefix && strings.HasPrefix(name, "router."); {
	case prefix == ownPrefix && strings.HasPrefix(name, "service."):
		r.Add(engine.Ignored, key, "Move it to the Service", "Traefik reads %s only on a Service", name)
	case meant == "" || (isRouters && strings.EqualFold(name, meant)):
	case isRouters:
		r.Add(engine.Rejected, key, "Use `"+ownPrefix+meant+"`", "Traefik has no option %s, so it drops the Ingress, or in older releases all its options", name)
	case r.options[meant] == "" && (strings.Contains(prefix, "traefik") || strings.HasSuffix(prefix, "ingress.kubernetes.io/")):
		guard := slices.Contains(accessAnnotations, ownPrefix+meant) && (meant != "router.middlewares" || MayGuard(r.Ingress.Annotations[key]))
		r.Add(engine.IgnoredIf(guard), key, "Use `"+ownPrefix+meant+"`", "the controller does not read the annotation %s", key)
	}
}

var harmless = regexp.MustCompile(`redirect|https|compress|gzip|strip|prefix|rewrite|header|hsts|cors|buffer|retry`)

// MayGuard reports whether a list of middlewares has one whose name does not show that it lets everyone through.
func MayGuard(middlewares string) bool {
	return slices.ContainsFunc(object.SplitList(middlewares), func(name string) bool { return !harmless.MatchString(name) || strings.Contains(name, "auth") })
}

func (r *review) values() {
	if priority := r.options["router.priority"]; priority != "" {
		if _, err := strconv.Atoi(priority); err != nil {
			r.Add(engine.Rejected, ownPrefix+"router.priority", "Write a whole number", "Traefik drops the Ingress, because router.priority is no number")
		}
	}
	if !r.Known {
		return
	}
	chosen := object.SplitList(strings.ToLower(r.options["router.entrypoints"]))
	if len(chosen) > 0 && !slices.ContainsFunc(chosen, func(name string) bool { return name == "traefik" || r.has("entrypoints."+name) }) && len(r.Listeners) > 0 {
		var names []string
		for _, listener := range r.Listeners {
			names = append(names, listener.Name)
		}
		r.Add(engine.Rejected, ownPrefix+"router.entrypoints", "Choose from "+strings.Join(names, ", "),
			"Traefik drops the Ingress, because it has no entry point %s", strings.Join(chosen, " or "))
	}
	if resolver := r.options["router.tls.certresolver"]; resolver != "" && !r.has("certificatesresolvers."+strings.ToLower(resolver)) {
		r.Add(engine.Ignored, ownPrefix+"router.tls.certresolver", "", "Traefik has no certificate resolver %s, so none issues a certificate", resolver)
	}
}

func (r *review) has(option string) bool { return IsEnabled(r.Flags, option) }

func (r *review) middlewares() {
	const key, form = ownPrefix + "router.middlewares", "Write NAMESPACE-NAME@kubernetescrd for a Middleware"
	for _, reference := range object.SplitList(r.options["router.middlewares"]) {
		switch name, provider, _ := strings.Cut(reference, "@"); {
		case provider == "":
			r.Add(engine.Rejected, key, form, "Traefik drops the Ingress, because the middleware %s names no provider", reference)
		case provider != "kubernetescrd" && engine.Nearest(provider, slices.Values([]string{"kubernetescrd", "kubernetes"})) != "",
			provider == "kubernetescrd" && !resourceName.MatchString(name):
			r.Add(engine.Rejected, key, form, "Traefik drops the Ingress, because no middleware can have the name %s", reference)
		case r.Known && (provider == "kubernetescrd" || provider == "file") && !r.has("providers."+provider):
			r.Add(engine.Rejected, key, "Switch `providers."+provider+"` on", "Traefik drops the Ingress, because the provider of %s is off", reference)
		}
	}
}

func (r *review) paths() {
	if r.Ingress.Spec.DefaultBackend != nil && len(r.Ingress.Spec.Rules) > 0 {
		r.Add(engine.Ignored, "", "Add a rule for the path /", "Traefik reads spec.defaultBackend only in an Ingress without rules")
	}
	for host, path := range traffic.Paths(r.Ingress) {
		matcher := "PathPrefix"
		if path.PathType == nil || *path.PathType == networkingv1.PathTypeImplementationSpecific {
			matcher = cmp.Or(r.options["router.pathmatcher"], matcher)
		}
		switch matcher {
		case "PathRegexp":
			if _, err := regexp.Compile(path.Path); err != nil {
				r.Add(engine.Rejected, "", "Correct the path, in Go's syntax", "Traefik drops %s%s, which is no regular expression", host, path.Path)
			}
		case "Path", "PathPrefix":
			if engine.LooksLikePattern(path.Path) {
				r.Add(engine.Shadowed, "", "Write a plain prefix, or use the `pathType` ImplementationSpecific with `router.pathmatcher: PathRegexp`",
					"%s%s is matched as plain text, not as a pattern", host, path.Path)
			}
		default:
			r.Add(engine.Rejected, ownPrefix+"router.pathmatcher", "Write Path, PathPrefix or PathRegexp", "Traefik has no path matcher %s", matcher)
		}
	}
}

// Speaks goes by the Service's annotation, or else the port's number and name. The provider of Ingresses does not read appProtocol.
func (Engine) Speaks(setup engine.Setup, ingress *networkingv1.Ingress, service *corev1.Service, port corev1.ServicePort) (engine.Protocol, engine.Remedy) {
	if setup.NginxAnnotations {
		return nginx.Engine{}.Speaks(engine.Setup{NginxAnnotations: true}, ingress, service, port)
	}
	schemes := map[engine.Protocol]string{engine.PlainHTTP: "http", engine.OverTLS: "https", engine.GRPC: "h2c"}
	fix := func(wanted engine.Protocol) string {
		return "Annotate the Service `" + ownPrefix + "service.serversscheme: " + schemes[wanted] + "`, or use another port"
	}
	switch written := OptionsOf(service.Annotations)["service.serversscheme"]; {
	case written != "":
		return map[string]engine.Protocol{"http": engine.PlainHTTP, "https": engine.OverTLS, "h2c": engine.GRPC}[written], fix
	case port.Port == 443 || strings.HasPrefix(port.Name, "https"):
		return engine.OverTLS, fix
	}
	return engine.PlainHTTP, fix
}

func (Engine) ExternalNames(setup engine.Setup) string {
	const option = ingressProvider + ".allowexternalnameservices"
	if setup.Known && !setup.NginxAnnotations && !nginx.IsOn(setup.Flags[option]) {
		return "without the option " + option
	}
	return ""
}

// Listens demands no PROXY header, which Traefik takes and does without. An entry point takes TLS wherever a router asks for it.
func (Engine) Listens(setup engine.Setup, listener string) engine.Expectation {
	entry := "entrypoints." + listener
	return engine.Expectation{
		TLS:         IsEnabled(setup.Flags, entry+".http.tls"),
		SeesScheme:  true,
		ProxyOption: "the option `proxyProtocol.trustedIPs` on each such entry point", ProxyValue: setup.Flags[entry+".proxyprotocol.insecure"],
	}
}

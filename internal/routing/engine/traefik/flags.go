package traefik

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine"
)

const (
	ingressProvider = "providers.kubernetesingress"
	nginxProvider   = "providers.kubernetesingressnginx"
	gatewayProvider = "providers.kubernetesgateway"

	proxyOption = ".proxyprotocol.trustedips"
)

var (
	// entryPoints gives the engine's own ports the names that Traefik's users know.
	entryPoints = map[string]string{engine.HTTP: "web", engine.HTTPS: "websecure", engine.Metrics: "traefik"}

	optionName = regexp.MustCompile(`^(accesslog|api|certificatesresolvers|core|entrypoints|experimental|global|hostresolver|log|` +
		`metrics|ocsp|ping|providers|serverstransport|spiffe|tcpserverstransport|tracing)(\.[a-z0-9_\[\]-]+)*$`)
	// reservedOptions decide what is served, what is announced and whose PROXY headers count, whether Portico sets them or not.
	reservedOptions = regexp.MustCompile(`^(ping|entrypoints\.closed|providers\.file|entrypoints\.[^.]+\.proxyprotocol|` +
		`providers\.kubernetes(ingress|ingressnginx|gateway)\.` +
		`(namespaces|labelselector|watch[a-z]+|publish[a-z]+|ingressendpoint|statusaddress|disableingressclasslookup|disableclusterscoperesources))($|[.\[])`)
)

func ownFlags(controller *v1alpha1.IngressController, options engine.Options) map[string]string {
	spec, gatewayAddress := &controller.Spec, options.GatewayAddress
	flags := map[string]string{
		"global.checknewversion":          "false",
		"ping":                            "true",
		"metrics.prometheus":              "true",
		"entrypoints.web.asdefault":       "true",
		"entrypoints.websecure.asdefault": "true",
		"entrypoints.websecure.http.tls":  "true",
	}
	for _, port := range engine.PortsOf(spec) {
		entry := "entrypoints." + cmp.Or(entryPoints[port.Name], port.Name)
		flags[entry+".address"] = fmt.Sprintf(":%d/%s", port.Number, strings.ToLower(string(port.Protocol)))
		flags[entry+".transport.lifecycle.requestacceptgracetimeout"] = fmt.Sprintf("%ds", engine.DrainSeconds(spec))
		flags[entry+".transport.lifecycle.gracetimeout"] = fmt.Sprintf("%ds", finishSeconds)
		if proxy := spec.Publish.ProxyProtocol; proxy != nil && (port.Published || port.Name == engine.Redirect) && port.Protocol == corev1.ProtocolTCP {
			flags[entry+proxyOption] = strings.Join(proxy.TrustedRanges, ",")
		}
	}

	if options.NginxAnnotations {
		flags[nginxProvider] = "true"
		flags[nginxProvider+".controllerclass"] = engine.OwnControllerName(controller)
		flags[nginxProvider+".ingressclass"] = controller.ClassName()
		flags[nginxProvider+".ingressclassbyname"] = "true"
		flags[nginxProvider+".watchingresswithoutclass"] = fmt.Sprint(spec.ServeWithoutClass)
		flags[nginxProvider+".watchnamespace"] = spec.WatchNamespace
		flags[nginxProvider+".watchnamespaceselector"] = options.NamespaceSelector(spec)
		// The provider's own routers take no request. The sidecar's do.
		flags[nginxProvider+".httpentrypoint"], flags[nginxProvider+".httpsentrypoint"] = closedEntryPoint, closedEntryPoint
		flags["entrypoints."+closedEntryPoint+".address"] = "127.0.0.1:0"
		flags["entrypoints."+closedEntryPoint+".http.middlewares"] = closedMiddleware + "@file"
	} else {
		flags[ingressProvider] = "true"
		flags[ingressProvider+".ingressclass"] = controller.ClassName()
		flags[ingressProvider+".namespaces"] = options.NamespaceList(spec)
		flags[ingressProvider+".strictprefixmatching"] = "true"
	}

	if spec.GatewayAPI {
		flags[gatewayProvider] = "true"
		flags[gatewayProvider+".labelselector"] = v1alpha1.IngressControllerLabel + "=" + controller.Name
		flags[gatewayProvider+".namespaces"] = options.NamespaceList(spec)
		switch _, notIP := netip.ParseAddr(gatewayAddress); {
		case spec.Publish.Type == v1alpha1.PublishLoadBalancer:
			flags[gatewayProvider+".statusaddress.service.namespace"] = spec.Namespace
			flags[gatewayProvider+".statusaddress.service.name"] = controller.ServiceName()
		case notIP == nil:
			flags[gatewayProvider+".statusaddress.ip"] = gatewayAddress
		default:
			flags[gatewayProvider+".statusaddress.hostname"] = gatewayAddress
		}
	}
	maps.DeleteFunc(flags, func(_, value string) bool { return value == "" })
	return flags
}

func (Engine) LimitNamespaces(pod *engine.Pod, namespaces []string) {
	flags := pod.Flags()
	for _, provider := range []string{ingressProvider, gatewayProvider} {
		if flags[provider] != "" {
			engine.SetArg(&pod.Container, provider+".namespaces", engine.ListOf(namespaces))
		}
	}
	if flags[nginxProvider] != "" {
		engine.SetArg(&pod.Container, nginxProvider+".watchnamespaceselector", engine.SelectorOf(namespaces))
	}
	if settings, err := ParseSettings(flags["settings"]); err == nil {
		settings.Serving.Namespaces = namespaces
		text, _ := json.Marshal(settings) // Strings and booleans always encode.
		engine.SetArg(&pod.Sidecar, "settings", string(text))
	}
}

// addConfig adds the user's options to flags. Traefik reads their names in any case.
func addConfig(pod *engine.Pod, flags, config map[string]string) {
	var unknown []string
	seen := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		name := strings.ToLower(key)
		// Any option of a provider switches it on, and then it would serve the default classes.
		switchesOn := func(provider string) bool {
			return flags[provider] == "" && (name == provider || strings.HasPrefix(name, provider+"."))
		}
		switch {
		case !optionName.MatchString(name):
			unknown = append(unknown, fmt.Sprintf("%q", key))
		case seen[name] != "":
			pod.Refuse("config: %s and %s are the same option; remove one", seen[name], key)
		case slices.ContainsFunc([]string{ingressProvider, nginxProvider, gatewayProvider}, switchesOn):
			pod.Refuse("config: %s belongs to a provider that is off; remove it, or see nginxCompatibility and gatewayAPI", key)
		case flags[name] != "" || reservedOptions.MatchString(name):
			pod.Refuse("config: Portico decides %s itself; remove it", key)
		default:
			seen[name] = key
			flags[key] = config[key]
		}
	}
	if len(unknown) > 0 {
		pod.Refuse("config: Traefik has no option %s; it takes the names of its flags, such as log.level, and none of nginx's settings",
			strings.Join(unknown, ", "))
	}
}

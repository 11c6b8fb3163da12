package traefik

import (
	"cmp"
	"maps"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
)

// images are the last parts of the repositories of Traefik itself, and of the copies that k3s and RKE2 run.
var images = []string{"traefik", "traefik-hub", "mirrored-library-traefik", "library-traefik", "hardened-traefik"}

// Installation follows Traefik, which takes its options from one place only: a file, or else flags, or else variables.
func (Engine) Installation(command engine.Command, _ map[string]string) (found engine.Installation, runs bool) {
	found.Flags = parseFlags(command.Words)
	repository, _ := podinfo.SplitImage(command.Image)
	if !slices.Contains(images, repository) && !IsEnabled(found.Flags, ingressProvider) && !IsEnabled(found.Flags, "providers.kubernetescrd") {
		return engine.Installation{}, false
	}
	if len(found.Flags) == 0 {
		for name, value := range command.Variables {
			if option, isOption := strings.CutPrefix(strings.ToLower(name), "traefik_"); isOption {
				found.Flags[strings.ReplaceAll(option, "_", ".")] = value
			}
		}
	}
	found.ListenersAnnotation = ownPrefix + "router.entrypoints"
	if len(found.Flags) == 0 || found.Flags["configfile"] != "" || slices.ContainsFunc(command.Mounts, holdsOptions) {
		found.Doubt, found.Watches = "its options are in a file, which is not read", []engine.Watch{ownWatch(nil)}
		return found, true
	}
	found.Listeners = listenersOf(found.Flags)
	if IsEnabled(found.Flags, ingressProvider) {
		found.Watches = append(found.Watches, ownWatch(found.Flags))
	}
	if IsEnabled(found.Flags, nginxProvider) {
		found.Flags[nginxProvider] = "true"
		found.Watches = append(found.Watches, nginx.WatchOf(func(name string) string {
			return found.Flags[nginxProvider+"."+strings.ReplaceAll(name, "-", "")]
		}))
	}
	return found, true
}

func holdsOptions(mount string) bool {
	return slices.Contains([]string{"/etc/traefik", "/etc/traefik/traefik.yml", "/etc/traefik/traefik.yaml", "/etc/traefik/traefik.toml"}, path.Clean(mount))
}

func parseFlags(words []string) map[string]string {
	flags := map[string]string{}
	for i, word := range words {
		if name, value, joined := strings.Cut(strings.TrimLeft(word, "-"), "="); strings.HasPrefix(word, "--") {
			if !joined {
				value = "true"
			}
			if !joined && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") {
				value = words[i+1]
			}
			flags[strings.ToLower(name)] = value
		}
	}
	return flags
}

// IsEnabled knows that any option of a provider switches it on.
func IsEnabled(flags map[string]string, provider string) bool {
	for name := range flags {
		if name == provider || strings.HasPrefix(name, provider+".") {
			return flags[provider] != "false"
		}
	}
	return false
}

func ownWatch(flags map[string]string) engine.Watch {
	only := flags[ingressProvider+".ingressclass"]
	return engine.Watch{
		Class: func(class *networkingv1.IngressClass) bool {
			return class.Spec.Controller == classController && (only == "" || class.Name == only)
		},
		Annotation: cmp.Or(only, "traefik"), WithoutClass: only == "",
		Namespaces: object.SplitList(flags[ingressProvider+".namespaces"]), Selector: flags[ingressProvider+".labelselector"],
	}
}

// listenersOf returns the TCP entry points. Without any asDefault, a router is on all but Traefik's own.
func listenersOf(flags map[string]string) (listeners []engine.Listener) {
	chosen := false
	for _, flag := range slices.Sorted(maps.Keys(flags)) {
		entry, isAddress := strings.CutSuffix(flag, ".address")
		name, isEntry := strings.CutPrefix(entry, "entrypoints.")
		address, protocol, _ := strings.Cut(flags[flag], "/")
		host, text, _ := net.SplitHostPort(address) // The port is then no number.
		port, err := strconv.ParseUint(text, 10, 16)
		if isAddress && isEntry && err == nil && !strings.EqualFold(protocol, "udp") && !net.ParseIP(host).IsLoopback() {
			listeners = append(listeners, engine.Listener{
				Name: name, Port: int32(port), Default: nginx.IsOn(flags[entry+".asdefault"]),
				ProxyProtocol: flags[entry+proxyOption] != "" || nginx.IsOn(flags[entry+".proxyprotocol.insecure"]),
			})
			chosen = chosen || nginx.IsOn(flags[entry+".asdefault"])
		}
	}
	for i := range listeners {
		listeners[i].Default = listeners[i].Default || (!chosen && listeners[i].Name != entryPoints[engine.Metrics])
	}
	return listeners
}

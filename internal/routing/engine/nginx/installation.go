package nginx

import (
	"cmp"
	"slices"
	"strconv"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/engine"
)

// KeyProxyProtocol has it demand a PROXY header on HTTP and HTTPS.
const KeyProxyProtocol = "use-proxy-protocol"

// Installation also goes by the image, so that a controller which a script starts is not missed.
func (Engine) Installation(command engine.Command, settings map[string]string) (found engine.Installation, runs bool) {
	switch {
	case slices.ContainsFunc(command.Words, IsProgram) || (IsImage(command.Image) && len(command.Words) == 0):
		found.Flags, _ = ParseFlags(command.Words) // A word that is no flag keeps ingress-nginx from nothing.
	case IsImage(command.Image):
		found.Doubt = "another program starts it, so its flags cannot be read"
	default:
		return found, false
	}
	flags := found.Flags
	found.ConfigMap = flags["configmap"]
	for _, one := range [][2]string{{engine.HTTP, "80"}, {engine.HTTPS, "443"}} {
		if port, err := strconv.ParseUint(cmp.Or(flags[one[0]+"-port"], one[1]), 10, 16); err == nil && found.Doubt == "" {
			found.Listeners = append(found.Listeners, engine.Listener{Name: one[0], Port: int32(port), Default: true, ProxyProtocol: IsOn(settings[KeyProxyProtocol])})
		}
	}
	found.Watches = []engine.Watch{WatchOf(func(name string) string { return flags[name] })}
	return found, true
}

// WatchOf returns the Ingresses that ingress-nginx serves. flag returns the value of one of its flags.
func WatchOf(flag func(name string) string) engine.Watch {
	controller, name := cmp.Or(flag("controller-class"), DefaultController), cmp.Or(flag("ingress-class"), DefaultClass)
	byName := IsOn(flag("ingress-class-by-name"))
	return engine.Watch{
		Class: func(class *networkingv1.IngressClass) bool {
			return class.Spec.Controller == controller || (byName && class.Name == name)
		},
		Annotation: name, WithoutClass: IsOn(flag("watch-ingress-without-class")), NginxAnnotations: true,
		Namespaces: object.SplitList(flag("watch-namespace")), NamespaceSelector: flag("watch-namespace-selector"),
	}
}

package routing

import (
	"cmp"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
)

// NginxPrefix starts the key of each of ingress-nginx's annotations.
const NginxPrefix = nginx.Prefix

// NginxAnnotations is what ingress-nginx's annotations on one Ingress do under its controller.
//
// A field is filled if the controller acts on its annotation, or is likely to, or if the Ingress's class could not be seen.
type NginxAnnotations struct {
	// Aliases are the names that are served beside the hosts of the rules.
	Aliases []Alias
	// Canary says that the rules take only a share of another Ingress's requests.
	Canary bool
	// PassesTLS says that TLS ends at the pods.
	PassesTLS bool
	// Redirect is the URL to which every request is sent.
	Redirect string

	useRegex      bool
	rewriteTarget string
}

// Alias is a further name for the host Of. Both are canonical.
type Alias struct {
	Name, Of string
	// Redirects says that requests are redirected to the host, and not served by its rules.
	Redirects bool
}

// NginxAnnotations parses the annotations of an Ingress that the controller serves.
func (c Controller) NginxAnnotations(ingress *networkingv1.Ingress) NginxAnnotations {
	if len(c.Workloads) > 0 {
		ingress = nginx.WithFlags(ingress, c.Workloads[0].Flags)
	}
	likely := c.Engine.NativeNginx || c.Serving.NginxAnnotations || (c.Managed == nil && c.Class == nil)
	get := func(name string) string {
		value := nginxValue(ingress, name)
		if value == "" || !likely || c.Honours(name) == No {
			return ""
		}
		return value
	}
	return NginxAnnotations{
		Aliases:   aliases(ingress.Spec.Rules, get("server-alias"), nginx.IsOn(get("from-to-www-redirect"))),
		Canary:    nginx.IsOn(get("canary")),
		PassesTLS: nginx.IsOn(get("ssl-passthrough")),
		Redirect:  cmp.Or(get("temporal-redirect"), get("permanent-redirect")),
		useRegex:  nginx.IsOn(get("use-regex")), rewriteTarget: get("rewrite-target"),
	}
}

// IsRegex reports whether a path of the Ingress is read as a regular expression.
func (a NginxAnnotations) IsRegex(pathType networkingv1.PathType, path string) bool {
	mayBe := pathType == networkingv1.PathTypePrefix || pathType == networkingv1.PathTypeImplementationSpecific
	return mayBe && (a.useRegex || (a.rewriteTarget != "" && a.rewriteTarget != path))
}

// NginxAliases returns the aliases that an Ingress would have under ingress-nginx, for a caller that has not read the classes.
func NginxAliases(ingress *networkingv1.Ingress) []Alias {
	return Controller{}.NginxAnnotations(ingress).Aliases
}

func nginxValue(ingress *networkingv1.Ingress, name string) string {
	return strings.TrimSpace(ingress.Annotations[NginxPrefix+name])
}

func aliases(rules []networkingv1.IngressRule, serverAlias string, redirectWWW bool) (found []Alias) {
	var names []string
	for _, written := range strings.FieldsFunc(serverAlias, func(r rune) bool { return r == ',' }) {
		// An alias may also be a regular expression, which names no one host.
		if name, err := dnsname.Parse(strings.TrimSpace(written)); err == nil {
			names = append(names, name)
		}
	}
	for _, rule := range rules {
		host, err := dnsname.Parse(rule.Host)
		if err != nil {
			continue // A rule without a valid host has no alias.
		}
		for _, name := range names {
			found = append(found, Alias{Name: name, Of: host})
		}
		if other := nginx.WWWTwin(host); redirectWWW && other != "" {
			found = append(found, Alias{Name: other, Of: host, Redirects: true})
		}
	}
	return found
}

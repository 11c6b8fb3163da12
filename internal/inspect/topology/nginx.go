package topology

import (
	"cmp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
)

const nginxPrefix = "nginx.ingress.kubernetes.io/"

// IsNginx reports whether nginx serves the entrance's Ingresses. A class that cannot be seen goes by its name.
func (e *Entrance) IsNginx() bool {
	software := cmp.Or(e.Software, e.Controller.Name)
	return (e.Controller.Kind == object.IngressClass && strings.Contains(software, "nginx")) ||
		(e.Controller.Kind == object.IngressController && software == string(v1alpha1.EngineIngressNGINX))
}

// nginxAnnotations are those of an Ingress. They are nil if its controller is known not to read ingress-nginx's.
type nginxAnnotations map[string]string

func nginxAnnotationsOf(ingress *networkingv1.Ingress, entrance *Entrance) nginxAnnotations {
	managed := entrance.Managed
	if entrance.IsNginx() || entrance.Software == "" || (managed != nil && (managed.Status.Serving.NginxAnnotations || managed.Status.Serving.ClassName == "")) {
		return ingress.Annotations
	}
	return nil
}

func (a nginxAnnotations) get(name string) string { return strings.TrimSpace(a[nginxPrefix+name]) }

func (a nginxAnnotations) isOn(name string) bool { return strings.EqualFold(a.get(name), "true") }

func (a nginxAnnotations) applyTo(rule *Rule) {
	rule.Conditional, rule.Redirect = a.isOn("canary"), cmp.Or(a.get("temporal-redirect"), a.get("permanent-redirect"))
	target := a.get("rewrite-target")
	if (rule.Type == Prefix || rule.Type == ImplementationSpecific) && (a.isOn("use-regex") || (target != "" && target != rule.Path)) {
		rule.Type = RegularExpression
	}
}

// hostAlias is a further name that nginx serves for a host.
type hostAlias struct {
	name, of  string
	redirects bool
}

func (a nginxAnnotations) aliases(rules []networkingv1.IngressRule) (aliases []hostAlias) {
	rules = slices.DeleteFunc(slices.Clone(rules), func(rule networkingv1.IngressRule) bool { return rule.Host == AnyHost })
	for _, rule := range rules {
		host := canonical(rule.Host)
		for written := range strings.SplitSeq(a.get("server-alias"), ",") {
			if name, err := dnsname.Parse(strings.TrimSpace(written)); err == nil { // It may also be a pattern.
				aliases = append(aliases, hostAlias{name: name, of: host})
			}
		}
		if a.isOn("from-to-www-redirect") && !dnsname.IsWildcard(host) {
			other, hasWWW := strings.CutPrefix(host, "www.")
			if !hasWWW {
				other = "www." + host
			}
			aliases = append(aliases, hostAlias{other, host, true})
		}
	}
	return aliases
}

// AliasesOf returns the names beside its rules' hosts for which ingress-nginx would serve an Ingress.
func AliasesOf(ingress *networkingv1.Ingress) (names []string) {
	for _, alias := range nginxAnnotations(ingress.Annotations).aliases(ingress.Spec.Rules) {
		names = append(names, alias.name)
	}
	return names
}

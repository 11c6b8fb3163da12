package traefik

import (
	"slices"
	"strconv"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	engine "github.com/portico-k8s/portico/internal/routing/engine/traefik"
	"github.com/portico-k8s/portico/internal/source"
)

// installationsOf returns the Traefiks whose own provider serves an Ingress.
func (c *cluster) installationsOf(controller routing.Controller) (found []*installation) {
	if controller.Engine.Name != v1alpha1.EngineTraefik || controller.Serving.NginxAnnotations {
		return nil
	}
	for _, in := range c.installations {
		if slices.Contains(controller.Workloads, in.workload) {
			found = append(found, in)
		}
	}
	if len(found) == 0 {
		return []*installation{c.unfound}
	}
	return found
}

func placementOf(full *networkingv1.Ingress) placement {
	options := engine.OptionsOf(full.Annotations)
	return placement{provider: ingressProvider, entryPoints: object.SplitList(options["router.entrypoints"]), tls: engine.IsEnabled(options, "router.tls")}
}

func middlewaresOf(full *networkingv1.Ingress) []string {
	return object.SplitList(engine.OptionsOf(full.Annotations)["router.middlewares"])
}

// IngressRules says what Traefik makes of one rule of an Ingress. path is nil for the default backend.
type IngressRules func(rule source.Rule, host string, path *networkingv1.HTTPIngressPath) []source.Rule

// ForIngress returns nil unless Traefik serves an Ingress, and there are middlewares or IngressRoutes. Otherwise the Ingress API says enough.
func ForIngress(t source.Topology, full *networkingv1.Ingress, controller routing.Controller) IngressRules {
	c := clusterOf(t)
	serving := c.installationsOf(controller)
	if !slices.ContainsFunc(serving, c.addsToIngresses) {
		return nil
	}
	p, names := placementOf(full), middlewaresOf(full)
	return func(rule source.Rule, host string, path *networkingv1.HTTPIngressPath) (rules []source.Rule) {
		if path == nil && len(full.Spec.Rules) > 0 {
			return nil // Traefik reads a default backend only in an Ingress without rules.
		}
		for _, in := range serving {
			strict, _ := strconv.ParseBool(in.option(ingressProvider, "strictPrefixMatching")) // It is off by default.
			p.priority = engine.IngressPriority(full, host, path, strict)
			rules = append(rules, c.place(in, p, rule, func(r *router) {
				if len(names) > 0 && r.mayCrossProviders(ingressProvider, full.Namespace, names[0]) {
					r.addNamed(names)
				}
				if options := engine.OptionsOf(full.Annotations)["router.tls.options"]; options != "" {
					r.addTLSOptions(options)
				}
			})...)
			for _, redirection := range c.redirections(in) {
				redirection.Type, redirection.Path = rule.Type, rule.Path
				rules = append(rules, redirection)
			}
		}
		return rules
	}
}

func (c *cluster) addsToIngresses(in *installation) bool {
	hasRoutes := len(c.All(ingressRoute))+len(c.All(ingressRouteTCP)) > 0
	return c.annotated || (hasRoutes && (in.unseen != nil || engine.IsEnabled(in.flags, "providers."+crdProvider))) ||
		slices.ContainsFunc(in.entryPoints, func(e entryPoint) bool { return len(in.middlewaresOn(e)) > 0 })
}

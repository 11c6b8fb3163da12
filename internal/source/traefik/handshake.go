package traefik

import (
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/traefik/rule"
)

// handshake is a server name on an entry point. dnsname.AnyHost stands for the routers whose rules name no host.
type handshake struct {
	in               *installation
	entryPoint, host string
}

// yieldToHTTPS follows Traefik's order for TLS: HTTP routers that name the host, TCP routers, other HTTP routers, and HostSNI(`*`).
func (r *router) yieldToHTTPS(parsed *rule.Rule, host string) {
	taken, in, entryPoint := r.takenHandshakes(), r.in, r.at.Name
	takerOf := func(name string) object.Ref {
		for _, one := range []string{name, dnsname.WildcardFor(name), dnsname.AnyHost} {
			if taker, found := taken[handshake{in, entryPoint, one}]; found && (one != dnsname.AnyHost || parsed.IsCatchAll()) {
				return taker
			}
		}
		return object.Ref{}
	}
	if taker := takerOf(host); taker.Name != "" && in.unseen == nil {
		r.drop("%s ends TLS for its host on the entry point %s, and HTTP routers come first", taker, entryPoint)
	}
	r.Conditions = append(r.Conditions, source.Condition{Holds: func(request source.Request) (bool, error) { return takerOf(request.Host).Name == "", nil }})
}

// takenHandshakes returns the server names for which an HTTP router has Traefik end TLS.
func (c *cluster) takenHandshakes() map[handshake]object.Ref {
	if c.handshakes != nil {
		return c.handshakes
	}
	c.handshakes = map[handshake]object.Ref{}
	for _, one := range c.All(ingressRoute) {
		full, kept := one.Full.(*fullRoute), one.Object.(*IngressRoute)
		serving, _ := c.serving(full, kept)
		for _, in := range serving {
			for _, written := range full.Spec.Routes {
				if parsed, err := written.parse(ingressRoute, in.syntax()); err == nil && len(full.Spec.ParentRefs) == 0 {
					c.take(in, placement{entryPoints: kept.EntryPoints, tls: full.Spec.TLS != nil}, kept.Ref, parsed.Names()...)
				}
			}
		}
	}
	for _, full := range source.FullObjects[*networkingv1.Ingress](c.All(object.Ingress)) {
		for _, in := range c.installationsOf(c.Classes().ControllerOf(full)) {
			for _, written := range full.Spec.Rules {
				if written.HTTP != nil {
					c.take(in, placementOf(full), object.RefOf(object.Ingress, full), written.Host)
				}
			}
		}
	}
	return c.handshakes
}

func (c *cluster) take(in *installation, p placement, taker object.Ref, hosts ...string) {
	if len(hosts) == 0 {
		hosts = []string{dnsname.AnyHost}
	}
	for _, e := range in.chosen(p.entryPoints) {
		for _, host := range hosts {
			if p.tls || e.tls {
				c.handshakes[handshake{in, e.Name, dnsname.Canonical(host)}] = taker
			}
		}
	}
}

package explain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
)

func (w *way) ruleLink(balancerBroken bool) *Link {
	link := newLink(Rule)
	if w.isDirect() {
		return link
	}
	for _, one := range w.matches {
		link.say(Fine, "%s: %s", one.Object, one.words())
		link.sees("whether it takes this path", one.doubt)
		if one.Conditional {
			link.say(Skipped, "no rule takes the other requests, and headers, methods and queries are not compared")
		}
		if one.SourceRanges != "" {
			link.say(Fine, "%s lets in only %s", one.Object, one.SourceRanges)
		}
		link.judge(withCode(w.index.OnObject(one.Object), doctor.AccessControlIgnored)...)
		for _, finding := range withCode(w.index.OnAttachment(one.Claim), doctor.RouteNotAccepted) {
			link.weighAfter(finding, true, w.Fault != "" || balancerBroken)
		}
		// A route that one listener takes is Accepted, whatever the others do.
		if closed, found := w.failingListener(one, func(l topology.Listener) bool { return !l.Closed }); found && one.Refusal == "" {
			link.judge(doctor.NewFinding(doctor.RouteNotAccepted, one.Object, "the listener on the port %d takes routes only from its own namespace", closed.Port))
		}
	}
	if len(w.matches) > 0 {
		return link
	}
	if w.seesKinds(link, object.Ingress, object.HTTPRoute); link.State != Unknown {
		var others []string
		for _, claim := range w.claims {
			for _, rule := range claim.Rules {
				others = appendNew(others, match{hostClaim: claim, Rule: rule}.words()+protocolsOf(claim.Listeners))
			}
		}
		link.judge(doctor.NewFinding(doctor.NoRuleMatches, w.Controller, "no rule takes %s; there is %s", w.Request, cmp.Or(listed(others), "none for this host")))
	}
	return link
}

func protocolsOf(listeners []topology.Listener) string {
	var protocols []string
	for _, listener := range listeners {
		protocols = appendNew(protocols, fmt.Sprintf("%s on %d", listener.Protocol, listener.Port))
	}
	if len(protocols) == 0 {
		return ""
	}
	return " over " + strings.Join(protocols, " or ")
}

func (m match) words() string {
	host := cmp.Or(m.host, "any host")
	switch {
	case m.Type == topology.Default:
		return "the default backend"
	case m.Type == topology.Connection && m.host == topology.AnyHost:
		return "every connection to the port"
	case m.Type == topology.Connection:
		return "all of " + host
	case m.Conditional:
		return host + " " + m.Path + " (" + string(m.Type) + ", for some requests)"
	}
	return host + " " + m.Path + " (" + string(m.Type) + ")"
}

// certificates returns those of the nearest claim that has any, the chosen rule's first.
func (w *way) certificates() []topology.Certificate {
	claims := w.chosen()
	if !w.passesOn() {
		claims = slices.Concat(claims, w.claims)
	}
	for _, claim := range claims {
		if w.IsNginx() && len(claim.Rules) == 0 && len(w.matches) > 0 {
			continue // It gives certificates only to hosts with rules, where Traefik pools all.
		}
		if claim.routes(w.Host) && len(claim.Certificates) > 0 && (claim.host != topology.AnyHost || slices.Contains(w.chosen(), claim)) {
			return claim.Certificates
		}
	}
	return nil
}

func (w *way) certificateLink() *Link {
	link, listed := newLink(Certificate), w.certificates()
	w.hasCertificate = len(listed) > 0
	// Of several, a controller presents one that is for the host.
	var best topology.Certificate
	if len(listed) > 0 {
		best = listed[max(0, slices.IndexFunc(listed, w.isFor))]
	}
	switch {
	case w.Scheme == plain:
		link.say(None, "plain HTTP needs none")
	case w.Managed != nil && w.Managed.Spec.Publish.TLSAtLoadBalancer:
		link.say(Skipped, "the load balancer ends TLS")
	case slices.ContainsFunc(w.chosen(), func(claim hostClaim) bool { return claim.PassesTLS }):
		link.say(Skipped, "TLS is left to the pods, if the controller has passthrough switched on")
	case best.Secret.Name != "":
		if w.judgeCertificate(link, best); w.endsTLSAtRouter() {
			link.say(Skipped, routersCertificate)
		}
	case w.Scheme != secure && !w.hasCertificate:
		link.say(None, "none is listed for this host")
	case w.isDirect() || w.passesOn():
		link.say(Skipped, "TLS is left to the pods")
	case w.endsTLSAtRouter():
		link.say(Skipped, routersCertificate)
	case len(w.matches) == 0 || (w.Software == "" && w.Unseen == nil && len(w.Addresses) == 0):
		link.raise(Blocked)
	case w.Managed == nil:
		link.sees("the controller's default certificate", errNotOurs)
	case w.DefaultCertificate.Secret.Name != "":
		w.judgeCertificate(link, w.DefaultCertificate)
	default:
		link.judge(doctor.NewFinding(doctor.CertificateNotListed, w.matches[0].Object, "no Secret is listed for %s, and %s has no default certificate", w.Host, w.managedRef()))
	}
	return link
}

var errNotOurs = errors.New("no Secret is listed for this host, and Portico does not run the controller")

const routersCertificate = "the router's frontend ends TLS, and its certificate is not read"

func (w *way) endsTLSAtRouter() bool {
	return slices.ContainsFunc(w.frontsOnTheWay(), func(front topology.Front) bool {
		return front.Type == "http" && isBound(front, cmp.Or(w.Port, defaultPorts[secure]))
	})
}

func (w *way) isFor(certificate topology.Certificate) bool {
	return certificate.Leaf != nil && certificate.Leaf.VerifyHostname(w.Host) == nil
}

func (w *way) judgeCertificate(link *Link, certificate topology.Certificate) {
	if !link.sees(certificate.Secret.String(), certificate.Unseen) {
		return
	}
	for _, finding := range w.index.OnCertificate(certificate) {
		if finding.Code != doctor.CertificateWrongHost { // That is about the listed host, which may be a wildcard.
			link.judge(finding)
		}
	}
	if leaf := certificate.Leaf; leaf != nil {
		link.say(Fine, "%s, for %s, until %s", certificate.Secret, cmp.Or(listed(leaf.DNSNames), "no host"), leaf.NotAfter.Format(time.DateOnly))
		if !w.isFor(certificate) {
			link.judge(doctor.WrongHost(certificate, w.Host))
		}
	}
}

func (w *way) backendLinks() (service, endpoints *Link) {
	service, endpoints = newLink(Service), newLink(Endpoints)
	if len(w.matches) == 0 || (w.isDirect() && len(w.matches[0].Backends) == 0 && w.Port != 0) {
		service.raise(Blocked)
		endpoints.raise(Blocked)
		return service, endpoints
	}
	for _, one := range w.matches {
		if one.Redirect != "" {
			service.say(Skipped, "%s redirects to %s, which is not followed", one.Object, one.Redirect)
			continue
		}
		if len(one.Backends) == 0 {
			service.say(Skipped, "%s leads to no port of a Service", one.Object)
		}
		for _, backend := range one.Backends {
			w.judgeBackend(service, endpoints, one.Object, backend)
		}
	}
	if w.matches[0].doubt != nil {
		service.doubt()
		endpoints.doubt()
	}
	return service, endpoints
}

// doubt makes notes of the faults of a link that the request may never reach.
func (l *Link) doubt() {
	if l.State == Broken {
		l.State, l.Findings, l.Notes = Unknown, nil, append(l.Notes, l.Findings...)
	}
}

func (w *way) judgeBackend(service, endpoints *Link, owner object.Ref, backend topology.Backend) {
	findings := w.index.OnBackend(owner, backend)
	switch backend.Presence {
	case topology.External:
		service.say(Skipped, "%s stands for %s, which is not checked", backend.Service, backend.ExternalName)
		if w.isTraefik() && owner.Kind == object.Ingress {
			service.say(Skipped, "Traefik follows an ExternalName only if it has allowExternalNameServices")
		}
	case topology.Present:
		service.say(Fine, "%s, port %s", backend.Service, backend.Port)
		switch {
		case !endpoints.sees("the EndpointSlices of "+backend.Service.String(), backend.Unseen):
		case len(backend.Ready) == 0 && len(findings) == 0:
			endpoints.say(Skipped, "%s has no selector, so its endpoints are not checked", backend.Service)
		case len(backend.Ready) == 0:
			endpoints.say(Fine, "0 of %d ready", backend.NotReady)
			endpoints.judge(findings...)
		default:
			endpoints.say(Fine, "%d of %d ready: %s", len(backend.Ready), len(backend.Ready)+backend.NotReady, listed(backend.Ready))
		}
	default:
		service.sees(backend.Service.String(), backend.Unseen)
		service.judge(findings...)
		endpoints.raise(Blocked)
	}
}

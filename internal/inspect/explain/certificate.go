package explain

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/source"
)

// certificates returns those of the nearest claim that has any, the chosen rule's first.
func (b *branch) certificates() []source.Certificate {
	claims := b.chosen()
	if !b.passesOn() {
		claims = slices.Concat(claims, b.claims)
	}
	for _, claim := range claims {
		if b.Engine.Name != "" && !b.Engine.PoolsCertificates && len(claim.Rules) == 0 && len(b.matches) > 0 {
			continue // This engine gives certificates only to hosts with rules.
		}
		if claim.Matches(b.Host) && len(claim.Certificates) > 0 && (claim.Host != dnsname.AnyHost || slices.Contains(b.chosen(), claim)) {
			return claim.Certificates
		}
	}
	return nil
}

func (b *branch) certificateLink() *Link {
	link, listed := newLink(topology.StepCertificate), b.certificates()
	b.hasCertificate = len(listed) > 0
	// Of several, a controller presents one that is for the host.
	var best source.Certificate
	if len(listed) > 0 {
		best = listed[max(0, slices.IndexFunc(listed, b.isFor))]
	}
	switch {
	case b.Scheme == plain:
		link.say(None, "plain HTTP needs none")
	case b.Managed != nil && b.Managed.Spec.Publish.TLSAtLoadBalancer:
		link.say(Skipped, "the load balancer ends TLS")
	case slices.ContainsFunc(b.chosen(), func(claim *topology.Claim) bool { return claim.PassesTLS }) && !b.passesOn():
		link.say(Skipped, "TLS is left to the pods, if the controller has passthrough switched on")
	case best.Secret.Name != "":
		b.judgeCertificate(link, best)
		if b.endsTLSAtRouter() {
			link.say(Skipped, routersCertificate)
		}
	case b.judgeUnusedCertificate(link):
	case b.Scheme != secure && !b.hasCertificate:
		link.say(None, "none is listed for this host")
	case b.IsDirect() || (b.passesOn() && !b.matches[0].EndsTLS):
		link.say(Skipped, "TLS is left to the pods")
	case b.endsTLSAtRouter():
		link.say(Skipped, routersCertificate)
	case len(b.matches) == 0 || (b.Software == "" && b.Unseen == nil && len(b.Addresses) == 0):
		link.raise(Blocked)
	case b.Managed == nil:
		link.sees("the controller's default certificate", errNotOurs)
	case b.DefaultCertificate.Secret.Name != "":
		b.judgeCertificate(link, b.DefaultCertificate)
	default:
		link.judge(doctor.NewFinding(doctor.CertificateNotListed, b.matches[0].Object, "no Secret is listed for %s, and %s has no default certificate",
			b.Host, b.managedRef()))
	}
	return link
}

var errNotOurs = errors.New("no Secret is listed for this host, and Portico does not run the controller")

const routersCertificate = "the router's frontend ends TLS, and its certificate is not read"

func (b *branch) endsTLSAtRouter() bool {
	return slices.ContainsFunc(b.frontendsInUse(), func(frontend topology.Frontend) bool {
		return frontend.Type == "http" && isBound(frontend, cmp.Or(b.Port, defaultPorts[secure]))
	})
}

func (b *branch) isFor(certificate source.Certificate) bool {
	return certificate.Covers(b.Host)
}

func (b *branch) judgeCertificate(link *Link, certificate source.Certificate) {
	if !link.sees(certificate.Secret.String(), certificate.Unseen) {
		return
	}
	for _, finding := range b.index.OnCertificate(certificate) {
		if finding.Code != doctor.CertificateWrongHost { // That is about the listed host, which may be a wildcard.
			link.judge(finding)
		}
	}
	if leaf := certificate.Leaf; leaf != nil {
		link.say(Fine, "%s, for %s, until %s", certificate.Secret, cmp.Or(listed(leaf.DNSNames), "no host"), leaf.NotAfter.Format(time.DateOnly))
		if !b.isFor(certificate) {
			link.judge(doctor.WrongHost(certificate, b.Host))
		}
	}
}

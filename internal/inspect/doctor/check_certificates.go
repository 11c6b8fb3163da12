package doctor

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
)

const (
	// A certificate is expiring within expiryNotice, but a short-lived one only in the last share of its life.
	expiryNotice = 14 * 24 * time.Hour
	expiryShares = 5
)

func (e *exam) checkCertificates() {
	for _, ingress := range e.ingresses.items {
		for _, entry := range ingress.Spec.TLS {
			e.checkCertificate(object.RefOf(object.Ingress, ingress), secretRef(ingress.Namespace, entry.SecretName), entry.Hosts...)
		}
	}
	for _, gateway := range e.gateways() {
		for _, secret := range gateway.Secrets("") {
			e.checkCertificate(gateway.Ref(), secret)
		}
	}
	for _, controller := range e.controllers.items {
		e.checkCertificate(object.RefOf(object.IngressController, controller), topology.DefaultSecretOf(controller))
	}
}

func (e *exam) checkCertificate(owner, ref object.Ref, hosts ...string) {
	topic, key := Topic{Via: ref}, pathOf(ref)
	switch secret := e.secrets[ref]; {
	case secret == nil: // The controller's default certificate, or one that has no bearing on Source.Host.
	case apierrors.IsNotFound(secret.err) && e.fromFiles:
		e.skip(certificates, elsewhere)
	case apierrors.IsNotFound(secret.err):
		e.findOn(topic, CertificateMissing, owner, "there is no Secret %s", key)
	case owner.Kind != object.Ingress && e.excuses(certificates, secret.err, "get the Secrets that "+string(owner.Kind)+"s name"):
	case secret.err != nil:
		e.miss(certificates, owner, secret.err.Error())
	case secret.leaf == nil:
		e.findOn(topic, CertificateInvalid, owner, "the Secret %s %s", key, secret.flaw)
	default:
		e.checkDates(owner, ref, secret.leaf.NotBefore, secret.leaf.NotAfter)
		for _, host := range hosts {
			if secret.leaf.VerifyHostname(host) != nil {
				e.record(owner, WrongHost(topology.Certificate{Owner: owner, Secret: ref, Leaf: secret.leaf}, host))
			}
		}
	}
}

// WrongHost is the finding for a certificate that does not cover a host.
func WrongHost(certificate topology.Certificate, host string) Finding {
	finding := NewFinding(CertificateWrongHost, certificate.Owner, "the certificate in the Secret %s is for %q, not %s", pathOf(certificate.Secret), certificate.Leaf.DNSNames, host)
	finding.Topic = Topic{Host: dnsname.Fold(host), Via: certificate.Secret}
	return finding
}

func (e *exam) checkDates(owner, secret object.Ref, start, end time.Time) {
	switch topic, key := (Topic{Via: secret}), pathOf(secret); {
	case e.now.After(end):
		e.findOn(topic, CertificateExpired, owner, "the certificate in the Secret %s expired at %s", key, end.Format(time.RFC3339))
	case e.now.Before(start):
		e.findOn(topic, CertificateExpired, owner, "the certificate in the Secret %s is not valid before %s", key, start.Format(time.RFC3339))
	case end.Sub(e.now) < min(expiryNotice, end.Sub(start)/expiryShares):
		e.findOn(topic, CertificateExpiring, owner, "the certificate in the Secret %s expires at %s", key, end.Format(time.RFC3339))
	}
}

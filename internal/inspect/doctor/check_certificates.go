package doctor

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// The codes of this check.
const (
	CertificateMissing   Code = "CertificateMissing"
	CertificateInvalid   Code = "CertificateInvalid"
	CertificateExpired   Code = "CertificateExpired"
	CertificateWrongHost Code = "CertificateWrongHost"
	CertificateExpiring  Code = "CertificateExpiring"
)

var certificatesCheck = check{
	name:  "certificates",
	reads: []*store.Kind{store.Ingresses},
	run:   (*checker).checkCertificates,
	codes: []Entry{
		{
			Code: CertificateMissing, Severity: reconcile.SeverityError, Step: topology.StepCertificate,
			Cause: "An Ingress, a Gateway or an IngressController names a TLS Secret that does not exist",
			Fix:   "Create the Secret in that namespace, or check its issuer",
		},
		{
			Code: CertificateInvalid, Severity: reconcile.SeverityError, Step: topology.StepCertificate,
			Cause: "A TLS Secret does not hold a certificate with its key",
			Fix:   "Put a PEM chain in `tls.crt`, the host's certificate first, and its key in `tls.key`",
		},
		{
			Code: CertificateExpired, Severity: reconcile.SeverityError, Step: topology.StepCertificate,
			Cause: "A certificate has expired, or is not valid yet",
			Fix:   "Issue it again",
		},
		{
			Code: CertificateWrongHost, Severity: reconcile.SeverityError, Step: topology.StepCertificate,
			Cause: "A certificate does not cover a host that it is listed for",
			Fix:   "Issue it again with that host among its alternative names",
		},
		{
			Code: CertificateExpiring, Severity: reconcile.SeverityWarning, Step: topology.StepCertificate,
			Cause: "A certificate is in its last 14 days and in the last fifth of its life",
			Fix:   "Renew it, or check why its issuer has not",
		},
	},
}

const (
	// A certificate is expiring within expiryNotice, but a short-lived one only in the last share of its life.
	expiryNotice = 14 * 24 * time.Hour
	expiryShares = 5
)

func (c *checker) checkCertificates() {
	for owner, ref := range c.certificateRefs(dnsname.AnyHost) {
		c.checkCertificate(owner, ref.Secret, ref.Hosts)
	}
}

func (c *checker) checkCertificate(owner, ref object.Ref, hosts []string) {
	topic, key := Topic{Via: ref}, holderOf(ref)
	switch secret := c.secrets[ref]; {
	case secret == nil: // It has no bearing on Source.Host.
	case apierrors.IsNotFound(secret.err) && c.fromFiles:
		c.skip(elsewhere)
	case apierrors.IsNotFound(secret.err):
		c.findOn(topic, CertificateMissing, owner, "there is no %s", key)
	case kinds.ByName[owner.Kind].Watch.Kind.Custom && c.excuses(secret.err, "get the Secrets that "+string(owner.Kind)+"s name"):
	case secret.err != nil:
		c.miss(owner, secret.err.Error())
	case secret.leaf == nil:
		c.findOn(topic, CertificateInvalid, owner, "the %s %s", key, secret.flaw)
	default:
		c.checkDates(owner, ref, secret.leaf.NotBefore, secret.leaf.NotAfter)
		for _, host := range hosts {
			if secret.leaf.VerifyHostname(host) != nil {
				c.record(owner, WrongHost(source.Certificate{Owner: owner, Secret: ref, Leaf: secret.leaf}, host))
			}
		}
	}
}

// WrongHost is the finding for a certificate that does not cover a host.
func WrongHost(certificate source.Certificate, host string) Finding {
	finding := NewFinding(CertificateWrongHost, certificate.Owner, "the certificate in the %s is for %q, not %s",
		holderOf(certificate.Secret), certificate.Leaf.DNSNames, host)
	finding.Topic = Topic{Host: dnsname.Fold(host), Via: certificate.Secret}
	return finding
}

func (c *checker) checkDates(owner, secret object.Ref, start, end time.Time) {
	switch topic, key := (Topic{Via: secret}), holderOf(secret); {
	case c.now.After(end):
		c.findOn(topic, CertificateExpired, owner, "the certificate in the %s expired at %s", key, end.Format(time.RFC3339))
	case c.now.Before(start):
		c.findOn(topic, CertificateExpired, owner, "the certificate in the %s is not valid before %s", key, start.Format(time.RFC3339))
	case end.Sub(c.now) < min(expiryNotice, end.Sub(start)/expiryShares):
		c.findOn(topic, CertificateExpiring, owner, "the certificate in the %s expires at %s", key, end.Format(time.RFC3339))
	}
}

// holderOf names the Secret or the route that holds a certificate.
func holderOf(ref object.Ref) string { return string(ref.Kind) + " " + pathOf(ref) }

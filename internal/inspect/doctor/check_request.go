package doctor

import (
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// The codes of this check.
const (
	NameUnclaimed        Code = "NameUnclaimed"
	NameNotSelected      Code = "NameNotSelected"
	PortClosed           Code = "PortClosed"
	NoRuleMatches        Code = "NoRuleMatches"
	RuleAnswersError     Code = "RuleAnswersError"
	CertificateNotListed Code = "CertificateNotListed"
	ProbeFailed          Code = "ProbeFailed"
)

var requestCheck = check{
	name: CheckRequest,
	codes: []Entry{
		{
			Code: NameUnclaimed, Severity: reconcile.SeverityError, Step: topology.StepClaim,
			Cause: "No object claims the name",
			Fix:   "Check the spelling against `portico names`, or add the host to an Ingress or a route",
		},
		{
			Code: NameNotSelected, Severity: reconcile.SeverityError, Step: topology.StepDNS,
			Cause: "A DNSTarget has the name's domain, and none selects its object",
			Fix:   "Compare the object with the DNSTarget's `spec.select`, or annotate it `portico.dev/dns: \"false\"` if its record is kept elsewhere",
		},
		{
			Code: PortClosed, Severity: reconcile.SeverityError, Step: topology.StepLoadBalancer,
			Cause: "The load balancer does not have the request's port",
			Fix:   "Use one of its ports, or add this one",
		},
		{
			Code: NoRuleMatches, Severity: reconcile.SeverityError, Step: topology.StepRule,
			Cause: "The request reaches a controller that has no rule for it",
			Fix:   "Add a rule for this host and path, or correct the URL",
		},
		{
			Code: RuleAnswersError, Severity: reconcile.SeverityError, Step: topology.StepRule,
			Cause: "The rule that takes the request has the controller answer with an error",
			Fix:   "Give the rule a backend with a weight above 0, unless it is meant to close this path",
		},
		{
			Code: CertificateNotListed, Severity: reconcile.SeverityError, Step: topology.StepCertificate,
			Cause: "An HTTPS request would get the controller's self-signed certificate",
			Fix:   "List the host in the Ingress's `spec.tls`, or set the IngressController's `defaultCertificate`",
		},
		{
			Code: ProbeFailed, Severity: reconcile.SeverityError, Step: topology.StepProbe,
			Cause: "A real request fails although no link is known to be broken",
			Fix:   "Check this machine's resolver and trusted issuers, the source ranges and firewalls on the way, and the application's log",
		},
	},
}

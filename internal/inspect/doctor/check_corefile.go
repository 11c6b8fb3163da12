package doctor

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	corednsplan "github.com/portico-k8s/portico/internal/clusterdns/plan"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// The codes of this check.
const (
	CorefileBroken   Code = "CorefileBroken"
	CorefileDoubtful Code = "CorefileDoubtful"
	NodeLocalBypass  Code = corednsplan.ReasonNodeLocalBypass
)

var corefileCheck = check{
	name: "corefile",
	run:  (*checker).checkCorefiles,
	codes: []Entry{
		{
			Code: CorefileBroken, Severity: reconcile.SeverityError,
			Cause: "CoreDNS's configuration has a fault, which may not show until its pods restart",
			Fix:   "Correct the line that the cause names",
		},
		{
			Code: CorefileDoubtful, Severity: reconcile.SeverityWarning,
			Cause: "CoreDNS's configuration has a plugin or an import that is not known, or lacks `kubernetes` or `reload`",
			Fix:   "Correct the line that the cause names, or list the warning in the ClusterDNS's `acceptWarnings`",
		},
		{
			Code: NodeLocalBypass, Severity: reconcile.SeverityError,
			Cause: "NodeLocal DNSCache keeps a ClusterDNS's zones from pods",
			Fix:   "Add the block that the cause gives to the cache's Corefile",
		},
	},
}

// checkCorefiles needs no ClusterDNS. Most users may not read kube-system, so what is forbidden is skipped,
// unless a ClusterDNS is seen to depend on it.
func (c *checker) checkCorefiles() {
	unseen := c.Unseen(object.ClusterDNS, "")
	if !apierrors.IsForbidden(unseen) {
		c.needs(unseen)
	}
	for _, subject := range c.corefiles {
		switch {
		case c.fromFiles && unseen != nil && subject.Err != nil: // The broken file is named above.
		case apierrors.IsForbidden(subject.Err) && len(subject.Owners) == 0:
			c.skip("you may not read CoreDNS's ConfigMaps, Deployment, Service and pods in " + subject.Place.Namespace)
		case c.needs(subject.Err):
			c.checkCorefile(subject)
			c.checkNodeLocal(subject)
		}
	}
}

func (c *checker) checkNodeLocal(subject *corednsplan.Subject) {
	for _, owner := range subject.Owners {
		ref := object.Ref{Kind: object.ClusterDNS, Name: owner.Name}
		switch problem := subject.NodeLocal.Problem(owner, subject.Installation, c.fromFiles); {
		case problem == nil:
		case problem.Reason == corednsplan.ReasonNodeLocalBypass:
			c.record(ref, NewFinding(NodeLocalBypass, ref, "%s", problem.Message))
		case c.seesOptional(subject.NodeLocal.Err, "read DaemonSets and the ConfigMaps of NodeLocal DNSCache"):
			c.miss(ref, problem.Message)
		}
	}
}

func (c *checker) checkCorefile(subject *corednsplan.Subject) {
	faults, _ := subject.Check(corednsplan.CheckOptions{Files: c.fromFiles})
	for _, fault := range faults {
		code := CorefileBroken
		if fault.Severity == reconcile.SeverityWarning {
			code = CorefileDoubtful
		}
		finding := NewFinding(code, fault.Object, "%s: %s (%s)", fault.Place(), fault.Message, fault.Code)
		finding.Fix = capitalize(fault.Fix)
		c.record(fault.Object, finding)
	}
}

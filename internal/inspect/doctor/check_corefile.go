package doctor

import (
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	corednsplan "github.com/portico-k8s/portico/internal/clusterdns/plan"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// checkClusterDNS covers the ClusterDNS objects and the Corefile, which needs none.
//
// Most users may not read kube-system, and roles that are older than ClusterDNS lack it. So what is forbidden is
// skipped, unless a ClusterDNS is seen to depend on it.
func (e *exam) checkClusterDNS() {
	if apierrors.IsForbidden(e.clusterDNSes.err) {
		e.skip(conditions, "you may not list ClusterDNS objects")
	} else {
		e.needs(conditions, e.clusterDNSes.err)
		e.needs(corefiles, e.clusterDNSes.err)
	}
	for _, one := range e.clusterDNSes.items {
		e.checkReady(object.ClusterDNS, one, one.Status.Conditions)
	}
	for _, subject := range e.corefiles {
		switch {
		case e.fromFiles && e.clusterDNSes.err != nil && subject.Err != nil: // The broken file is named above.
		case apierrors.IsForbidden(subject.Err) && len(subject.Owners) == 0:
			e.skip(corefiles, "you may not read CoreDNS's ConfigMaps, Deployment, Service and pods in "+subject.Place.Namespace)
		case e.needs(corefiles, subject.Err):
			e.checkCorefile(subject)
		}
	}
}

func (e *exam) checkCorefile(subject *corednsplan.Subject) {
	faults, _ := subject.Check(corednsplan.CheckOptions{Files: e.fromFiles})
	for _, fault := range faults {
		code := CorefileBroken
		if fault.Severity == corefile.Warning {
			code = CorefileDoubtful
		}
		finding := NewFinding(code, fault.Object, "%s: %s (%s)", fault.Place(), fault.Message, fault.Code)
		finding.Fix = strings.ToUpper(fault.Fix[:1]) + fault.Fix[1:]
		e.record(fault.Object, finding)
	}
}

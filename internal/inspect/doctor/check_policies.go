package doctor

import (
	"fmt"
	"strings"

	"github.com/portico-k8s/portico/internal/kube/object"
)

func (e *exam) checkPolicies() {
	e.needs(CheckPolicies, e.policies.err, e.audited.err)
	for _, policy := range e.audited.items {
		audit := policy.Audit(e.stored)
		for _, violation := range audit.Violations {
			finding := NewFinding(PolicyViolated, violation.Object, "%s (ExposurePolicy %s, %s)", violation.Cause, policy.Name, violation.Section)
			finding.Fix = strings.ToUpper(violation.Fix[:1]) + violation.Fix[1:]
			e.record(violation.Object, finding)
		}
		for _, gap := range audit.Gaps {
			e.miss(CheckPolicies, object.Ref{}, fmt.Sprintf("ExposurePolicy %s, %s: %v", policy.Name, gap.Section, gap.Err))
		}
	}
}

package doctor

import (
	"fmt"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// The codes of this check.
const (
	PolicyViolated Code = "PolicyViolated"
)

var policiesCheck = check{
	name:  CheckPolicies,
	reads: []*store.Kind{store.ExposurePolicies},
	run:   (*checker).checkPolicies,
	codes: []Entry{
		{
			Code: PolicyViolated, Severity: reconcile.SeverityError, Step: topology.StepPolicy,
			Cause: "A stored object breaks an ExposurePolicy",
			Fix:   "Change the object, or permit the value in the policy",
		},
	},
}

func (c *checker) checkPolicies() {
	c.needs(c.audited.err)
	for _, policy := range c.audited.items {
		audit := policy.Audit(c.stored)
		for _, violation := range audit.Violations {
			finding := NewFinding(PolicyViolated, violation.Object, "%s (ExposurePolicy %s, %s)", violation.Cause, policy.Name, violation.Section)
			finding.Fix = capitalize(violation.Fix)
			c.record(violation.Object, finding)
		}
		for _, gap := range audit.Gaps {
			c.miss(object.Ref{}, fmt.Sprintf("ExposurePolicy %s, %s: %v", policy.Name, gap.Section, gap.Err))
		}
	}
}

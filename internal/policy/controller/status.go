package controller

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/policy/plan"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// outcome is what one pass found.
type outcome struct {
	// policy is nil where the spec is invalid.
	policy *plan.Policy
	// failure says why the policy is not known to be enforced.
	failure error
	report  plan.Report
	// starting says that the audit still waits for a first list.
	starting bool
}

func (o outcome) audited() bool { return o.policy != nil && len(o.report.Gaps) == 0 }

func (o outcome) describe(status *v1alpha1.ExposurePolicyStatus, generation int64) {
	o.describeEnforcement(status, generation)
	// After a restart the last audit stands until there is another, or a list fails.
	if !o.starting || status.ObservedGeneration != generation {
		o.describeAudit(status, generation)
	}
	status.ObservedGeneration = generation
}

func (o outcome) describeEnforcement(status *v1alpha1.ExposurePolicyStatus, generation int64) {
	ready := func(holds bool, reason, message string) {
		condition.Set(&status.Conditions, generation, v1alpha1.ConditionReady, holds, reason, message)
	}
	switch {
	case o.failure != nil:
		ready(false, string(fault.ReasonOf(o.failure)), o.failure.Error())
	case len(o.policy.Sections) == 0:
		ready(true, "Empty", "the policy has no section, so nothing is enforced")
	case o.policy.Warn:
		ready(true, "Warning", "the API server warns of requests that break the policy, and refuses none")
	default:
		ready(true, "Enforced", "the API server refuses requests that break the policy")
	}
}

// problemsOf gives each violation its section as the reason.
func problemsOf(violations []plan.Violation) []reconcile.Problem {
	problems := make([]reconcile.Problem, len(violations))
	for i, violation := range violations {
		problems[i] = reconcile.Problem{Object: violation.Object, Reason: fault.Reason(violation.Section), Message: violation.Status().Message}
	}
	return problems
}

func (o outcome) describeAudit(status *v1alpha1.ExposurePolicyStatus, generation int64) {
	violations := o.report.Violations
	status.Violations, status.ViolationCount = nil, new(int32(len(violations)))
	for _, listed := range reconcile.Listed(problemsOf(violations)) {
		status.Violations = append(status.Violations, v1alpha1.Violation{Object: listed.Object, Section: listed.Reason, Message: condition.Clip(listed.Message)})
	}
	var gaps []string
	for _, gap := range o.report.Gaps {
		gaps = append(gaps, gap.String())
	}
	if o.policy == nil {
		gaps = []string{"nothing is checked until the spec is mended"}
	}
	switch {
	case len(violations) > 0:
		summary := fmt.Sprintf("violations among stored objects: %d; see status.violations", len(violations))
		condition.Set(&status.Conditions, generation, v1alpha1.ConditionCompliant, false, "Violations", strings.Join(slices.Insert(gaps, 0, summary), "; "))
	case o.audited():
		condition.Set(&status.Conditions, generation, v1alpha1.ConditionCompliant, true, "NoViolations", "no stored object breaks the policy")
	default:
		status.ViolationCount = nil
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: v1alpha1.ConditionCompliant, Status: metav1.ConditionUnknown, ObservedGeneration: generation,
			Reason: "NotChecked", Message: condition.Clip(strings.Join(gaps, "; ")),
		})
	}
}

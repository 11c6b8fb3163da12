package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/policy/admission"
	"github.com/portico-k8s/portico/internal/policy/rules"
	"github.com/portico-k8s/portico/internal/policy/stored"
)

type policyPlan struct {
	// Name is empty in the report that says why the policies could not be listed.
	Name    string                  `json:"name"`
	Action  v1alpha1.ExposureAction `json:"action,omitempty"`
	Changes []policyChange          `json:"changes"`
	// Checked is how many objects the audit looked at.
	Checked    int                  `json:"checked"`
	Violations []v1alpha1.Violation `json:"violations"`
	// Unknown lists what could not be read. While it is not empty, Changes or Violations is incomplete.
	Unknown []string `json:"unknown"`
}

type policyChange struct {
	Action admission.Action `json:"action"`
	Object string           `json:"object"`
}

func newPolicyPlan(name string, action v1alpha1.ExposureAction) *policyPlan {
	return &policyPlan{Name: name, Action: action, Changes: []policyChange{}, Violations: []v1alpha1.Violation{}, Unknown: []string{}}
}

func planPolicies(ctx context.Context, opened *input) (reports []report) {
	var list v1alpha1.ExposurePolicyList
	if err := opened.reader.List(ctx, &list); err != nil && !meta.IsNoMatchError(err) {
		unlisted := newPolicyPlan("", "")
		unlisted.Unknown = []string{err.Error()}
		reports = append(reports, unlisted)
	}
	slices.SortFunc(list.Items, func(a, b v1alpha1.ExposurePolicy) int { return cmp.Compare(a.Name, b.Name) })
	var policies []*rules.Policy
	var plans []*policyPlan
	for _, source := range list.Items {
		plan := newPolicyPlan(source.Name, source.Spec.Action)
		reports = append(reports, plan)
		if policy, err := rules.Parse(&source); err != nil {
			plan.Unknown = append(plan.Unknown, err.Error())
		} else {
			policies, plans = append(policies, policy), append(plans, plan)
		}
	}
	if len(policies) == 0 {
		return reports
	}

	snapshot := stored.Read(ctx, opened.reader, policies...)
	present, err := stored.Admission(ctx, opened.reader)
	for i, policy := range policies {
		if err != nil {
			plans[i].Unknown = append(plans[i].Unknown, err.Error())
		} else {
			for _, change := range admission.Compile(policy).Changes(present) {
				plans[i].Changes = append(plans[i].Changes, policyChange{change.Action, change.Ref.String()})
			}
		}
		plans[i].add(policy.Audit(snapshot))
	}
	return reports
}

func (p *policyPlan) add(audit rules.Report) {
	p.Checked = audit.Checked
	for _, violation := range audit.Violations {
		p.Violations = append(p.Violations, violation.Status())
	}
	for _, gap := range audit.Gaps {
		p.Unknown = append(p.Unknown, gap.String())
	}
}

func (p *policyPlan) verdict() exitStatus {
	switch {
	case len(p.Unknown) > 0:
		return statusCouldNotTell
	case len(p.Changes) > 0 || len(p.Violations) > 0:
		return statusNeedsWork
	}
	return statusFine
}

func (p *policyPlan) text(out *strings.Builder) {
	if p.Name == "" {
		out.WriteString("ExposurePolicies\n")
		writeUnknowns(out, p.Unknown)
		return
	}
	fmt.Fprintf(out, "ExposurePolicy %s (%s)\n", p.Name, p.Action)
	signs := map[admission.Action]string{admission.Create: "+", admission.Update: "~", admission.Remove: "-"}
	for _, change := range p.Changes {
		fmt.Fprintf(out, "  %s %s  %s\n", signs[change.Action], change.Action, change.Object)
	}
	for _, violation := range p.Violations {
		fmt.Fprintf(out, "  ! %s (%s): %s\n", violation.Section, printable(violation.Object), printable(violation.Message))
	}
	writeUnknowns(out, p.Unknown)
	if len(p.Unknown) == 0 {
		if len(p.Changes) == 0 {
			out.WriteString("  No changes.\n")
		}
		fmt.Fprintf(out, "  Objects checked: %d. Violations: %d.\n", p.Checked, len(p.Violations))
	}
}

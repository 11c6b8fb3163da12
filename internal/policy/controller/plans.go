package controller

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/policy/admission"
	"github.com/portico-k8s/portico/internal/policy/plan"
	"github.com/portico-k8s/portico/internal/policy/read"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// Plans returns the plan of each ExposurePolicy. Its problems are the violations, each with its section as the reason.
func Plans(ctx context.Context, objects *store.Store) []reconcile.Plan {
	reader := objects.Reader()
	var list v1alpha1.ExposurePolicyList
	if err := reader.List(ctx, &list); err != nil && !meta.IsNoMatchError(err) {
		return []reconcile.Plan{reconcile.Unlisted(err)}
	}
	slices.SortFunc(list.Items, func(a, b v1alpha1.ExposurePolicy) int { return cmp.Compare(a.Name, b.Name) })
	plans := make([]reconcile.Plan, len(list.Items))
	var policies []*plan.Policy
	planOf := map[*plan.Policy]*reconcile.Plan{}
	for i, written := range list.Items {
		plans[i] = reconcile.Plan{Name: written.Name, Mode: string(written.Spec.Action)}
		if policy, err := plan.Parse(&written); err != nil {
			plans[i].Unknown = []string{err.Error()}
		} else {
			policies, planOf[policy] = append(policies, policy), &plans[i]
		}
	}
	if len(policies) == 0 {
		return plans
	}

	snapshot := read.List(ctx, objects, nil, policies...)
	present, err := read.Admission(ctx, reader)
	for _, policy := range policies {
		result := planOf[policy]
		if err != nil {
			result.Unknown = []string{err.Error()}
		} else {
			for _, write := range admission.Compile(policy).Changes(present) {
				result.Changes = append(result.Changes, write.Change)
			}
		}
		addAudit(result, policy.Audit(snapshot))
	}
	return plans
}

func addAudit(result *reconcile.Plan, audit plan.Report) {
	result.Checked = audit.Checked
	for _, violation := range audit.Violations {
		shown := violation.Status()
		result.Problems = append(result.Problems, v1alpha1.Problem{Object: shown.Object, Reason: shown.Section, Message: shown.Message})
	}
	for _, gap := range audit.Gaps {
		result.Unknown = append(result.Unknown, gap.String())
	}
}

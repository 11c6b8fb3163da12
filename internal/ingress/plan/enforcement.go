package plan

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/service"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

// setEnforcement writes the two conditions that say what the load balancer enforces. Each is there only while there is something to enforce.
func setEnforcement(status *v1alpha1.IngressControllerStatus, controller *v1alpha1.IngressController, decided *service.Plan) {
	set := func(conditionType string, applies bool, found metav1.Condition) {
		if !applies || decided.Own == nil {
			meta.RemoveStatusCondition(&status.Conditions, conditionType)
			return
		}
		found.Type, found.ObservedGeneration, found.Message = conditionType, controller.Generation, condition.Clip(found.Message)
		meta.SetStatusCondition(&status.Conditions, found)
	}
	access, scope := decided.Access, controller.Spec.Publish.Scope
	limits := platform.Limits(access.Ranges) || (len(access.Ranges) > 0 && platform.InvertsRanges(decided.Own))
	set(v1alpha1.ConditionScopeEnforced, scope != "", scopeCondition(access, scope))
	set(v1alpha1.ConditionSourceRangesEnforced, limits, rangesCondition(access, decided.Memory.Ignored))
}

func scopeCondition(access platform.Access, asked v1alpha1.PublishScope) metav1.Condition {
	verdict := access.ScopeVerdict
	if verdict.Enforcement == platform.Enforced && access.Scope != asked {
		verdict.Enforcement = platform.NotEnforced
	}
	return conditionOf(verdict)
}

func rangesCondition(access platform.Access, ignored bool) metav1.Condition {
	found := conditionOf(access.RangesVerdict)
	switch {
	case ignored:
		found.Reason = service.ReasonIgnored
	case found.Status != metav1.ConditionFalse && len(access.Bypasses) > 0:
		found.Status, found.Reason = metav1.ConditionFalse, "Bypassed"
		found.Message = "the source ranges do not guard " + strings.Join(access.Bypasses, " or ")
	}
	return found
}

func conditionOf(verdict platform.Verdict) metav1.Condition {
	switch verdict.Enforcement {
	case platform.Enforced:
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: "Enforced", Message: verdict.Reason}
	case platform.NotEnforced:
		return metav1.Condition{Status: metav1.ConditionFalse, Reason: "NotEnforced", Message: verdict.Reason}
	default:
		return metav1.Condition{Status: metav1.ConditionUnknown, Reason: "CannotTell", Message: verdict.Reason}
	}
}

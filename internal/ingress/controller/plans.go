package controller

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// Plans returns the plan of each IngressController.
func Plans(ctx context.Context, objects *store.Store) (plans []reconcile.Plan) {
	reader := objects.Reader()
	var list v1alpha1.IngressControllerList
	if err := reader.List(ctx, &list); err != nil && !meta.IsNoMatchError(err) {
		return []reconcile.Plan{reconcile.Unlisted(fmt.Errorf("listing IngressControllers: %w", err))}
	}
	for _, controller := range list.Items {
		plans = append(plans, planOf(ctx, objects, &controller))
	}
	return plans
}

func planOf(ctx context.Context, objects *store.Store, controller *v1alpha1.IngressController) reconcile.Plan {
	result := reconcile.Plan{Name: controller.Name, Mode: string(controller.Spec.Engine)}
	observed, _, err := observe(ctx, objects, controller)
	if err != nil {
		result.Unknown = []string{err.Error()}
		return result
	}
	all, status := store.List(ctx, objects, ingresses)
	setGuarded(observed, slices.Values(all), status)
	var paths claims
	paths.update(controller.Status.Serving, slices.Values(all))
	observed.Contested = paths.contested
	decided := plan.Decide(observed)
	for _, write := range decided.Changes {
		result.Changes = append(result.Changes, write.Change)
	}
	result.Problems = decided.Problems
	if decided.RecreateRequired != "" {
		result.Problems = append(result.Problems, v1alpha1.Problem{Reason: v1alpha1.ConditionRecreateRequired, Message: decided.RecreateRequired})
	}
	result.Blocked = len(result.Problems) > 0
	return result
}

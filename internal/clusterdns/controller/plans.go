package controller

import (
	"context"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
	"github.com/portico-k8s/portico/internal/clusterdns/read"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// Plans returns the plan of each ClusterDNS. It asks no pod, since a workstation seldom reaches them.
func Plans(ctx context.Context, objects *store.Store) (plans []reconcile.Plan) {
	reader := objects.Reader()
	all, err := read.List(ctx, reader)
	if err != nil {
		return []reconcile.Plan{reconcile.Unlisted(err)}
	}
	for _, one := range all {
		observed, err := read.Observed(ctx, reader, &one, all)
		if err != nil {
			plans = append(plans, reconcile.Plan{Name: one.Name, Unknown: []string{err.Error()}})
			continue
		}
		observed.FromFiles = objects.Files() != nil
		plans = append(plans, planOf(observed))
	}
	return plans
}

func planOf(observed *plan.Observed) reconcile.Plan {
	decided, main := plan.Decide(observed), observed.Object.Spec.ConfigMap
	result := reconcile.Plan{Name: observed.Object.Name, Mode: string(decided.State.Mode), Blocked: decided.UnderWay}
	if decided.Live.Value != decided.Wanted {
		result.Changes = []reconcile.Change{keyChange(main.Namespace, decided.Live, decided.Wanted)}
	}
	if decided.State.Condition == v1alpha1.ConditionDegraded {
		result.Blocked, result.Problems = true, []v1alpha1.Problem{{Reason: decided.State.Reason, Message: decided.State.Message}}
	}
	if problem := decided.NodeLocal; problem != nil && problem.Reason == plan.ReasonNodeLocalUnknown {
		result.Unknown = []string{problem.Message}
	} else if problem != nil {
		result.Problems = append(result.Problems, *problem)
	}
	switch {
	case decided.UnderWay:
		result.Notes = []string{"A roll-out is under way, and a further change waits for its end."}
	case observed.FromFiles && observed.CoreDNS.ConfigMap == nil:
		result.Notes = []string{
			fmt.Sprintf("The files lack ConfigMap %s/%s, so only Portico's own text is shown and checked.", main.Namespace, main.Name),
		}
	case observed.FromFiles && observed.CoreDNS.Workload() == nil:
		result.Notes = []string{"The files lack CoreDNS's Deployment, so its probes and ports are not checked."}
	}
	return result
}

func keyChange(namespace string, live plan.Text, wanted string) reconcile.Change {
	change := reconcile.Change{
		Action: reconcile.Update, Subject: object.Ref{Kind: object.ConfigMap, Namespace: namespace, Name: live.ConfigMap}, Key: live.Key,
		Before: reconcile.Text(live.Value), After: reconcile.Text(wanted),
	}
	for line := range strings.Lines(udiff.Unified("live", "wanted", live.Value, wanted)) {
		change.Details = append(change.Details, strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "))
	}
	return change
}

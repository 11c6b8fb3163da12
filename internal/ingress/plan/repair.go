package plan

import (
	"encoding/json"
	"slices"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/routing"
)

// repairs makes again, by the last spec that was in force, what is deleted while a newer one is held back.
// It changes nothing that exists, since that may have been narrowed meanwhile.
func (o *Observed) repairs() []Write {
	earlier := *o
	earlier.Controller = o.Controller.DeepCopy()
	earlier.Controller.Spec = v1alpha1.IngressControllerSpec{}
	if json.Unmarshal([]byte(o.Controller.Status.LastSpec), &earlier.Controller.Spec) != nil {
		return nil
	}
	choices := earlier.choices()
	if !routing.SameRules(choices.Serving, o.serving()) {
		return nil
	}
	choices.Serving, _ = routing.Narrowed(o.serving(), o.Controller.Spec.NamespaceSelector, o.Namespaces)
	objects, _ := workload.Build(earlier.Controller, choices) // There are none beside a refusal.
	var trial Plan
	trial.reportConflicts(&earlier)
	writes := trial.converge(&earlier, objects, nil)
	if len(trial.Problems) > 0 {
		return nil
	}
	return slices.DeleteFunc(writes, func(write Write) bool {
		return write.Action != reconcile.Create || (write.Ref.RunsPods() && o.latest().object != nil)
	})
}

// lastSpec returns the spec by which the workload was last written.
func (p *Plan) lastSpec(o *Observed) string {
	if p.held || slices.ContainsFunc(p.Changes, func(write Write) bool { return write.Ref.RunsPods() && write.Wanted != nil }) {
		return o.Controller.Status.LastSpec
	}
	text, _ := json.Marshal(o.Controller.Spec) // It was decoded from JSON.
	return string(text)
}

package plan

import (
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/service"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// DeletionTimeout is how long a deletion waits for pods to end, or for the API to allow the clean-up.
const DeletionTimeout = time.Minute

// remove deletes the Service, then the Deployment or DaemonSet, and once the pods have ended the objects that they use.
// It does not wait for other controllers' finalizers.
func (p *Plan) remove(o *Observed) {
	if o.Controller.Spec.DeletionPolicy == v1alpha1.DeletionPolicyRetain {
		p.Release = true
		return
	}
	var keptClass workload.Ref
	switch own := p.Service.Own; {
	case own == nil || own.DeletionTimestamp != nil:
	case service.HandedOver(own, o.Controller):
		p.Changes = append(p.Changes, newWrite(reconcile.Delete, service.Ref(o.Controller), own, nil))
	default:
		// The class is released first, because a retry learns only from the Service's label that the adoption never finished.
		p.GivesBack = true
		if class := o.own(o.class()); class != nil && o.Controller.Spec.AdoptClass {
			keptClass = o.class()
			p.giveBack(o, keptClass, class, class.DeepCopy())
		}
		p.giveBack(o, service.Ref(o.Controller), own, own.DeepCopy())
	}
	p.Release = len(o.Pods) == 0 || o.Now.Sub(o.Controller.DeletionTimestamp.Time) > DeletionTimeout
	for _, ref := range o.ownRefs() {
		runsPods := ref.RunsPods() || ref.Kind == workload.Autoscaler || ref.Kind == workload.DisruptionBudget
		if live := o.Objects[ref]; ref != keptClass && live.GetDeletionTimestamp() == nil && (runsPods || p.Release) {
			p.Changes = append(p.Changes, newWrite(reconcile.Delete, ref, live, nil))
		}
	}
}

type labelled interface {
	metav1.Object
	runtime.Object
}

// giveBack takes Portico's marks off wanted, which is a copy of live.
func (p *Plan) giveBack(o *Observed, ref workload.Ref, live, wanted labelled) {
	ours, labels, annotations := workload.Labels(o.Controller), wanted.GetLabels(), wanted.GetAnnotations()
	maps.DeleteFunc(labels, func(key, value string) bool { return value != "" && ours[key] == value })
	delete(annotations, appliedAnnotation)
	wanted.SetLabels(labels)
	wanted.SetAnnotations(annotations)
	if len(labels) < len(live.GetLabels()) {
		write := newWrite(reconcile.Update, ref, live, wanted)
		write.GivesBack, write.Details = true, []string{"stays without Portico's label, because the adoption never finished"}
		p.Changes = append(p.Changes, write)
	}
}

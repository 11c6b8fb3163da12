package plan

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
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
	own := p.Service.Own
	// Deleting the CRD deletes all its objects, and whoever uninstalls Portico has not asked to lose the way into the cluster.
	if o.Controller.Spec.DeletionPolicy == v1alpha1.DeletionPolicyRetain || o.Uninstalling {
		p.Changes, p.Release, p.GivesBack = o.release(own), true, true
		if ref := workload.PreflightRef(o.Controller); o.own(ref) != nil {
			p.Changes = append(p.Changes, newWrite(reconcile.Delete, ref, o.own(ref), nil))
		}
		return
	}
	// The class goes back first, because a retry learns only from the Service's label that its adoption never finished.
	var keptClass workload.Ref
	if class := o.own(o.class()); class != nil && o.Controller.Spec.AdoptClass {
		keptClass, p.Changes = o.class(), o.giveBack(o.class(), class, class.DeepCopy())
	}
	var awaitsRelease bool
	switch {
	case own == nil:
	case own.DeletionTimestamp != nil:
		p.Changes = append(p.Changes, o.release(own)...)
	case service.HandedOver(own, o.Controller):
		p.Changes, awaitsRelease = append(p.Changes, newWrite(reconcile.Delete, service.Ref(o.Controller), own, nil)), service.HasFinalizer(own)
	default:
		p.Changes, p.GivesBack = append(p.Changes, o.giveBack(service.Ref(o.Controller), own, service.Released(own))...), true
	}
	p.Release = (len(o.Pods) == 0 && !awaitsRelease) || o.Now.Sub(o.Controller.DeletionTimestamp.Time) > DeletionTimeout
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
func (o *Observed) giveBack(ref workload.Ref, live, wanted labelled) []Write {
	ours, labels, annotations := workload.Labels(o.Controller), wanted.GetLabels(), wanted.GetAnnotations()
	maps.DeleteFunc(labels, func(key, value string) bool { return value != "" && ours[key] == value })
	delete(annotations, appliedAnnotation)
	wanted.SetLabels(labels)
	wanted.SetAnnotations(annotations)
	if len(labels) == len(live.GetLabels()) && len(wanted.GetFinalizers()) == len(live.GetFinalizers()) {
		return nil
	}
	write := newWrite(reconcile.Update, ref, live, wanted)
	write.GivesBack, write.Details = true, []string{"stays without Portico's label, because it was adopted"}
	return []Write{write}
}

// release takes Portico's finalizer off a Service, which may be nil.
func (o *Observed) release(own *corev1.Service) []Write {
	if own == nil || !service.HasFinalizer(own) {
		return nil
	}
	write := newWrite(reconcile.Update, service.Ref(o.Controller), own, service.Released(own))
	write.GivesBack, write.Details = true, []string{"finalizer " + v1alpha1.ServiceFinalizer + " goes"}
	return []Write{write}
}

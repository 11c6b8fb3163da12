package plan

import (
	"slices"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
)

// reportConflicts refuses what only one IngressController may have. Whoever has it keeps it, and otherwise the oldest gets it.
func (p *Plan) reportConflicts(o *Observed) {
	spec := &o.Controller.Spec
	// A class that has an owner is reported as not ours.
	if class := o.Objects[o.class()]; class == nil || class.GetLabels()[v1alpha1.IngressControllerLabel] == "" {
		if older := o.older(func(peer *v1alpha1.IngressController) bool { return peer.ClassName() == o.Controller.ClassName() }); older != "" {
			p.report(ReasonInvalidSpec, "the IngressController "+older+" asks for the class "+o.Controller.ClassName()+" too: change className in one")
		}
	}
	if spec.ServeWithoutClass {
		p.report(ReasonInvalidSpec, o.withoutClassConflict())
	}
	if spec.DefaultClass {
		p.report(ReasonInvalidSpec, o.defaultClassConflict())
	}
}

func (o *Observed) withoutClassConflict() string {
	before, watched := o.serving(), o.Controller.Spec.WatchNamespace
	if before.WithoutClass && before.WatchNamespace == watched {
		return ""
	}
	overlaps := func(theirs string) bool { return watched == "" || theirs == "" || watched == theirs }
	for _, peer := range o.Peers {
		if theirs := peer.Status.Serving; peer.Name != o.Controller.Name && theirs.WithoutClass && overlaps(theirs.WatchNamespace) {
			return "the IngressController " + peer.Name + " already serves the Ingresses that name no class: remove serveWithoutClass from one"
		}
	}
	if older := o.older(func(peer *v1alpha1.IngressController) bool {
		return peer.Spec.ServeWithoutClass && overlaps(peer.Spec.WatchNamespace)
	}); older != "" {
		return "the IngressController " + older + " asks for the Ingresses that name no class too: remove serveWithoutClass from one"
	}
	return ""
}

func (o *Observed) defaultClassConflict() string {
	var others []string
	for ref, class := range o.Objects {
		switch {
		case ref.Kind != workload.IngressClass || !routing.IsDefaultClass(class):
		case ref == o.class() || o.own(ref) != nil:
			return ""
		default:
			others = append(others, ref.Name)
		}
	}
	if len(others) > 0 {
		return "the IngressClass " + slices.Min(others) + " is already the default: remove defaultClass, or make that class an ordinary one"
	}
	if older := o.older(func(peer *v1alpha1.IngressController) bool { return peer.Spec.DefaultClass }); older != "" {
		return "the IngressController " + older + " asks for the default class too: remove defaultClass from one"
	}
	return ""
}

// older names an older IngressController that asks for the same, or returns "".
func (o *Observed) older(asks func(*v1alpha1.IngressController) bool) string {
	for _, peer := range o.Peers {
		if object.CompareAge(&peer, o.Controller) < 0 && peer.DeletionTimestamp == nil && asks(&peer) {
			return peer.Name
		}
	}
	return ""
}

package doctor

import (
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/routing"
)

// The codes of this check.
const (
	IngressClassMissing Code = "IngressClassMissing"
	IngressNotWatched   Code = "IngressNotWatched"
	IngressWithoutClass Code = "IngressWithoutClass"
)

var classesCheck = check{
	name:  "classes",
	reads: []*store.Kind{store.Ingresses},
	run:   (*checker).checkClasses,
	codes: []Entry{
		{
			Code: IngressClassMissing, Severity: reconcile.SeverityError, Step: topology.StepController,
			Cause: "An Ingress names a class that does not exist",
			Fix:   "Correct `spec.ingressClassName`, or install the class's controller",
		},
		{
			Code: IngressNotWatched, Severity: reconcile.SeverityError, Step: topology.StepController,
			Cause: "An Ingress is outside the namespaces or labels that its class's controller watches",
			Fix:   "Change the Ingress's class, or the controller's `watchNamespace`",
		},
		{
			Code: IngressWithoutClass, Severity: reconcile.SeverityWarning, Step: topology.StepController,
			Cause: "An Ingress names no class, so any controller may serve it, or none",
			Fix:   "Set `spec.ingressClassName`",
		},
	},
}

func (c *checker) checkClasses() {
	all := listed[*networkingv1.Ingress](c.Snapshot, object.Ingress)
	if len(all) == 0 || !c.needs(c.Unseen(object.IngressClass, ""), c.Unseen(object.IngressController, "")) {
		return
	}
	for _, ingress := range all {
		c.checkClass(ingress)
	}
}

func (c *checker) checkClass(ingress *networkingv1.Ingress) {
	classes, ref := c.model.Classes, object.RefOf(object.Ingress, ingress)
	controller, hasAddress := classes.ControllerOf(ingress), len(ingress.Status.LoadBalancer.Ingress) > 0
	// Some controllers serve the annotation with no IngressClass.
	byAnnotation := routing.ClassByAnnotation(ingress)
	switch {
	case controller.Managed != nil:
	case controller.NotWatchedBy != nil:
		other := classes.Managed(controller.NotWatchedBy)
		c.find(IngressNotWatched, ref, "the IngressController %s serves only %s", other.Managed.Name, routing.NamespaceLimit(other.Serving))
	case controller.Class != nil && len(controller.Workloads) == 0 && !hasAddress:
		c.checkReach(ingress, controller.Class)
	case controller.Class != nil || (byAnnotation && hasAddress):
	case c.fromFiles && (len(classes.IngressClasses) == 0 || byAnnotation || c.isPartial("")): // Files that have one IngressClass are taken to have all.
		c.skip(elsewhere)
	case controller.ClassName != "":
		c.find(IngressClassMissing, ref, "there is no IngressClass %q", controller.ClassName)
	case len(classes.Defaults()) == 0:
		c.find(IngressWithoutClass, ref, "it names no class, and no IngressClass is the default")
	case !c.fromFiles && !hasAddress:
		c.find(IngressWithoutClass, ref, "it names no class and has no address; the default class goes only to new Ingresses")
	}
}

// checkReach is for an Ingress that no workload is known to serve.
func (c *checker) checkReach(ingress *networkingv1.Ingress, class *networkingv1.IngressClass) {
	workload := c.model.Classes.OutOfReach(ingress, class)
	if workload == nil || !c.seesOptional(c.model.WorkloadsUnseen, "list Deployments and DaemonSets") {
		return
	}
	if c.isPartial("") || c.read.doubted[workload.Ref] || c.unfollowed[workload.Engine.Name] != nil {
		c.skip("a release that was not read may serve the Ingresses that another leaves out")
		return
	}
	c.findWithFix(Topic{}, IngressNotWatched, object.RefOf(object.Ingress, ingress), "Change the Ingress's class, or the controller's flags",
		workload.Ref.String()+" has its class, but watches only other namespaces or labels")
}

package doctor

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/annotations"
)

// elsewhere is the cause of each check that files cannot settle.
var elsewhere = topology.ErrNotInFiles.Error()

func (e *exam) checkIngresses() {
	for _, check := range []Check{classes, routes, certificates} {
		e.needs(check, e.ingresses.err)
	}
	if len(e.ingresses.items) == 0 || !e.needs(classes, e.classes.err, e.controllers.err) {
		return
	}
	for _, ingress := range e.ingresses.items {
		e.checkClass(ingress)
	}
}

func classOf(ingress *networkingv1.Ingress) string {
	if name := ingress.Spec.IngressClassName; name != nil {
		return *name
	}
	return ingress.Annotations[annotations.LegacyClass]
}

func (s *Snapshot) class(name string) *networkingv1.IngressClass {
	if i := slices.IndexFunc(s.classes.items, func(class *networkingv1.IngressClass) bool { return class.Name == name }); i >= 0 {
		return s.classes.items[i]
	}
	return nil
}

func (s *Snapshot) hasDefaultClass() bool {
	return slices.ContainsFunc(s.classes.items, func(class *networkingv1.IngressClass) bool {
		return class.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true"
	}) || slices.ContainsFunc(s.controllers.items, func(c *v1alpha1.IngressController) bool { return c.Spec.DefaultClass })
}

func (e *exam) checkClass(ingress *networkingv1.Ingress) {
	name, hasAddress := classOf(ingress), len(ingress.Status.LoadBalancer.Ingress) > 0
	// Files are judged as far as they speak of classes. Some controllers serve the annotation with no IngressClass.
	legacy := name != "" && ingress.Spec.IngressClassName == nil
	own := slices.IndexFunc(e.controllers.items, func(c *v1alpha1.IngressController) bool { return name != "" && e.serving(c).ClassName == name })
	switch {
	case e.controllerOf(ingress) != nil:
	case own >= 0:
		controller := e.controllers.items[own]
		e.find(IngressNotWatched, object.RefOf(object.Ingress, ingress), "the IngressController %s serves only the namespace %s", controller.Name, e.serving(controller).WatchNamespace)
	case e.class(name) != nil || (legacy && hasAddress):
	case e.fromFiles && (len(e.classes.items) == 0 || legacy):
		e.skip(classes, elsewhere)
	case name != "":
		e.find(IngressClassMissing, object.RefOf(object.Ingress, ingress), "there is no IngressClass %q", name)
	case !e.hasDefaultClass():
		e.find(IngressWithoutClass, object.RefOf(object.Ingress, ingress), "it names no class, and no IngressClass is the default")
	case !e.fromFiles && !hasAddress:
		e.find(IngressWithoutClass, object.RefOf(object.Ingress, ingress), "it names no class and has no address; the default class goes only to new Ingresses")
	}
}

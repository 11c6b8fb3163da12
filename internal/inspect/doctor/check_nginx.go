package doctor

import (
	"cmp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/engine/traefik"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/annotations"
)

// nginxClass is the name that ingress-nginx gives its class unless told otherwise.
const nginxClass = "nginx"

func (e *exam) checkNginx() {
	e.needs(nginx, e.ingresses.err)
	if !e.needs(nginx, e.classes.err, e.controllers.err) {
		return
	}
	taken := map[string]bool{}
	for _, controller := range e.controllers.items {
		serving := e.serving(controller)
		if taken[serving.ClassName] = true; serving.Engine == v1alpha1.EngineIngressNGINX {
			e.find(NginxInUse, object.RefOf(object.IngressController, controller), "it runs ingress-nginx, which is retired and gets no security fixes")
		}
	}
	for _, class := range e.classes.items {
		if isNginx(class) && !taken[class.Name] {
			e.find(NginxInUse, object.RefOf(object.IngressClass, class), "its controller is %s, which is retired and gets no security fixes", class.Spec.Controller)
		}
	}
	for _, ingress := range e.ingresses.items {
		e.checkAnnotations(ingress)
	}
}

func isNginx(class *networkingv1.IngressClass) bool {
	return strings.Contains(class.Spec.Controller, "ingress-nginx")
}

// serving returns what is in force, or with files what the spec asks for.
func (s *Snapshot) serving(controller *v1alpha1.IngressController) v1alpha1.IngressServing {
	if controller.Status.Serving.ClassName != "" || !s.fromFiles {
		return controller.Status.Serving
	}
	spec, class := &controller.Spec, s.class(controller.ClassName())
	fromNginx := (spec.ControllerName != "" && spec.ControllerName != traefik.IngressControllerName) ||
		(class == nil && spec.AdoptClass) || (class != nil && class.Spec.Controller != traefik.IngressControllerName)
	return v1alpha1.IngressServing{
		Engine: spec.Engine, ClassName: controller.ClassName(), WithoutClass: spec.ServeWithoutClass, WatchNamespace: spec.WatchNamespace,
		NginxAnnotations: *cmp.Or(spec.NginxCompatibility, &fromNginx),
	}
}

func (s *Snapshot) controllerOf(ingress *networkingv1.Ingress) *v1alpha1.IngressController {
	for _, controller := range s.controllers.items {
		if annotations.Serves(s.serving(controller), ingress) {
			return controller
		}
	}
	return nil
}

// usesNginx takes an Ingress that no IngressController serves.
func (s *Snapshot) usesNginx(ingress *networkingv1.Ingress) bool {
	name := classOf(ingress)
	if class := s.class(name); class != nil {
		return isNginx(class)
	}
	return name == nginxClass || (name == "" && slices.ContainsFunc(s.classes.items, isNginx))
}

func (e *exam) checkAnnotations(ingress *networkingv1.Ingress) {
	ref, controller := object.RefOf(object.Ingress, ingress), e.controllerOf(ingress)
	switch {
	case controller != nil && e.serving(controller).Engine == v1alpha1.EngineTraefik:
		for _, lost := range annotations.LostAccessControls(e.serving(controller), []networkingv1.Ingress{*ingress}, controller.Spec.AcceptIgnoredAnnotations) {
			e.find(AccessControlIgnored, ref, "Traefik, run by the IngressController %s, ignores %s", controller.Name, lost.Key)
		}
	case controller != nil || e.usesNginx(ingress):
		keys := map[Code][]string{}
		for _, ignored := range annotations.IgnoredOn(ingress, true) {
			code := NginxAnnotation
			if ignored.AccessControl {
				code = NginxAccessControl
			}
			keys[code] = append(keys[code], ignored.Key)
		}
		for code, ignored := range keys {
			e.find(code, ref, "Traefik would ignore %s, even with nginxCompatibility", join(ignored))
		}
	}
}

package routing

import (
	"cmp"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine"
)

// ClassAnnotation names the class of an Ingress that has no ingressClassName.
const ClassAnnotation = "kubernetes.io/ingress.class"

// classOf also reports whether the Ingress names a class at all: an empty annotation names one that nobody serves.
// As in ingress-nginx and Traefik, the field wins over the annotation.
func classOf(ingress *networkingv1.Ingress) (name string, named bool) {
	if field := ingress.Spec.IngressClassName; field != nil {
		return *field, true
	}
	name, named = ingress.Annotations[ClassAnnotation]
	return name, named
}

// ClassName returns the class that an Ingress names, or "".
func ClassName(ingress *networkingv1.Ingress) string {
	name, _ := classOf(ingress)
	return name
}

// ClassByAnnotation reports whether an Ingress's class comes from the annotation. A controller may serve that with no IngressClass.
func ClassByAnnotation(ingress *networkingv1.Ingress) bool {
	return ingress.Spec.IngressClassName == nil && ClassName(ingress) != ""
}

// IsDefaultClass reports whether an IngressClass is marked as the one for new Ingresses that name none.
func IsDefaultClass(class metav1.Object) bool {
	return class.GetAnnotations()[networkingv1.AnnotationIsDefaultIngressClass] == "true"
}

// Serves reports whether a stored Ingress is among those that an IngressController serves.
func Serves(serving v1alpha1.IngressServing, ingress *networkingv1.Ingress) bool {
	name, named := classOf(ingress)
	return servesClass(serving, ingress.Namespace, name, named)
}

func servesClass(serving v1alpha1.IngressServing, namespace, class string, named bool) bool {
	if serving.ClassName == "" || !servesNamespace(serving, namespace) {
		return false
	}
	if named {
		return class == serving.ClassName
	}
	return serving.WithoutClass
}

// Desired returns what an IngressController's spec asks it to serve, and the spec.controller that its IngressClass needs for that.
// before is what it serves so far, and liveController is the spec.controller of the existing class. Both may be zero.
func Desired(controller *v1alpha1.IngressController, before v1alpha1.IngressServing, liveController string) (v1alpha1.IngressServing, string) {
	spec, traits := &controller.Spec, TraitsOf(controller.Spec.Engine)
	classController := cmp.Or(spec.ControllerName, liveController)
	fromNginx := before.NginxAnnotations || (classController != "" && classController != traits.ClassController)
	serving := v1alpha1.IngressServing{
		Engine: spec.Engine, ClassName: controller.ClassName(), WithoutClass: spec.ServeWithoutClass, WatchNamespace: spec.WatchNamespace,
		NginxAnnotations: traits.NativeNginx || ptr.Deref(spec.NginxCompatibility, fromNginx), NamespaceSelector: selectorText(spec.NamespaceSelector),
	}
	if !serving.NginxAnnotations {
		return serving, traits.ClassController
	}
	return serving, cmp.Or(classController, engine.OwnControllerName(controller))
}

package workload

import (
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
)

// The kinds of the objects.
var (
	ServiceAccount     = corev1.SchemeGroupVersion.WithKind("ServiceAccount")
	ClusterRole        = rbacv1.SchemeGroupVersion.WithKind("ClusterRole")
	ClusterRoleBinding = rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding")
	ConfigMap          = corev1.SchemeGroupVersion.WithKind("ConfigMap")
	IngressClass       = networkingv1.SchemeGroupVersion.WithKind("IngressClass")
	GatewayClass       = schema.GroupVersionKind{Group: "gateway.networking.k8s.io", Version: "v1", Kind: "GatewayClass"}
	Deployment         = appsv1.SchemeGroupVersion.WithKind("Deployment")
	DaemonSet          = appsv1.SchemeGroupVersion.WithKind("DaemonSet")
	DisruptionBudget   = policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget")
	Autoscaler         = autoscalingv2.SchemeGroupVersion.WithKind("HorizontalPodAutoscaler")
	AdmissionPolicy    = admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicy")
	AdmissionBinding   = admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicyBinding")
)

// KindOf returns the kind that is to run the pods.
func KindOf(spec *v1alpha1.IngressControllerSpec) schema.GroupVersionKind {
	if spec.Workload == v1alpha1.WorkloadDaemonSet {
		return DaemonSet
	}
	return Deployment
}

// Ref names an object.
type Ref struct {
	Kind            schema.GroupVersionKind
	Namespace, Name string
}

// RefOf returns an object's Ref.
func RefOf(object *unstructured.Unstructured) Ref {
	return Ref{object.GroupVersionKind(), object.GetNamespace(), object.GetName()}
}

func (r Ref) String() string {
	return r.Kind.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/")
}

// RunsPods reports whether an object is a Deployment or a DaemonSet.
func (r Ref) RunsPods() bool { return r.Kind == Deployment || r.Kind == DaemonSet }

// Refs returns the objects, other than classes, that an IngressController may have under any spec.
func Refs(controller *v1alpha1.IngressController) []Ref {
	namespace, name := controller.Spec.Namespace, controller.WorkloadName()
	refs := []Ref{{Autoscaler, namespace, name}, {DisruptionBudget, namespace, name}, {Deployment, namespace, name}, {DaemonSet, namespace, name}}
	refs = append(refs, PreflightRef(controller))
	for _, engine := range routing.Engines {
		for _, configMap := range engine.ConfigMaps(controller) {
			refs = append(refs, Ref{ConfigMap, namespace, configMap})
		}
	}
	for _, engine := range routing.Engines {
		role := roleName(controller, engine.Traits().Name)
		refs = append(refs, Ref{ClusterRoleBinding, "", role}, Ref{ClusterRole, "", role})
	}
	return append(refs, Ref{ServiceAccount, namespace, name}, bindingRef(controller), AdmissionRef(controller))
}

// Each engine has a role of its own, so the old pods keep their rights while the new ones replace them.
func roleName(controller *v1alpha1.IngressController, kind v1alpha1.IngressEngine) string {
	return "portico:ingress:" + controller.Name + ":" + strings.ToLower(string(kind))
}

// Selector finds an IngressController's pods, whatever their engine.
func Selector(controller *v1alpha1.IngressController) map[string]string {
	return map[string]string{v1alpha1.IngressControllerLabel: controller.Name}
}

// Labels are on each of its objects.
func Labels(controller *v1alpha1.IngressController) map[string]string {
	labels := Selector(controller)
	labels[object.ManagedByLabel] = object.Manager
	return labels
}

// Identify gives an object its kind, its name and the IngressController's labels.
func Identify(object *unstructured.Unstructured, ref Ref, controller *v1alpha1.IngressController) {
	object.SetGroupVersionKind(ref.Kind)
	object.SetNamespace(ref.Namespace)
	object.SetName(ref.Name)
	object.SetLabels(Labels(controller))
}

// NotOwned says why an object is not an IngressController's to change, or returns "" if it is.
// adoptField names the field that would allow taking it over, if there is one, and adopt is its value.
func NotOwned(controller *v1alpha1.IngressController, ref Ref, object metav1.Object, adoptField string, adopt bool) string {
	switch owner := object.GetLabels()[v1alpha1.IngressControllerLabel]; {
	case owner == controller.Name || (owner == "" && adopt):
		return ""
	case owner != "":
		return fmt.Sprintf("%s belongs to the IngressController %s: choose another name", ref, owner)
	case adoptField != "":
		return fmt.Sprintf("%s exists and is not Portico's: set %s to take it over, or choose another name", ref, adoptField)
	}
	return fmt.Sprintf("%s exists and is not Portico's: delete it, or give this IngressController another name", ref)
}

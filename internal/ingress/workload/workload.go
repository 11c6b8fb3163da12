// Package workload builds every object of an IngressController but its Service.
package workload

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine"
)

// ServingAnnotation is on the Deployment or DaemonSet, and holds an IngressServing as JSON.
const ServingAnnotation = "portico.dev/serving"

// Choices are what the spec leaves to the state of the cluster.
type Choices struct {
	Serving v1alpha1.IngressServing
	// ControllerName is the IngressClass's.
	ControllerName string
	// GatewayClass says to make one.
	GatewayClass   bool
	GatewayAddress string
	// SidecarImage is Portico's own.
	SidecarImage string
	// NeedsSidecar and Holders are those of engine.Options.
	NeedsSidecar bool
	Holders      map[string]string
	// NoAdmission says that the cluster has no admission policies.
	NoAdmission bool
	// AssignedUser is what AssignedUser returns, or 0 for the engine's own ids.
	AssignedUser int64
}

// Build returns the objects in the order in which to make them, or else why the spec cannot be met.
func Build(controller *v1alpha1.IngressController, choices Choices) (objects []*unstructured.Unstructured, refusals []string) {
	chosen, err := routing.EngineOf(choices.Serving.Engine)
	if err != nil {
		return nil, []string{"engine " + err.Error()}
	}
	pod := chosen.Pod(controller, engine.Options{
		NginxAnnotations: choices.Serving.NginxAnnotations, GatewayAddress: choices.GatewayAddress, Namespaces: choices.Serving.Namespaces,
		SidecarImage: choices.SidecarImage, NeedsSidecar: choices.NeedsSidecar, Holders: choices.Holders, AnyUser: choices.AssignedUser != 0,
	})
	if choices.AssignedUser != 0 {
		dropIDs(&pod, &controller.Spec, choices.AssignedUser)
	}
	refusals = slices.Concat(pod.Refusals, portRefusals(&controller.Spec))
	if _, err := metav1.LabelSelectorAsSelector(controller.Spec.NamespaceSelector); err != nil {
		refusals = append(refusals, "namespaceSelector: "+err.Error())
	}
	deployment, err := deploymentOf(controller, pod)
	if err != nil {
		refusals = append(refusals, "podTemplate: "+err.Error())
	}
	if len(refusals) > 0 {
		return nil, refusals
	}
	if choices.AssignedUser != 0 {
		metav1.SetMetaDataAnnotation(&deployment.Spec.Template.ObjectMeta, assignedAnnotation, "true")
	}
	serving, _ := json.Marshal(choices.Serving) // Strings and booleans always encode.
	deployment.Annotations = map[string]string{ServingAnnotation: string(serving)}

	add := func(ref Ref, typed runtime.Object) {
		if object, err := Unstructured(typed, ref, controller); err != nil {
			refusals = append(refusals, err.Error())
		} else {
			objects = append(objects, object)
		}
	}
	namespace, name, role := controller.Spec.Namespace, controller.WorkloadName(), roleName(controller, choices.Serving.Engine)
	if !choices.Serving.NginxAnnotations && !choices.NoAdmission {
		add(AdmissionRef(controller), admissionPolicyOf(controller))
		add(bindingRef(controller), admissionBindingOf(controller))
	}
	add(Ref{ServiceAccount, namespace, name}, &corev1.ServiceAccount{})
	add(Ref{ClusterRole, "", role}, &rbacv1.ClusterRole{Rules: pod.Rules})
	add(Ref{ClusterRoleBinding, "", role}, &rbacv1.ClusterRoleBinding{
		RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: ClusterRole.Kind, Name: role},
		Subjects: []rbacv1.Subject{{Kind: ServiceAccount.Kind, Namespace: namespace, Name: name}},
	})
	for _, configMap := range slices.Sorted(maps.Keys(pod.ConfigMaps)) {
		add(Ref{ConfigMap, namespace, configMap}, &corev1.ConfigMap{Data: pod.ConfigMaps[configMap]})
	}
	class := &networkingv1.IngressClass{Spec: networkingv1.IngressClassSpec{Controller: choices.ControllerName}}
	if controller.Spec.DefaultClass {
		class.Annotations = map[string]string{networkingv1.AnnotationIsDefaultIngressClass: "true"}
	}
	add(Ref{IngressClass, "", controller.ClassName()}, class)
	if choices.GatewayClass {
		add(Ref{GatewayClass, "", controller.ClassName()}, &unstructured.Unstructured{
			Object: map[string]any{"spec": map[string]any{"controllerName": chosen.Traits().GatewayController}},
		})
	}
	if KindOf(&controller.Spec) == DaemonSet {
		// It gets no disruption budget: a drain leaves its pods alone, and Kubernetes cannot work out maxUnavailable for them.
		add(Ref{DaemonSet, namespace, name}, daemonSetOf(deployment))
		return objects, refusals
	}
	add(Ref{Deployment, namespace, name}, deployment)
	add(Ref{DisruptionBudget, namespace, name}, &policyv1.PodDisruptionBudget{Spec: policyv1.PodDisruptionBudgetSpec{
		Selector: deployment.Spec.Selector, MaxUnavailable: new(intstr.FromInt32(1)), UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
	}})
	if scaling := controller.Spec.Autoscaling; scaling != nil {
		add(Ref{Autoscaler, namespace, name}, autoscalerOf(name, *scaling))
	}
	return objects, refusals
}

// Unstructured returns an object of an IngressController in the form in which it is applied.
func Unstructured(typed runtime.Object, ref Ref, controller *v1alpha1.IngressController) (*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref, err)
	}
	delete(fields, "status")
	object := &unstructured.Unstructured{Object: fields}
	Identify(object, ref, controller)
	return object, nil
}

func portRefusals(spec *v1alpha1.IngressControllerSpec) (refusals []string) {
	ports := engine.PortsOf(spec)
	for i, port := range ports {
		for _, earlier := range ports[:i] {
			if earlier.Number == port.Number && earlier.Protocol == port.Protocol {
				refusals = append(refusals, fmt.Sprintf("the ports %s and %s both use %d: change one", earlier.Name, port.Name, port.Number))
			}
		}
		if spec.Publish.Type == v1alpha1.PublishHostNetwork && !port.Published && port.Name != engine.Metrics {
			refusals = append(refusals, fmt.Sprintf("publish.ports.%s: HostNetwork cannot hide a port; give it a number", port.Name))
		}
	}
	return refusals
}

func autoscalerOf(name string, scaling v1alpha1.IngressAutoscaling) *autoscalingv2.HorizontalPodAutoscaler {
	if scaling.MemoryPercent == 0 {
		scaling.CPUPercent = cmp.Or(scaling.CPUPercent, 80)
	}
	spec := autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: Deployment.GroupVersion().String(), Kind: Deployment.Kind, Name: name},
		MinReplicas:    &scaling.MinReplicas, MaxReplicas: scaling.MaxReplicas,
	}
	targets := map[corev1.ResourceName]int32{corev1.ResourceCPU: scaling.CPUPercent, corev1.ResourceMemory: scaling.MemoryPercent}
	for _, resource := range slices.Sorted(maps.Keys(targets)) {
		if percent := targets[resource]; percent > 0 {
			source := &autoscalingv2.ResourceMetricSource{
				Name: resource, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: &percent},
			}
			spec.Metrics = append(spec.Metrics, autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: source})
		}
	}
	return &autoscalingv2.HorizontalPodAutoscaler{Spec: spec}
}

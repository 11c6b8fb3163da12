package workload

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine"
)

// PreflightAnnotation is on a preflight's pods, and says which images they try.
const PreflightAnnotation = "portico.dev/images"

// pullOnly is a command that no image has. It is for a container from podTemplate, of which no harmless command is known.
const pullOnly = "/portico-only-pulls-this-image"

// PreflightRef names the DaemonSet that tries new images. No IngressController's workload can have that name.
func PreflightRef(controller *v1alpha1.IngressController) Ref {
	return Ref{DaemonSet, controller.Spec.Namespace, "preflight-" + controller.WorkloadName()}
}

// PreflightSelector finds its pods. They lack the label by which the Service selects.
func PreflightSelector(controller *v1alpha1.IngressController) map[string]string {
	return map[string]string{"portico.dev/preflight": controller.Name}
}

// OnlyPulls reports whether a preflight's container is not meant to start.
func OnlyPulls(name string) bool { return name != containerName && name != engine.SidecarName }

// Preflight returns a DaemonSet that starts a pod's images on some nodes, with commands that end at once. It takes no port and mounts nothing.
func Preflight(controller *v1alpha1.IngressController, template corev1.PodTemplateSpec, images string, nodes []string) *appsv1.DaemonSet {
	from := &template.Spec
	pod := corev1.PodSpec{
		ServiceAccountName: from.ServiceAccountName, AutomountServiceAccountToken: new(false), ImagePullSecrets: from.ImagePullSecrets,
		SecurityContext: from.SecurityContext, RuntimeClassName: from.RuntimeClassName, HostNetwork: from.HostNetwork, HostUsers: from.HostUsers,
		PriorityClassName: from.PriorityClassName, EnableServiceLinks: new(false), TerminationGracePeriodSeconds: new(int64(1)),
		// A node may have been tainted since its pod started there.
		Tolerations: append(slices.Clone(from.Tolerations), corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}),
	}
	for _, original := range slices.Concat(from.InitContainers, from.Containers) {
		container := corev1.Container{
			Name: original.Name, Image: original.Image, ImagePullPolicy: original.ImagePullPolicy, Command: original.Command,
			SecurityContext: original.SecurityContext, Resources: smallResources(original.Resources.Limits),
		}
		switch original.Name {
		case containerName:
			container.Args = routing.TraitsOf(controller.Spec.Engine).VersionArgs
		case engine.SidecarName:
			container.Args = append(slices.Clone(original.Args[:min(1, len(original.Args))]), "--help")
		default:
			container.Command = []string{pullOnly}
		}
		pod.Containers = append(pod.Containers, container)
	}
	var terms []corev1.NodeSelectorTerm
	for _, node := range nodes {
		terms = append(terms, corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{
			{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}},
		}})
	}
	pod.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms},
	}}
	marks := metav1.ObjectMeta{Labels: PreflightSelector(controller), Annotations: map[string]string{PreflightAnnotation: images}}
	return &appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: marks.Labels}, Template: corev1.PodTemplateSpec{ObjectMeta: marks, Spec: pod},
	}}
}

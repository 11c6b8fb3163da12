package workload

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// daemonSetOf runs the pods of a Deployment on every node. A node's new pod starts beside the old one where it can.
func daemonSetOf(deployment *appsv1.Deployment) *appsv1.DaemonSet {
	template := deployment.Spec.Template
	template.Spec.TopologySpreadConstraints = nil
	surge, unavailable := intstr.FromInt32(1), intstr.FromInt32(0)
	if needsNodeToItself(&template.Spec) {
		surge, unavailable = unavailable, surge
	}
	return &appsv1.DaemonSet{ObjectMeta: deployment.ObjectMeta, Spec: appsv1.DaemonSetSpec{
		Selector: deployment.Spec.Selector, Template: template, MinReadySeconds: deployment.Spec.MinReadySeconds,
		UpdateStrategy: appsv1.DaemonSetUpdateStrategy{
			Type:          appsv1.RollingUpdateDaemonSetStrategyType,
			RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxSurge: &surge, MaxUnavailable: &unavailable},
		},
	}}
}

func needsNodeToItself(pod *corev1.PodSpec) bool {
	if affinity := pod.Affinity; affinity != nil && affinity.PodAntiAffinity != nil &&
		len(affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 {
		return true
	}
	return pod.HostNetwork || slices.ContainsFunc(pod.Containers, func(container corev1.Container) bool {
		return slices.ContainsFunc(container.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 })
	})
}

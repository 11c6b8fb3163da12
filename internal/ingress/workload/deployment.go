package workload

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	strictjson "sigs.k8s.io/json"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

const containerName = "controller"

// EngineContainer returns the engine's container in a pod, which is zero if there is none.
func EngineContainer(pod corev1.PodTemplateSpec) corev1.Container {
	return containerNamed(pod, containerName)
}

// Sidecar returns the container that Portico runs beside the engine, which is zero if there is none.
func Sidecar(pod corev1.PodTemplateSpec) corev1.Container {
	return containerNamed(pod, engine.SidecarName)
}

func containerNamed(pod corev1.PodTemplateSpec, name string) corev1.Container {
	for _, container := range pod.Spec.Containers {
		if container.Name == name {
			return container
		}
	}
	return corev1.Container{}
}

// LimitNamespaces has an engine's running pods serve only these namespaces.
func LimitNamespaces(chosen engine.Engine, template *corev1.PodTemplateSpec, namespaces []string) {
	pod := engine.Pod{Container: EngineContainer(*template), Sidecar: Sidecar(*template)}
	chosen.LimitNamespaces(&pod, namespaces)
	for i, container := range template.Spec.Containers {
		switch container.Name {
		case containerName:
			template.Spec.Containers[i] = pod.Container
		case engine.SidecarName:
			template.Spec.Containers[i] = pod.Sidecar
		}
	}
}

// deploymentOf leaves the replicas out under autoscaling.
func deploymentOf(controller *v1alpha1.IngressController, pod engine.Pod) (*appsv1.Deployment, error) {
	spec := &controller.Spec
	template, err := Template(controller, pod)
	surge, unavailable := intstr.FromString("25%"), intstr.FromInt32(0)
	if spec.Publish.Type == v1alpha1.PublishHostNetwork {
		// A new pod needs the old one's ports.
		surge, unavailable = intstr.FromInt32(0), intstr.FromInt32(1)
	}
	deployment := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: Selector(controller)},
		Template: template,
		Strategy: appsv1.DeploymentStrategy{
			Type:          appsv1.RollingUpdateDeploymentStrategyType,
			RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: &surge, MaxUnavailable: &unavailable},
		},
	}}
	if spec.Autoscaling == nil {
		deployment.Spec.Replicas = spec.Replicas
	}
	if spec.Publish.Type == v1alpha1.PublishLoadBalancer && len(platform.Of(spec.Publish.Platform).Scopes) > 0 {
		// A cloud's health checks must find a new pod's node before an old pod goes.
		deployment.Spec.MinReadySeconds = 30
	}
	return deployment, err
}

// Template returns an IngressController's pod, with the user's patch.
func Template(controller *v1alpha1.IngressController, pod engine.Pod) (corev1.PodTemplateSpec, error) {
	return patched(templateOf(controller, pod), &controller.Spec)
}

func templateOf(controller *v1alpha1.IngressController, pod engine.Pod) corev1.PodTemplateSpec {
	spec := &controller.Spec
	ports := engine.PortsOf(spec)
	container := pod.Container
	container.Name = containerName
	container.Resources = *cmp.Or(spec.Resources, &corev1.ResourceRequirements{Requests: corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("128Mi"),
	}})
	for _, port := range ports {
		container.Ports = append(container.Ports, corev1.ContainerPort{Name: port.Name, ContainerPort: port.Number, Protocol: port.Protocol})
	}
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels:      Labels(controller),
			Annotations: map[string]string{"prometheus.io/scrape": "true", "prometheus.io/port": fmt.Sprint(ports.Number(engine.Metrics))},
		},
		Spec: corev1.PodSpec{
			ServiceAccountName:            controller.WorkloadName(),
			Containers:                    []corev1.Container{container},
			Volumes:                       pod.Volumes,
			SecurityContext:               &corev1.PodSecurityContext{Sysctls: pod.Sysctls},
			TerminationGracePeriodSeconds: &pod.GraceSeconds,
			// A Service named traefik would otherwise add variables that Traefik takes for options.
			EnableServiceLinks: new(false),
			NodeSelector:       map[string]string{corev1.LabelOSStable: "linux"},
			Tolerations:        spec.Placement.Tolerations,
			PriorityClassName:  spec.Placement.PriorityClassName,
		},
	}
	if sidecar := pod.Sidecar; sidecar.Name != "" {
		sidecar.Resources = smallResources(container.Resources.Limits)
		template.Spec.Containers = append(template.Spec.Containers, sidecar)
		template.Annotations["kubectl.kubernetes.io/default-container"] = containerName
	}
	if first := pod.Init; first.Name != "" {
		first.Resources = smallResources(container.Resources.Limits)
		template.Spec.InitContainers = []corev1.Container{first}
	}
	template.Labels["app.kubernetes.io/name"] = routing.TraitsOf(spec.Engine).App
	maps.Copy(template.Spec.NodeSelector, spec.Placement.NodeSelector)
	for _, key := range []string{corev1.LabelHostname, corev1.LabelTopologyZone} {
		template.Spec.TopologySpreadConstraints = append(template.Spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
			TopologyKey: key, MaxSkew: 1, WhenUnsatisfiable: corev1.ScheduleAnyway,
			LabelSelector: &metav1.LabelSelector{MatchLabels: Selector(controller)}, MatchLabelKeys: []string{appsv1.DefaultDeploymentUniqueLabelKey},
		})
	}
	if spec.Publish.Type == v1alpha1.PublishHostNetwork {
		template.Spec.HostNetwork, template.Spec.DNSPolicy = true, corev1.DNSClusterFirstWithHostNet
	}
	return template
}

// smallResources takes limits, because a namespace's quota may demand them of every container.
func smallResources(limits corev1.ResourceList) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Limits: limits, Requests: corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("32Mi"),
	}}
}

// patched applies the user's patch, which may not change what the pods serve or how they are reached.
func patched(template corev1.PodTemplateSpec, spec *v1alpha1.IngressControllerSpec) (corev1.PodTemplateSpec, error) {
	if spec.PodTemplate == nil {
		return template, nil
	}
	original, err := json.Marshal(template)
	if err != nil {
		return template, err
	}
	merged, err := strategicpatch.StrategicMergePatch(original, spec.PodTemplate.Raw, template)
	if err != nil {
		return template, fmt.Errorf("not a strategic merge patch of a pod template: %w", err)
	}
	var result corev1.PodTemplateSpec
	unknown, err := strictjson.UnmarshalStrict(merged, &result)
	if err := cmp.Or(append(unknown, err)...); err != nil {
		return template, err
	}
	at := slices.IndexFunc(result.Spec.Containers, func(container corev1.Container) bool { return container.Name == containerName })
	switch {
	case at < 0 || !slices.Equal(result.Spec.Containers[at].Args, template.Spec.Containers[0].Args):
		err = errors.New("the container controller and its args must stay; use config or nginxFlags")
	case Sidecar(template).Name != "" && !slices.Equal(Sidecar(result).Args, Sidecar(template).Args):
		err = errors.New("the container " + engine.SidecarName + " and its args must stay, because it writes the engine's routes")
	case result.Labels[v1alpha1.IngressControllerLabel] != template.Labels[v1alpha1.IngressControllerLabel]:
		err = errors.New("the label " + v1alpha1.IngressControllerLabel + " must stay, because the Service selects by it")
	case result.Spec.ServiceAccountName != template.Spec.ServiceAccountName:
		err = errors.New("serviceAccountName must stay; bind further roles to " + template.Spec.ServiceAccountName)
	case result.Spec.HostNetwork != template.Spec.HostNetwork:
		err = errors.New("hostNetwork follows publish.type; remove it")
	}
	return result, err
}

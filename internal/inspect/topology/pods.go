package topology

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/routing"
)

// PodIndex finds workloads by the labels of their pods.
type PodIndex map[podLabel][]*routing.Workload

// IndexPods takes time in proportion to the labels.
func IndexPods(workloads []*routing.Workload) PodIndex {
	index := PodIndex{}
	for _, workload := range workloads {
		for key, value := range workload.Pod.Labels {
			at := podLabel{workload.Ref.Namespace, label{key, value}}
			index[at] = append(index[at], workload)
		}
	}
	return index
}

// SelectedBy looks among the workloads that have the rarest of the selector's labels.
func (i PodIndex) SelectedBy(service *corev1.Service) (selected []*routing.Workload) {
	at, _ := rarest(i, service) // No pod has the zero label.
	for _, workload := range i[at] {
		if service.Spec.Type != corev1.ServiceTypeExternalName && podinfo.SelectedBy(service, workload.Pod.Labels) {
			selected = append(selected, workload)
		}
	}
	return selected
}

// Slim keeps what tells where a pod runs, and on which ports it listens.
func Slim(pod corev1.PodTemplateSpec) (slim corev1.PodTemplateSpec) {
	slim.Labels, slim.Spec.HostNetwork, slim.Spec.NodeSelector = pod.Labels, pod.Spec.HostNetwork, pod.Spec.NodeSelector
	containers := pod.Spec.Containers
	for _, sidecar := range pod.Spec.InitContainers {
		if sidecar.RestartPolicy != nil {
			containers = append(containers, sidecar)
		}
	}
	for _, one := range containers {
		kept := corev1.Container{
			Name: one.Name, Image: one.Image, Command: one.Command, Args: one.Args, Ports: one.Ports,
			ReadinessProbe: one.ReadinessProbe, LivenessProbe: one.LivenessProbe,
		}
		for _, variable := range one.Env {
			if portWords.MatchString(variable.Name) {
				kept.Env = append(kept.Env, variable)
			}
		}
		slim.Spec.Containers = append(slim.Spec.Containers, kept)
	}
	return slim
}

var portWords = regexp.MustCompile(`PORT|LISTEN|ADDR|BIND|URLS`)

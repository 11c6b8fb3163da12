// Package podinfo reads facts from pods and their containers, as Kubernetes defines them.
package podinfo

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// SplitImage returns the last part of an image's repository, and its tag. A digest is dropped.
func SplitImage(image string) (repository, tag string) {
	image, _, _ = strings.Cut(image, "@")
	repository, tag, _ = strings.Cut(path.Base(image), ":")
	return repository, tag
}

// FlagValues returns, in order, each value of a flag on a command line, whether it follows = or is the next word.
func FlagValues(args []string, spellings ...string) (values []string) {
	for i, arg := range args {
		switch name, value, joined := strings.Cut(arg, "="); {
		case !slices.Contains(spellings, name):
		case joined:
			values = append(values, value)
		case i+1 < len(args):
			values = append(values, args[i+1])
		}
	}
	return values
}

// Flag returns the value of a container's flag that may have one dash or two, as with Go's package flag.
func Flag(container *corev1.Container, name string) string {
	return cmp.Or(FlagValues(slices.Concat(container.Command, container.Args), "-"+name, "--"+name)...)
}

// Target returns the name or the number of the pods' port that a Service's port leads to.
func Target(port corev1.ServicePort) intstr.IntOrString {
	return cmp.Or(port.TargetPort, intstr.FromInt32(port.Port))
}

// PortNumber returns 0 for a name that no container declares.
func PortNumber(port intstr.IntOrString, containers ...corev1.Container) int32 {
	for _, container := range containers {
		for _, declared := range container.Ports {
			if port.Type == intstr.String && declared.Name == port.StrVal {
				return declared.ContainerPort
			}
		}
	}
	return port.IntVal
}

// HasEnded reports whether none of a pod's containers will run again.
func HasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Ready reports whether a pod is ready, and since when.
func Ready(pod *corev1.Pod) (since time.Time, ready bool) {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			return cmp.Or(condition.LastTransitionTime.Time, pod.CreationTimestamp.Time), true
		}
	}
	return time.Time{}, false
}

// SelectedBy reports whether a Service selects the pods with these labels. One without a selector selects none.
func SelectedBy(service *corev1.Service, podLabels map[string]string) bool {
	return len(service.Spec.Selector) > 0 && labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(podLabels))
}

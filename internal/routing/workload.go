package routing

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// Workload is a Deployment or a DaemonSet. Of one that runs none of Engines, only the pods' labels, images and ports are known.
type Workload struct {
	Ref object.Ref
	Pod corev1.PodTemplateSpec
	// Stopped says that it is scaled to zero.
	Stopped bool
	// Managed is the IngressController that it belongs to, or nil.
	Managed *v1alpha1.IngressController

	// Engine is zero for any other program.
	Engine engine.Traits
	// Container runs the engine, and Variables are those of its environment that the manifest gives.
	Container corev1.Container
	Variables podinfo.Variables
	engine.Installation
	// Settings are the data of Installation's ConfigMap. ConfigMaps hold those of Managed by name.
	Settings   map[string]string
	ConfigMaps map[string]map[string]string
	// Unseen is why its flags and settings are not all known.
	Unseen error

	// Services are all that select its pods, of any type.
	Services []*corev1.Service
}

// NewWorkload recognizes the engine that a pod runs, if any.
func NewWorkload(ref object.Ref, pod corev1.PodTemplateSpec) *Workload {
	w := &Workload{Ref: ref, Pod: pod}
	w.Configure(nil)
	return w
}

// Configure reads the pod again, with the data of its ConfigMap.
func (w *Workload) Configure(settings map[string]string) {
	for _, container := range w.Pod.Spec.Containers {
		variables := podinfo.VariablesOf(container, w.Ref.Namespace)
		command := engine.Command{Image: container.Image, Variables: variables}
		for _, word := range slices.Concat(container.Command, container.Args) {
			expanded, _ := variables.Expand(word) // An unknown name stays as it is written.
			command.Words = append(command.Words, expanded)
		}
		for _, mount := range container.VolumeMounts {
			command.Mounts = append(command.Mounts, mount.MountPath)
		}
		for _, candidate := range Engines {
			if found, runs := candidate.Installation(command, settings); runs {
				w.Engine, w.Container, w.Variables, w.Installation, w.Settings = candidate.Traits(), container, variables, found, settings
				return
			}
		}
	}
}

// Program returns the engine's title, or else the name of the first container's image.
func (w *Workload) Program() string {
	if w.Engine.Title != "" || len(w.Pod.Spec.Containers) == 0 {
		return w.Engine.Title
	}
	repository, _ := podinfo.SplitImage(w.Pod.Spec.Containers[0].Image)
	return repository
}

// Ports returns those that its containers declare.
func (w *Workload) Ports() (ports []corev1.ContainerPort) {
	for _, container := range w.Pod.Spec.Containers {
		for _, port := range container.Ports {
			port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
			ports = append(ports, port)
		}
	}
	return ports
}

// HostPorts returns the ports that it opens on its nodes. On the nodes' network that is every one, declared or not.
func (w *Workload) HostPorts() []corev1.ContainerPort {
	ports := w.Ports()
	if !w.Pod.Spec.HostNetwork {
		return slices.DeleteFunc(ports, func(port corev1.ContainerPort) bool { return port.HostPort == 0 })
	}
	for _, listener := range w.Listeners {
		if !slices.ContainsFunc(ports, func(port corev1.ContainerPort) bool { return port.ContainerPort == listener.Port }) {
			ports = append(ports, corev1.ContainerPort{Name: listener.Name, ContainerPort: listener.Port, Protocol: corev1.ProtocolTCP})
		}
	}
	for i := range ports {
		ports[i].HostPort = ports[i].ContainerPort
	}
	return ports
}

// Target returns the container's port that a Service's port leads to, or 0 if no container has one of that name.
func (w *Workload) Target(port corev1.ServicePort) int32 {
	return podinfo.PortNumber(podinfo.Target(port), w.Pod.Spec.Containers...)
}

// ListenersOf returns those on which an Ingress is served.
func (w *Workload) ListenersOf(ingress *networkingv1.Ingress) []engine.Listener {
	chosen := object.SplitList(strings.ToLower(ingress.Annotations[w.ListenersAnnotation]))
	return slices.DeleteFunc(slices.Clone(w.Listeners), func(listener engine.Listener) bool {
		return !slices.Contains(chosen, listener.Name) && (len(chosen) > 0 || !listener.Default)
	})
}

// Model says what it makes of requests for these Ingresses. It is nil if its engine cannot judge it.
func (w *Workload) Model(objects traffic.Objects) traffic.Model {
	found, err := EngineOf(w.Engine.Name)
	if err != nil {
		return nil
	}
	controller, pod := w.Managed, engine.Pod{ConfigMaps: w.ConfigMaps}
	pod.Container.Args = engine.Args(w.Flags)
	if controller == nil {
		controller = &v1alpha1.IngressController{}
		if keeps, ok := found.(engine.Settings); ok {
			pod.ConfigMaps = map[string]map[string]string{keeps.SettingsConfigMap(controller): w.Settings}
		}
	} else if i := slices.IndexFunc(w.Pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == engine.SidecarName }); i >= 0 {
		pod.Sidecar = w.Pod.Spec.Containers[i]
	}
	return found.Model(controller, pod, objects)
}

// query asks which workloads serve a class. Without an ingress it stands for any Ingress of that class.
type query struct {
	name    string
	named   bool
	class   *networkingv1.IngressClass
	ingress *networkingv1.Ingress
}

// installed returns the workloads that serve a query and that Portico does not run, and whether one reads ingress-nginx's annotations.
func (c Classes) installed(q query) (found []*Workload, readsNginx bool) {
	for _, workload := range c.Workloads {
		at := slices.IndexFunc(workload.Watches, func(watch engine.Watch) bool { return q.hasClassOf(watch) && c.inReach(watch, q.ingress) })
		if at >= 0 && workload.Managed == nil && !workload.Stopped {
			found, readsNginx = append(found, workload), readsNginx || workload.Watches[at].NginxAnnotations
		}
	}
	return found, readsNginx
}

// OutOfReach returns a workload that has the class of an Ingress, and whose flags leave out its namespace or its labels. It may be nil.
func (c Classes) OutOfReach(ingress *networkingv1.Ingress, class *networkingv1.IngressClass) *Workload {
	q := query{name: class.Name, named: true, class: class, ingress: ingress}
	for _, workload := range c.Workloads {
		if workload.Managed == nil && !workload.Stopped && workload.Doubt == "" &&
			slices.ContainsFunc(workload.Watches, func(watch engine.Watch) bool { return q.hasClassOf(watch) && !c.inReach(watch, ingress) }) {
			return workload
		}
	}
	return nil
}

func (q query) hasClassOf(watch engine.Watch) bool {
	switch {
	case !q.named:
		return watch.WithoutClass
	case q.class == nil || (q.ingress != nil && ClassByAnnotation(q.ingress)): // A class that was not read most likely has that name too.
		return q.name == watch.Annotation
	}
	return watch.Class(q.class)
}

// inReach takes a selector that cannot be judged to match.
func (c Classes) inReach(watch engine.Watch, ingress *networkingv1.Ingress) bool {
	if ingress == nil {
		return true
	}
	matches := func(text string, set labels.Set) bool {
		selector, err := labels.Parse(text)
		return err != nil || selector.Matches(set)
	}
	if watch.NamespaceSelector != "" {
		at := slices.IndexFunc(c.Namespaces, func(namespace *corev1.Namespace) bool { return namespace.Name == ingress.Namespace })
		if at >= 0 && !matches(watch.NamespaceSelector, labels.Merge(c.Namespaces[at].Labels, labels.Set{corev1.LabelMetadataName: ingress.Namespace})) {
			return false
		}
	}
	return (len(watch.Namespaces) == 0 || slices.Contains(watch.Namespaces, ingress.Namespace)) && matches(watch.Selector, ingress.Labels)
}

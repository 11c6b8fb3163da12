package routing

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/routing/engine"
)

// Spoken returns the protocol of a Service's port, and the sign that shows it. It is "" where the signs are weak or disagree.
func Spoken(service *corev1.Service, port corev1.ServicePort, pods []*Workload) (protocol engine.Protocol, sign string) {
	if declared := ptr.Deref(port.AppProtocol, ""); declared != "" {
		return map[string]engine.Protocol{
			"http": engine.PlainHTTP, "kubernetes.io/ws": engine.PlainHTTP, "https": engine.OverTLS, "kubernetes.io/wss": engine.OverTLS, "grpc": engine.GRPC,
		}[strings.ToLower(declared)], "its appProtocol"
	}
	target := podinfo.Target(port)
	if slices.ContainsFunc(service.Spec.Ports, func(other corev1.ServicePort) bool { return other.Port != port.Port && podinfo.Target(other) == target }) {
		return "", "" // The pods may take either protocol there, or the Service may only offer the usual numbers.
	}
	if len(pods) > 0 {
		if number := pods[0].Target(port); number != 0 {
			target = intstr.FromInt32(number)
		}
		if probed := pods[0].probed(target.IntVal); probed != "" {
			return probed, "the probes of " + pods[0].Ref.String()
		}
	}
	secure := port.Port == 443 || port.Name == "https"
	switch {
	case secure && slices.Contains([]string{"443", "8443", "9443"}, target.String()):
		return engine.OverTLS, fmt.Sprint("the pods' port ", target.String())
	case target.IntVal == 80 && port.Name != "grpc":
		return engine.PlainHTTP, "the pods' port 80"
	case port.Name == "grpc":
		return engine.GRPC, "its name"
	}
	return "", ""
}

// Understands reports whether a port of one protocol may answer a call in another. gRPC may run over TLS, and plain HTTP may take HTTP/2.
func Understands(spoken, called engine.Protocol) bool {
	return spoken == "" || called == "" || spoken == called ||
		(spoken == engine.GRPC && called == engine.OverTLS) || (spoken == engine.PlainHTTP && called == engine.GRPC)
}

// probed returns the protocol in which the kubelet asks a port, or "".
func (w *Workload) probed(number int32) engine.Protocol {
	for _, container := range w.Pod.Spec.Containers {
		for _, probe := range []*corev1.Probe{container.ReadinessProbe, container.LivenessProbe} {
			if probe != nil && probe.HTTPGet != nil && number != 0 && w.Target(corev1.ServicePort{TargetPort: probe.HTTPGet.Port}) == number {
				return map[bool]engine.Protocol{true: engine.OverTLS, false: engine.PlainHTTP}[probe.HTTPGet.Scheme == corev1.URISchemeHTTPS]
			}
		}
	}
	return ""
}

// Misses reports whether the pods declare ports for requests, no port of a Service leads to one, and nothing else in them names its target.
// A container can listen on a port that it does not declare, so this is no proof.
func (w *Workload) Misses(service *corev1.Service, port corev1.ServicePort) bool {
	declared := slices.DeleteFunc(w.Ports(), func(one corev1.ContainerPort) bool {
		return one.Protocol != corev1.ProtocolTCP || slices.ContainsFunc([]string{"metric", "prom", "health", "probe"}, func(word string) bool {
			return strings.Contains(one.Name, word)
		})
	})
	target := w.Target(port)
	for _, one := range w.Ports() {
		if slices.ContainsFunc(service.Spec.Ports, func(other corev1.ServicePort) bool { return w.Target(other) == one.ContainerPort }) {
			return false
		}
	}
	return len(declared) > 0 && !slices.ContainsFunc(w.Pod.Spec.Containers, func(container corev1.Container) bool {
		return len(container.Ports) == 0 || mentions(container, target)
	})
}

func mentions(container corev1.Container, number int32) bool {
	words := slices.Concat(container.Command, container.Args)
	for _, variable := range container.Env {
		words = append(words, variable.Value)
	}
	for _, probe := range []*corev1.Probe{container.ReadinessProbe, container.LivenessProbe} {
		words = append(words, probe.String())
	}
	return hasNumber(strings.Join(words, " "), number)
}

func hasNumber(text string, number int32) bool {
	return slices.Contains(strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }), fmt.Sprint(number))
}

package routing

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

// Subject is what the two ends of a hop disagree about.
type Subject int

// The values of Subject.
const (
	ProxyProtocol Subject = iota
	TLS
	Port
)

// Disagreement is a reason for which a controller understands no connection through a port of its Service.
type Disagreement struct {
	Subject    Subject
	Cause, Fix string
	// Value is that of the settings on which it rests.
	Value string
}

// Disagreements compares what a Service delivers on a port with what the engine expects. listens is false for a port that is not for HTTP.
func (w *Workload) Disagreements(service *corev1.Service, port corev1.ServicePort) (found []Disagreement, listens bool) {
	reviewer, target := ReviewerOf(w.Engine), w.Target(port)
	if reviewer == nil || len(w.Listeners) == 0 || cmp.Or(port.Protocol, corev1.ProtocolTCP) != corev1.ProtocolTCP {
		return nil, false
	}
	at := slices.IndexFunc(w.Listeners, func(listener engine.Listener) bool { return listener.Port == target })
	if at < 0 {
		return w.missing(port, target), false
	}
	var name v1alpha1.Platform
	if w.Managed != nil {
		name = w.Managed.Spec.Publish.Platform
	}
	delivery, expected := platform.Deliver(name, service, port), reviewer.Listens(w.Setup(), w.Listeners[at].Name)
	if w.Managed != nil { // Its spec may tell of a load balancer that was set up by hand.
		delivery.Proxy.Off, delivery.EndsTLS.Off = false, false
	}
	return append(w.proxyProtocol(service, delivery.Proxy, w.Listeners[at], expected), w.tls(port, delivery.EndsTLS, expected)...), true
}

// TakesHTTPSForPlain returns the annotation by which a Service ends TLS, if the engine then cannot tell HTTPS from plain HTTP.
func (w *Workload) TakesHTTPSForPlain(service *corev1.Service) (key string) {
	reviewer := ReviewerOf(w.Engine)
	for _, port := range service.Spec.Ports {
		for _, listener := range w.Listeners {
			ends, expected := platform.Deliver("", service, port).EndsTLS, reviewer.Listens(w.Setup(), listener.Name)
			if ends.On && port.Port == 443 && listener.Port == w.Target(port) && expected.Plain && !expected.SeesScheme {
				return ends.Key
			}
		}
	}
	return ""
}

// missing leaves alone a port that a container declares or a setting names, as for a server in a snippet.
func (w *Workload) missing(port corev1.ServicePort, target int32) []Disagreement {
	declared := slices.ContainsFunc(w.Ports(), func(one corev1.ContainerPort) bool { return one.ContainerPort == target })
	if (port.Port != 80 && port.Port != 443) || declared || (target != 0 && hasNumber(fmt.Sprint(w.Flags, w.Settings), target)) {
		return nil
	}
	return []Disagreement{{
		Subject: Port, Value: fmt.Sprint(port.TargetPort.String(), w.Flags),
		Cause: fmt.Sprintf("the Service leads to the port %s, on which %s does not listen", new(podinfo.Target(port)), w.Ref),
	}}
}

func (w *Workload) proxyProtocol(service *corev1.Service, sent platform.Switch, listener engine.Listener, expected engine.Expectation) []Disagreement {
	one := Disagreement{Subject: ProxyProtocol, Value: service.Annotations[sent.Key] + expected.ProxyValue}
	switch {
	case sent.On && !listener.ProxyProtocol:
		one.Cause = fmt.Sprintf("by %s the load balancer sends a PROXY header, which %s does not expect", sent.Key, w.Ref)
		one.Fix = "Give the controller " + expected.ProxyOption + ", or switch the PROXY protocol off at the load balancer"
	case sent.Off && expected.ProxyHeader:
		one.Cause = fmt.Sprintf("%s demands a PROXY header, and nothing on the Service has the load balancer send one", w.Ref)
		one.Fix = "Remove " + expected.ProxyOption
		if sent.Key != "" {
			one.Fix += ", or switch the PROXY protocol on with the Service's annotation `" + sent.Key + "`"
		}
	default:
		return nil
	}
	return []Disagreement{one}
}

func (w *Workload) tls(port corev1.ServicePort, ends platform.Switch, expected engine.Expectation) []Disagreement {
	one := Disagreement{Subject: TLS, Fix: "Lead the port to the controller's plain HTTP port"}
	switch {
	case expected.TLS && ends.On:
		one.Cause = fmt.Sprintf("by %s the load balancer ends TLS, and sends plain HTTP to the TLS port of %s", ends.Key, w.Ref)
	case expected.TLS && port.Port == 80 && (ends.Off || ends.Key == ""):
		one.Cause = fmt.Sprintf("plain HTTP goes to the TLS port of %s", w.Ref)
	case expected.Plain && port.Port == 443 && ends.Off:
		one.Cause = fmt.Sprintf("TLS goes to the plain HTTP port of %s, and nothing on the Service has the load balancer end it", w.Ref)
		one.Fix = "Lead the port to the controller's TLS port, or give the load balancer a certificate"
	default:
		return nil
	}
	return []Disagreement{one}
}

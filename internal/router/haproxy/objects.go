// Package haproxy turns Ingresses and declaring ConfigMaps into the frontends and backends of pfSense's haproxy package.
package haproxy

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/ingress"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
)

// DeclaringLabel selects the ConfigMaps that declare frontends and backends.
const DeclaringLabel = "pfsense.org/type=declarative"

// Ingress is what mirroring needs of one.
type Ingress struct {
	ingress.Ingress
	Rules []Rule
}

// Rule is one host of an Ingress, which is empty for any, with its paths.
type Rule struct {
	Host  string
	Paths []Path
	// Fallback is true if the requests that match no path go to a default backend.
	Fallback bool
}

// Path is one path of a Rule.
type Path struct {
	Type networkingv1.PathType
	Text string
}

// ReduceIngress keeps nothing of the status, so that a flapping address is no change.
func ReduceIngress(full *networkingv1.Ingress) *Ingress {
	reduced := &Ingress{Ingress: *ingress.Reduce(full)}
	reduced.Addresses, reduced.TLSHosts, reduced.Annotations = nil, nil, nil
	keys := []string{mirroring.BackendAnnotation, mirroring.EnabledAnnotation, mirroring.FrontendAnnotation, mirroring.TemplateAnnotation}
	for _, key := range keys {
		if value, ok := full.Annotations[key]; ok {
			reduced.Annotations = append(reduced.Annotations, key, value)
		}
	}
	for _, written := range full.Spec.Rules {
		rule := Rule{Host: written.Host, Fallback: full.Spec.DefaultBackend != nil || written.HTTP == nil}
		for _, path := range ptr.Deref(written.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			rule.Paths = append(rule.Paths, Path{ptr.Deref(path.PathType, networkingv1.PathTypeImplementationSpecific), path.Path})
		}
		reduced.Rules = append(reduced.Rules, rule)
	}
	if len(reduced.Rules) == 0 && full.Spec.DefaultBackend != nil {
		reduced.Rules = []Rule{{Fallback: true}}
	}
	return reduced
}

// Service is what a backend's servers follow.
type Service struct {
	source.Meta
	Type  corev1.ServiceType
	Ports []corev1.ServicePort
	// Address is the first IP of its load balancer.
	Address string
}

// ReduceService keeps only what servers are made of.
func ReduceService(full *corev1.Service) *Service {
	service := &Service{Meta: source.Meta{Ref: object.Ref{Kind: object.Service, Namespace: full.Namespace, Name: full.Name}}, Type: full.Spec.Type}
	if service.Type == corev1.ServiceTypeLoadBalancer || service.Type == corev1.ServiceTypeNodePort {
		service.Ports = full.Spec.Ports
	}
	for _, point := range full.Status.LoadBalancer.Ingress {
		service.Address = cmp.Or(service.Address, point.IP)
	}
	return service
}

// ConfigMap is one that declares frontends and backends.
type ConfigMap struct {
	source.Meta
	Text string
}

// ReduceConfigMap keeps the key "data".
func ReduceConfigMap(full *corev1.ConfigMap) *ConfigMap {
	return &ConfigMap{Text: full.Data["data"], Meta: source.Meta{
		Ref: object.Ref{Kind: object.ConfigMap, Namespace: full.Namespace, Name: full.Name}, UID: string(full.UID), Created: full.CreationTimestamp.Unix(),
	}}
}

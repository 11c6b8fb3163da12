// Package ingresscontroller is the source kind IngressController.
package ingresscontroller

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
)

// +kubebuilder:rbac:groups=portico.dev,resources=ingresscontrollers,verbs=list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=ingresscontrollers.portico.dev

// Kind is its line in the table.
var Kind = &source.Kind{
	Watch: source.Query(store.IngressControllers, reduce),
	Claim: source.ClaimFunc((*IngressController).claim),
	Admitted: func(one source.Object, c source.Claimer) bool {
		return source.Admits(c.Selection().IngressClasses, one.(*IngressController).Class)
	},
	Default:   true,
	ImpliedBy: source.ByIngressClass,

	Inspect:      source.InspectQuery(store.IngressControllers, reduce),
	Routes:       routes,
	Certificates: certificates,
}

// IngressController is what DNS needs of Portico's own kind.
type IngressController struct {
	source.Meta
	Class, Domain string
	// Addresses are the IPs and host names in its status.
	Addresses []string
}

func reduce(full *v1alpha1.IngressController) *IngressController {
	return &IngressController{
		Meta:  source.MetaOf(object.IngressController, &full.ObjectMeta),
		Class: full.ClassName(), Domain: full.Spec.Domain, Addresses: full.Status.Addresses,
	}
}

func (i *IngressController) claim(c source.Claimer) {
	hosts := i.Annotations.List("hostname")
	if i.Domain != "" {
		hosts = append(hosts, "*."+i.Domain)
	}
	c.Point(c.WithTemplate(hosts), c.Targets(i.Annotations, i.Addresses))
}

// routes leads the controller's own names to it. They have no rules.
func routes(one source.Inspected, t source.Topology) []source.Route {
	all := t.Requested(one.Object)
	for i := range all {
		all[i].EntryPoint = EntryPoint(t, one.Full.(*v1alpha1.IngressController))
	}
	return all
}

func certificates(one source.Inspected, _ string) []source.CertificateRef {
	return []source.CertificateRef{{Secret: defaultSecretOf(one.Full.(*v1alpha1.IngressController))}}
}

// ServiceOf names an IngressController's Service.
func ServiceOf(controller *v1alpha1.IngressController) object.Ref {
	return object.Ref{Kind: object.Service, Namespace: controller.Spec.Namespace, Name: controller.ServiceName()}
}

// defaultSecretOf names an IngressController's default certificate. It is zero if there is none.
func defaultSecretOf(controller *v1alpha1.IngressController) object.Ref {
	if named := controller.Spec.DefaultCertificate; named != nil {
		return object.Ref{Kind: object.Secret, Namespace: controller.Spec.CertificateNamespace(), Name: named.Name}
	}
	return object.Ref{}
}

// EntryPoint returns the one that an IngressController runs.
func EntryPoint(t source.Topology, controller *v1alpha1.IngressController) *source.EntryPoint {
	managed := t.Classes().Managed(controller)
	return t.EntryPoint(object.RefOf(object.IngressController, controller), controller.Status.Addresses, func(entry *source.EntryPoint) {
		entry.Managed, entry.Software, entry.Engine = controller, managed.Software(), managed.Engine
		entry.Streams = append(streams(t, controller.Spec.TCP, corev1.ProtocolTCP), streams(t, controller.Spec.UDP, corev1.ProtocolUDP)...)
		entry.DefaultCertificate = t.Certificate(entry.Controller, defaultSecretOf(controller))
		if balancer := t.Balancer(ServiceOf(controller)); balancer != nil {
			entry.Balancers = []*source.Balancer{balancer}
			if balancer.Scope != v1alpha1.ScopeExternal {
				balancer.Scope = cmp.Or(controller.Status.Scope, balancer.Scope)
			}
		} else {
			entry.BalancersUnseen = t.Absent(object.Service, controller.Spec.Namespace)
		}
	}, managed.Workloads...)
}

func streams(t source.Topology, ports []v1alpha1.StreamPort, protocol corev1.Protocol) (all []source.Stream) {
	for _, port := range ports {
		service := object.Ref{Kind: object.Service, Namespace: port.Service.Namespace, Name: port.Service.Name}
		backend := t.Backend(source.BackendRef{Service: service, PortNumber: port.Service.Port, Protocol: protocol})
		all = append(all, source.Stream{Port: port.Port, Backend: backend})
	}
	return all
}

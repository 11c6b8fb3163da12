// Package service is the source kind Service.
package service

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
)

// +kubebuilder:rbac:groups="",resources=services,verbs=list;watch

// Kind is its line in the table.
var Kind = &source.Kind{
	Watch: source.Query(store.Services, reduce),
	Claim: source.ClaimFunc((*Service).claim),
	Admitted: func(one source.Object, c source.Claimer) bool {
		return source.Admits(c.Selection().ServiceTypes, string(one.(*Service).Type))
	},
	Default: true,

	Inspect: source.InspectQuery(store.Services, reduce),
}

// Service is a core Service.
type Service struct {
	source.Meta
	Type        corev1.ServiceType
	Selector    source.Pairs
	ExternalIPs []string
	// Addresses are the IPs and host names of its load balancer, or its externalName.
	Addresses  []string
	ClusterIPs []string
	// NodePorts is filled for the type NodePort alone.
	NodePorts []NodePort
	// PortNames are those of its TCP ports, with commas between.
	PortNames string
	Headless  bool
	// Local is true if only the nodes with an endpoint take its outside traffic.
	Local           bool
	PublishNotReady bool
}

// PodSelector implements source.Selecting.
func (s *Service) PodSelector() source.Pairs { return s.Selector }

// NodePort is one port that a Service opens on the nodes.
type NodePort struct {
	Protocol corev1.Protocol
	Number   int32
}

func reduce(full *corev1.Service) *Service {
	spec := &full.Spec
	service := &Service{
		Meta:            source.MetaOf(object.Service, &full.ObjectMeta, source.CoreDNSHostname),
		Type:            cmp.Or(spec.Type, corev1.ServiceTypeClusterIP),
		Selector:        source.PairsOf(spec.Selector),
		ExternalIPs:     spec.ExternalIPs,
		ClusterIPs:      spec.ClusterIPs,
		Local:           spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal,
		PublishNotReady: spec.PublishNotReadyAddresses,
	}
	if len(service.ClusterIPs) == 0 {
		service.ClusterIPs = source.AppendNonEmpty(nil, spec.ClusterIP)
	}
	if len(service.ClusterIPs) > 0 && service.ClusterIPs[0] == corev1.ClusterIPNone {
		service.Headless, service.ClusterIPs = true, nil
	}
	var names []string
	for _, port := range spec.Ports {
		if cmp.Or(port.Protocol, corev1.ProtocolTCP) == corev1.ProtocolTCP {
			names = append(names, cmp.Or(port.Name, port.TargetPort.String()))
		}
	}
	service.PortNames = source.Intern(strings.Join(names, ","))
	switch service.Type {
	case corev1.ServiceTypeLoadBalancer:
		service.Addresses = source.BalancerAddresses(full)
	case corev1.ServiceTypeExternalName:
		service.Addresses = source.AppendNonEmpty(nil, spec.ExternalName)
	case corev1.ServiceTypeNodePort:
		for _, port := range spec.Ports {
			if port.NodePort != 0 {
				service.NodePorts = append(service.NodePorts, NodePort{cmp.Or(port.Protocol, corev1.ProtocolTCP), port.NodePort})
			}
		}
	}
	return service
}

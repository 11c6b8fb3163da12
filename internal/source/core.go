package source

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// Ingress is a networking.k8s.io Ingress.
type Ingress struct {
	Meta
	Class     string
	RuleHosts []string
	TLSHosts  []string
	// Addresses are the IPs and host names in its status.
	Addresses []string
}

func reduceIngress(full *networkingv1.Ingress) Object {
	ingress := &Ingress{Meta: metaOf(object.Ingress, &full.ObjectMeta)}
	ingress.Class = shared(cmp.Or(ptr.Deref(full.Spec.IngressClassName, ""), full.Annotations["kubernetes.io/ingress.class"]))
	for _, rule := range full.Spec.Rules {
		ingress.RuleHosts = appendNonEmpty(ingress.RuleHosts, rule.Host)
	}
	for _, tls := range full.Spec.TLS {
		ingress.TLSHosts = appendNonEmpty(ingress.TLSHosts, tls.Hosts...)
	}
	for _, point := range full.Status.LoadBalancer.Ingress {
		ingress.Addresses = appendNonEmpty(ingress.Addresses, shared(point.IP), shared(point.Hostname))
	}
	return ingress
}

// Service is a core Service.
type Service struct {
	Meta
	Type        corev1.ServiceType
	ExternalIPs []string
	// Addresses are the IPs and host names of its load balancer, or its externalName.
	Addresses  []string
	ClusterIPs []string
	// NodePorts is filled for the type NodePort alone.
	NodePorts []NodePort
	Headless  bool
	// Local is true if only the nodes with an endpoint take its outside traffic.
	Local           bool
	PublishNotReady bool
}

// NodePort is one port that a Service opens on the nodes.
type NodePort struct {
	Protocol corev1.Protocol
	Number   int32
}

func reduceService(full *corev1.Service) Object {
	spec := &full.Spec
	service := &Service{
		Meta:            metaOf(object.Service, &full.ObjectMeta),
		Type:            cmp.Or(spec.Type, corev1.ServiceTypeClusterIP),
		ExternalIPs:     spec.ExternalIPs,
		ClusterIPs:      spec.ClusterIPs,
		Local:           spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal,
		PublishNotReady: spec.PublishNotReadyAddresses,
	}
	if len(service.ClusterIPs) == 0 {
		service.ClusterIPs = appendNonEmpty(nil, spec.ClusterIP)
	}
	if len(service.ClusterIPs) > 0 && service.ClusterIPs[0] == corev1.ClusterIPNone {
		service.Headless, service.ClusterIPs = true, nil
	}
	switch service.Type {
	case corev1.ServiceTypeLoadBalancer:
		for _, point := range full.Status.LoadBalancer.Ingress {
			service.Addresses = appendNonEmpty(service.Addresses, point.IP, point.Hostname)
		}
	case corev1.ServiceTypeExternalName:
		service.Addresses = appendNonEmpty(nil, spec.ExternalName)
	case corev1.ServiceTypeNodePort:
		for _, port := range spec.Ports {
			if port.NodePort != 0 {
				service.NodePorts = append(service.NodePorts, NodePort{cmp.Or(port.Protocol, corev1.ProtocolTCP), port.NodePort})
			}
		}
	}
	return service
}

// EndpointSlice is a discovery.k8s.io EndpointSlice. Its Meta has only Ref.
type EndpointSlice struct {
	Meta
	Service   string
	Endpoints []Endpoint
}

// Endpoint is one pod, or other backend, of a Service.
type Endpoint struct {
	Address, Hostname, Node string
	Ready                   bool
	// Serving is like Ready, but stays true while the pod terminates.
	Serving bool
}

func reduceEndpointSlice(full *discoveryv1.EndpointSlice) Object {
	slice := &EndpointSlice{
		Meta:    Meta{Ref: object.Ref{Kind: object.EndpointSlice, Namespace: shared(full.Namespace), Name: full.Name}},
		Service: full.Labels[discoveryv1.LabelServiceName],
	}
	if full.AddressType == discoveryv1.AddressTypeFQDN {
		return slice
	}
	for _, endpoint := range full.Endpoints {
		if len(endpoint.Addresses) == 0 {
			continue
		}
		ready := ptr.Deref(endpoint.Conditions.Ready, true)
		slice.Endpoints = append(slice.Endpoints, Endpoint{
			Address:  endpoint.Addresses[0], // The API gives the others no meaning.
			Hostname: ptr.Deref(endpoint.Hostname, ""),
			Node:     shared(ptr.Deref(endpoint.NodeName, "")),
			Ready:    ready,
			Serving:  ptr.Deref(endpoint.Conditions.Serving, ready),
		})
	}
	return slice
}

// Node is a core Node.
type Node struct {
	Meta
	InternalIPs, ExternalIPs []string
	Cordoned                 bool
}

func reduceNode(full *corev1.Node) Object {
	node := &Node{Meta: metaOf(object.Node, &full.ObjectMeta), Cordoned: full.Spec.Unschedulable}
	for _, address := range full.Status.Addresses {
		switch address.Type {
		case corev1.NodeInternalIP:
			node.InternalIPs = appendNonEmpty(node.InternalIPs, address.Address)
		case corev1.NodeExternalIP:
			node.ExternalIPs = appendNonEmpty(node.ExternalIPs, address.Address)
		}
	}
	return node
}

func reduceNamespace(full *corev1.Namespace) Object {
	meta := metaOf(object.Namespace, &full.ObjectMeta)
	return &meta
}

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Selection narrows the objects and names that a DNSTarget publishes.
type Selection struct {
	// Kinds whose objects claim names. When left out: Ingress, Service, the Gateway API routes, DNSEndpoint and IngressController;
	// or, if gateways, gatewaySelector, gatewayClasses or ingressClasses is set, only the kinds that those fields are about.
	// Gateway stands for that of the Gateway API and for Istio's, and Gateway.networking.istio.io for Istio's alone.
	// +kubebuilder:validation:MinItems=1
	// +listType=set
	// +optional
	Kinds []SourceKind `json:"kinds,omitempty"`

	// NamespaceSelector tests the labels of an object's namespace. It does not affect Nodes and IngressControllers, which have none.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// LabelSelector tests an object's labels.
	// +optional
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`

	// AnnotationSelector tests an object's annotations as if they were labels.
	// +optional
	AnnotationSelector *metav1.LabelSelector `json:"annotationSelector,omitempty"`

	// IngressClasses admits only Ingresses, IngressControllers, IngressRoutes and IngressRouteTCPs of these classes. Without kinds, it
	// selects only the first two kinds. An Ingress's class is its ingressClassName, or else its annotation kubernetes.io/ingress.class.
	// The default IngressClass is not consulted.
	// +kubebuilder:validation:MinItems=1
	// +listType=set
	// +optional
	IngressClasses []string `json:"ingressClasses,omitempty"`

	// IngressHosts says which of an Ingress's own hosts count: those of its Rules, of its TLS section, or both when left out.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:items:Enum=Rules;TLS
	// +listType=set
	// +optional
	IngressHosts []string `json:"ingressHosts,omitempty"`

	// IngressRoutes is WithTarget to admit only the IngressRoutes and IngressRouteTCPs that have a target annotation, as external-dns does.
	// +kubebuilder:validation:Enum=WithTarget
	// +optional
	IngressRoutes string `json:"ingressRoutes,omitempty"`

	// ServiceTypes admits only Services of these types. A headless Service is of type ClusterIP.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:items:Enum=LoadBalancer;NodePort;ClusterIP;ExternalName
	// +listType=set
	// +optional
	ServiceTypes []string `json:"serviceTypes,omitempty"`

	// ClusterIPs says which names of a ClusterIP Service may point at its cluster IPs: All, or with InternalHostname only
	// those in its internal-hostname annotation. When left out, all but those in another program's hostname annotation.
	// +kubebuilder:validation:Enum=All;InternalHostname
	// +optional
	ClusterIPs string `json:"clusterIPs,omitempty"`

	// Gateways admits only these Gateways, and the routes and VirtualServices that one of them has accepted. Their targets then come only
	// from these Gateways. Without kinds, it selects only the Gateway API's routes.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Gateways []GatewayRef `json:"gateways,omitempty"`

	// GatewaySelector works like gateways, by the Gateways' labels. With both, a Gateway must match both.
	// +optional
	GatewaySelector *metav1.LabelSelector `json:"gatewaySelector,omitempty"`

	// GatewayClasses works like gateways, by the gatewayClassName. Istio's own Gateways have none.
	// +kubebuilder:validation:MinItems=1
	// +listType=set
	// +optional
	GatewayClasses []string `json:"gatewayClasses,omitempty"`

	// RecordTypes admits only records of these types. A NodePort Service has SRV records only if SRV is listed.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:items:Enum=A;AAAA;CNAME;MX;SRV;TXT
	// +listType=set
	// +optional
	RecordTypes []string `json:"recordTypes,omitempty"`

	// HostRegex admits only names in which this RE2 expression finds a match.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	HostRegex string `json:"hostRegex,omitempty"`

	// ExcludeHostRegex drops the names in which this RE2 expression finds a match.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	ExcludeHostRegex string `json:"excludeHostRegex,omitempty"`

	// OptIn admits only objects annotated portico.dev/dns: "true".
	// +optional
	OptIn bool `json:"optIn,omitempty"`
}

// The values of Selection.ClusterIPs.
const (
	ClusterIPsAll              = "All"
	ClusterIPsInternalHostname = "InternalHostname"
)

// IngressRoutesWithTarget is the one value of Selection.IngressRoutes.
const IngressRoutesWithTarget = "WithTarget"

// SourceKind is a kind whose objects can claim names.
//
// +kubebuilder:validation:Enum=Ingress;Service;HTTPRoute;GRPCRoute;TLSRoute;TCPRoute;UDPRoute;DNSEndpoint;Node;IngressController;IngressRoute;IngressRouteTCP;Gateway;Gateway.networking.istio.io;VirtualService;Route
type SourceKind string

// GatewayRef picks Gateways by namespace, by name, or by both.
//
// +kubebuilder:validation:MinProperties=1
type GatewayRef struct {
	// Namespace of the Gateway; any when left out.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// Name of the Gateway; any when left out.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`
}

package v1alpha1

import corev1 "k8s.io/api/core/v1"

// IngressPublish describes the Service. What the platform or the type cannot do is refused in a condition.
//
// +kubebuilder:validation:XValidation:rule="has(self.serviceName) == has(oldSelf.serviceName) && (!has(self.serviceName) || self.serviceName == oldSelf.serviceName)",message="serviceName is immutable"
// +kubebuilder:validation:XValidation:rule="has(self.scope) || !has(self.platform) || self.type != 'LoadBalancer' || self.platform in ['Generic', 'MetalLB', 'KubeVIP', 'Cilium']",message="this platform has scopes: set scope to External or Internal"
type IngressPublish struct {
	// Type is how clients reach the pods. Private is reached only from inside the cluster.
	// +kubebuilder:default=LoadBalancer
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="type is immutable"
	// +optional
	Type PublishType `json:"type,omitempty"`

	// Platform is what provides load balancers. AWS is the classic load balancer.
	// +kubebuilder:default=Generic
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="platform is immutable"
	// +optional
	Platform Platform `json:"platform,omitempty"`

	// Scope says whether the load balancer faces the Internet. It is required on platforms that have scopes, and refused on others.
	// +optional
	Scope PublishScope `json:"scope,omitempty"`

	// ServiceName names the Service; portico-NAME when left out.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	ServiceName string `json:"serviceName,omitempty"`

	// AdoptService takes over an existing Service of that name, keeping its address and its source ranges.
	// +optional
	AdoptService bool `json:"adoptService,omitempty"`

	// Addresses are the load balancer's static addresses, in the platform's own terms.
	// With NodePort and HostNetwork they are what is announced in place of the nodes' addresses.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^[A-Za-z0-9:._-]+$`
	// +listType=atomic
	// +optional
	Addresses []string `json:"addresses,omitempty"`

	// AllowedSourceRanges are the networks that may use the load balancer.
	// When left out, whatever is in force stays. To open up, write 0.0.0.0/0.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1024
	// +kubebuilder:validation:items:MaxLength=64
	// +kubebuilder:validation:items:XValidation:rule="isCIDR(self)",message="must be a network such as 198.51.100.0/24; one address is 198.51.100.7/32"
	// +listType=atomic
	// +optional
	AllowedSourceRanges []string `json:"allowedSourceRanges,omitempty"`

	// Recreate says whether Portico may delete the Service or the class to make a change that needs it. That causes an outage.
	// +kubebuilder:default=Never
	// +optional
	Recreate RecreatePolicy `json:"recreate,omitempty"`

	// ProxyProtocol switches the PROXY protocol on, at the load balancer and at the engine.
	// +optional
	ProxyProtocol *ProxyProtocol `json:"proxyProtocol,omitempty"`

	// TLSAtLoadBalancer says that the load balancer ends TLS, so the HTTPS port leads to the engine's HTTP.
	// +optional
	TLSAtLoadBalancer bool `json:"tlsAtLoadBalancer,omitempty"`

	// HealthCheck tunes the load balancer's checks.
	// +optional
	HealthCheck HealthCheck `json:"healthCheck,omitzero"`

	// Ports are where the engine listens and the Service answers.
	// +kubebuilder:default={}
	// +optional
	Ports IngressPorts `json:"ports,omitzero"`

	// NodePorts fixes the node ports. Those left out are chosen by Kubernetes, and then kept. A load balancer gets none where they would
	// lead around its allow-list.
	// +optional
	NodePorts IngressNodePorts `json:"nodePorts,omitzero"`

	// ExternalTrafficPolicy is the Service's. When left out, an existing Service keeps its own,
	// and a new one gets Local (on IBM, Cluster).
	// +kubebuilder:validation:Enum=Local;Cluster
	// +optional
	ExternalTrafficPolicy corev1.ServiceExternalTrafficPolicy `json:"externalTrafficPolicy,omitempty"`

	// IPFamilyPolicy is the Service's. When left out, an existing Service keeps its own.
	// +kubebuilder:validation:Enum=SingleStack;PreferDualStack;RequireDualStack
	// +optional
	IPFamilyPolicy corev1.IPFamilyPolicy `json:"ipFamilyPolicy,omitempty"`

	// LoadBalancerClass is the Service's. When left out, an existing Service keeps its own.
	// +kubebuilder:validation:MaxLength=317
	// +optional
	LoadBalancerClass string `json:"loadBalancerClass,omitempty"`

	// Labels are added to the Service, and removed from it when they are dropped here.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations are added to the Service, and removed from it when they are dropped here. One that another field stands for, such as any
	// platform's scope or allow-list, is refused.
	// +kubebuilder:validation:MaxProperties=128
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// PublishType is a way to reach the engine's pods.
//
// +kubebuilder:validation:Enum=LoadBalancer;NodePort;HostNetwork;Private
type PublishType string

// The values of PublishType.
const (
	PublishLoadBalancer PublishType = "LoadBalancer"
	PublishNodePort     PublishType = "NodePort"
	PublishHostNetwork  PublishType = "HostNetwork"
	PublishPrivate      PublishType = "Private"
)

// Platform is a provider of load balancers.
//
// +kubebuilder:validation:Enum=Generic;AWS;AWSNLB;AWSLoadBalancerController;Azure;GCP;IBM;Alibaba;OpenStack;MetalLB;KubeVIP;Cilium
type Platform string

// The values of Platform.
const (
	PlatformGeneric                   Platform = "Generic"
	PlatformAWS                       Platform = "AWS"
	PlatformAWSNLB                    Platform = "AWSNLB"
	PlatformAWSLoadBalancerController Platform = "AWSLoadBalancerController"
	PlatformAzure                     Platform = "Azure"
	PlatformGCP                       Platform = "GCP"
	PlatformIBM                       Platform = "IBM"
	PlatformAlibaba                   Platform = "Alibaba"
	PlatformOpenStack                 Platform = "OpenStack"
	PlatformMetalLB                   Platform = "MetalLB"
	PlatformKubeVIP                   Platform = "KubeVIP"
	PlatformCilium                    Platform = "Cilium"
)

// PublishScope says which network a load balancer faces.
//
// +kubebuilder:validation:Enum=External;Internal
type PublishScope string

// The values of PublishScope.
const (
	ScopeExternal PublishScope = "External"
	ScopeInternal PublishScope = "Internal"
)

// RecreatePolicy says whether a change may cause an outage.
//
// +kubebuilder:validation:Enum=Never;WhenNeeded
type RecreatePolicy string

// The values of RecreatePolicy.
const (
	RecreateNever      RecreatePolicy = "Never"
	RecreateWhenNeeded RecreatePolicy = "WhenNeeded"
)

// ProxyProtocol says whose PROXY headers the engine believes.
type ProxyProtocol struct {
	// TrustedRanges are the networks that the load balancer connects from. Anyone in them can claim any client address.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=64
	// +kubebuilder:validation:items:XValidation:rule="isCIDR(self)",message="must be a network such as 10.0.0.0/16"
	// +listType=atomic
	TrustedRanges []string `json:"trustedRanges"`
}

// HealthCheck holds the settings that several platforms share. Others go in annotations.
type HealthCheck struct {
	// IntervalSeconds is the time between checks.
	// +kubebuilder:validation:Minimum=1
	// +optional
	IntervalSeconds int32 `json:"intervalSeconds,omitempty"`

	// TimeoutSeconds is how long a check may take.
	// +kubebuilder:validation:Minimum=1
	// +optional
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`

	// HealthyThreshold is how many checks in a row bring a node in.
	// +kubebuilder:validation:Minimum=1
	// +optional
	HealthyThreshold int32 `json:"healthyThreshold,omitempty"`

	// UnhealthyThreshold is how many failures in a row take a node out.
	// +kubebuilder:validation:Minimum=1
	// +optional
	UnhealthyThreshold int32 `json:"unhealthyThreshold,omitempty"`
}

// IngressPorts are the engine's own ports.
type IngressPorts struct {
	// HTTP is the port for plain HTTP. 0 leaves it out of the Service.
	// +kubebuilder:default=80
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=65535
	// +optional
	HTTP *int32 `json:"http,omitempty"`

	// HTTPS is the port for HTTP over TLS. 0 leaves it out of the Service.
	// +kubebuilder:default=443
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=65535
	// +optional
	HTTPS *int32 `json:"https,omitempty"`

	// Metrics is the pods' port for probes and Prometheus metrics. It is never in the Service.
	// +kubebuilder:default=10254
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	Metrics int32 `json:"metrics,omitempty"`
}

// IngressNodePorts are the node ports of HTTP and HTTPS.
type IngressNodePorts struct {
	// HTTP is the node port for plain HTTP.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	HTTP int32 `json:"http,omitempty"`

	// HTTPS is the node port for HTTP over TLS.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	HTTPS int32 `json:"https,omitempty"`
}

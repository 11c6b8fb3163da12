package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionCompliant says that no stored object breaks an ExposurePolicy.
const ConditionCompliant = "Compliant"

// ExposurePolicy says who may expose what. The API server enforces it, so it holds while Portico is down.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=portico
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name may have at most 63 characters"
// +kubebuilder:printcolumn:name="Action",type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Compliant",type=string,JSONPath=`.status.conditions[?(@.type=="Compliant")].status`
// +kubebuilder:printcolumn:name="Violations",type=integer,JSONPath=`.status.violationCount`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ExposurePolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ExposurePolicySpec `json:"spec"`
	// +optional
	Status ExposurePolicyStatus `json:"status,omitzero"`
}

// ExposureAction is what happens to a request that breaks a policy.
//
// +kubebuilder:validation:Enum=Deny;Warn
type ExposureAction string

// The actions of an ExposurePolicy.
const (
	ExposureDeny ExposureAction = "Deny"
	ExposureWarn ExposureAction = "Warn"
)

// ExposurePolicySpec has one section for each rule. A section that is left out is not enforced.
type ExposurePolicySpec struct {
	// Action is Deny, or Warn, which refuses nothing: the caller gets a warning, and the API server's audit log an annotation.
	// +kubebuilder:default=Deny
	// +optional
	Action ExposureAction `json:"action,omitempty"`

	// Hosts reserves domains. A name in a listed domain may be used only by the namespaces of its longest match.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:XValidation:rule="self.map(entry, size(entry.domains)).sum() <= 1024",message="may list at most 1024 domains in all; put the rest in another policy"
	// +listType=atomic
	// +optional
	Hosts []HostRule `json:"hosts,omitempty"`

	// AnyHostNamespaces are not limited by hosts. List those that hold a shared Gateway, a wildcard or a default backend.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +listType=set
	// +optional
	AnyHostNamespaces []string `json:"anyHostNamespaces,omitempty"`

	// ServiceTypes reserves types of Service. A listed type may be used only by the namespaces of the entries that list it. A type that no
	// entry lists is open to all. A load balancer has node ports too, so list both.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	ServiceTypes []ServiceTypeRule `json:"serviceTypes,omitempty"`

	// ExternalIPs limits spec.externalIPs of Services. {} permits none.
	// +optional
	ExternalIPs *AddressRanges `json:"externalIPs,omitempty"`

	// LoadBalancerIPs limits the addresses that a Service asks for, in spec.loadBalancerIP
	// or in its load balancer's annotation.
	// +optional
	LoadBalancerIPs *AddressRanges `json:"loadBalancerIPs,omitempty"`

	// LoadBalancerStatus limits the addresses and host names that are written to the status of Services.
	// +optional
	LoadBalancerStatus *StatusRanges `json:"loadBalancerStatus,omitempty"`

	// RestrictedEndpoints keeps hand-written Endpoints and EndpointSlices out of networks.
	// +optional
	RestrictedEndpoints *RestrictedEndpoints `json:"restrictedEndpoints,omitempty"`

	// ProtectedNamespaces cannot be deleted, even by an administrator. The objects in them can.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +listType=set
	// +optional
	ProtectedNamespaces []string `json:"protectedNamespaces,omitempty"`

	// LimitSecretReferences lets a Pod use only the Secrets that its ServiceAccount lists.
	// +optional
	LimitSecretReferences *LimitSecretReferences `json:"limitSecretReferences,omitempty"`
}

// HostRule gives domains to namespaces.
type HostRule struct {
	// Domains are these names and those below them.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=254
	// +kubebuilder:validation:items:Pattern=`^[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*\.?$`
	// +listType=atomic
	Domains []string `json:"domains"`

	// NamespaceSelector picks the namespaces that may use them. {} picks all.
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`
}

// ServiceTypeRule gives types of Service to namespaces.
type ServiceTypeRule struct {
	// Types are the values of a Service's spec.type.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=3
	// +kubebuilder:validation:items:Enum=LoadBalancer;NodePort;ExternalName
	// +listType=set
	Types []string `json:"types"`

	// NamespaceSelector picks the namespaces that may use them. {} picks all.
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`
}

// Kubernetes 1.31 cannot estimate the cost of == between two networks, so the rule below looks in a list of one.

// PolicyNetwork is a network in CIDR notation.
//
// +kubebuilder:validation:MaxLength=49
// +kubebuilder:validation:XValidation:rule="isCIDR(self) && cidr(self) in [cidr(self).masked()]",message="must be a network with no host bits set, such as 192.0.2.0/24; write one address as 192.0.2.1/32"
type PolicyNetwork string

// AddressRanges permits an address that is in Allow and not in Deny.
// The lists are bounded so that the API server can check a Service within CEL's cost limit.
type AddressRanges struct {
	// Allow lists the permitted networks. With none, no address is permitted.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Allow []PolicyNetwork `json:"allow,omitempty"`

	// Deny takes networks out of Allow.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Deny []PolicyNetwork `json:"deny,omitempty"`
}

// StatusRanges permits addresses as AddressRanges does, and the host names that are in AllowDomains.
type StatusRanges struct {
	AddressRanges `json:",inline"`

	// AllowDomains permits these host names and those below them, such as elb.amazonaws.com. With none, no host name is permitted.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=254
	// +kubebuilder:validation:items:Pattern=`^[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*\.?$`
	// +listType=atomic
	// +optional
	AllowDomains []string `json:"allowDomains,omitempty"`
}

// RestrictedEndpoints names the networks that only Kubernetes' own controllers may point a Service at.
type RestrictedEndpoints struct {
	// Networks are usually the cluster's pod and Service networks. 169.254.0.0/16 is always added. A host name in an FQDN slice could lead
	// anywhere, and is refused. The list is bounded so that the API server can check 1000 endpoints within CEL's cost limit.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Networks []PolicyNetwork `json:"networks"`
}

// LimitSecretReferences says where Pods are limited to their ServiceAccount's Secrets.
type LimitSecretReferences struct {
	// NamespaceSelector picks the namespaces; all when empty or left out. kube-system is never picked.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
}

// ExposurePolicyStatus says whether the policy is in force, and which stored objects break it.
type ExposurePolicyStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions holds Ready and Compliant.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// ViolationCount is how many violations were found, listed or not. It is left out
	// while none was found and something could not be checked.
	// +optional
	ViolationCount *int32 `json:"violationCount,omitempty"`

	// Violations lists at most 50 violations, shared evenly among the namespaces. `portico plan` shows all.
	// +listType=atomic
	// +optional
	Violations []Violation `json:"violations,omitempty"`
}

// Violation is one stored object that breaks one section of a policy.
type Violation struct {
	// Object is written as Kind/namespace/name.
	Object string `json:"object"`
	// Section is the field of the spec that the object breaks.
	Section string `json:"section"`
	// Message gives the values and the fix.
	Message string `json:"message"`
}

// ExposurePolicyList is a list of ExposurePolicies.
//
// +kubebuilder:object:root=true
type ExposurePolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ExposurePolicy `json:"items"`
}

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// CorefileFinalizer is on a ClusterDNS while its deletionPolicy is Restore, and while a change rolls out.
	CorefileFinalizer = "portico.dev/corefile"
	// RetryAnnotation has a ClusterDNS try again what it gave up on, each time its value changes.
	RetryAnnotation = "portico.dev/retry"
)

// ClusterDNS changes the configuration of the cluster's CoreDNS. A change is checked, tried on a pod that
// gets no traffic, and taken back unless every replica serves it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=clusterdnses,scope=Cluster,categories=portico
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name may have at most 63 characters"
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.status.mode`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.revision`
// +kubebuilder:printcolumn:name="Serving",type=integer,JSONPath=`.status.servingReplicas`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ClusterDNS struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ClusterDNSSpec `json:"spec"`
	// +optional
	Status ClusterDNSStatus `json:"status,omitzero"`
}

// ClusterDNSSpec is what CoreDNS is to serve, and how it gets there.
//
// +kubebuilder:validation:XValidation:rule="has(self.corefile) || has(self.zones)",message="set corefile, zones or both"
// +kubebuilder:validation:XValidation:rule="!has(self.corefile) || self.mode != 'Custom'",message="mode Custom only adds zones; leave out corefile, or use mode Corefile"
type ClusterDNSSpec struct {
	// Corefile replaces the whole file. It is kept byte for byte; the zones and Portico's revision block follow it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=131072
	// +optional
	Corefile string `json:"corefile,omitempty"`

	// Zones are added to the file. Without corefile, the rest of the platform's file stays as it is.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	// +optional
	Zones []ClusterDNSZone `json:"zones,omitempty"`

	// Mode says where the zones go: Corefile is the main file, and Custom is the key portico.server of the coredns-custom ConfigMap, for
	// k3s and AKS. Auto picks Custom where CoreDNS imports that key and corefile is left out.
	// +kubebuilder:default=Auto
	// +optional
	Mode ClusterDNSMode `json:"mode,omitempty"`

	// ConfigMap holds the main Corefile, in every mode. CoreDNS is the Deployment or DaemonSet that mounts it. Immutable.
	// +kubebuilder:default={}
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="configMap is immutable; create another ClusterDNS"
	// +optional
	ConfigMap CorefileConfigMap `json:"configMap,omitzero"`

	// Rollout is Canary, which first tries a change on a pod outside the DNS Service,
	// or Direct, which writes it after the static checks alone.
	// +kubebuilder:default=Canary
	// +optional
	Rollout ClusterDNSRollout `json:"rollout,omitempty"`

	// Timeout is how long a running canary may take to answer, and then how long the replicas may take to serve a change. By default a
	// kubelet takes up to 90 seconds to update a mounted ConfigMap, and CoreDNS's reload plugin up to 45 more.
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s') && duration(self) <= duration('1h')",message="must be between 1s and 1h"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// AcceptWarnings lists the codes of the static checks' warnings that do not stop a roll-out. The Ready condition gives the code. An
	// error cannot be accepted. A warning that the file in force already has stops nothing.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	// +listType=set
	// +optional
	AcceptWarnings []string `json:"acceptWarnings,omitempty"`

	// DeletionPolicy says what deleting this object does: Retain leaves the file as it is,
	// and Restore rolls the earlier one out again, with the same care.
	// +kubebuilder:default=Retain
	// +optional
	DeletionPolicy ClusterDNSDeletionPolicy `json:"deletionPolicy,omitempty"`
}

// ClusterDNSZone is a domain that CoreDNS answers from fixed hosts, from other servers, or from both.
//
// +kubebuilder:validation:XValidation:rule="has(self.forward) || has(self.hosts)",message="set forward, hosts or both"
type ClusterDNSZone struct {
	// Name is the domain, in lower case, such as corp.example.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^([a-z0-9_]([-a-z0-9_]{0,61}[a-z0-9_])?\.)*[a-z0-9_]([-a-z0-9_]{0,61}[a-z0-9_])?\.?$`
	Name string `json:"name"`

	// Forward lists the servers that answer for the domain, each an IP address with an optional port:
	// 192.0.2.53, 192.0.2.53:5353 or [2001:db8::53]:5353.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=15
	// +kubebuilder:validation:items:MaxLength=53
	// +kubebuilder:validation:items:Pattern=`^([0-9]{1,3}(\.[0-9]{1,3}){3}(:[0-9]{1,5})?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*|\[[0-9a-fA-F:.]+\]:[0-9]{1,5})$`
	// +listType=atomic
	// +optional
	Forward []string `json:"forward,omitempty"`

	// Hosts maps full host names in the domain to their IP addresses. The domain's other names go to forward, or else where the main file
	// forwards them.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=1024
	// +optional
	Hosts map[string][]string `json:"hosts,omitempty"`
}

// CorefileConfigMap names the ConfigMap whose key Corefile CoreDNS runs on.
type CorefileConfigMap struct {
	// Namespace is also that of CoreDNS's pods.
	// +kubebuilder:default=kube-system
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// Name is coredns on most platforms, and rke2-coredns-rke2-coredns on RKE2.
	// +kubebuilder:default=coredns
	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +optional
	Name string `json:"name,omitempty"`
}

// ClusterDNSMode says which ConfigMap Portico writes to.
//
// +kubebuilder:validation:Enum=Auto;Corefile;Custom
type ClusterDNSMode string

// The values of ClusterDNSMode.
const (
	ClusterDNSModeAuto     ClusterDNSMode = "Auto"
	ClusterDNSModeCorefile ClusterDNSMode = "Corefile"
	ClusterDNSModeCustom   ClusterDNSMode = "Custom"
)

// ClusterDNSRollout says whether a change is tried before it is written.
//
// +kubebuilder:validation:Enum=Canary;Direct
type ClusterDNSRollout string

// The values of ClusterDNSRollout.
const (
	RolloutCanary ClusterDNSRollout = "Canary"
	RolloutDirect ClusterDNSRollout = "Direct"
)

// ClusterDNSDeletionPolicy says whether a change outlives its ClusterDNS.
//
// +kubebuilder:validation:Enum=Retain;Restore
type ClusterDNSDeletionPolicy string

// The values of ClusterDNSDeletionPolicy.
const (
	ClusterDNSRetain  ClusterDNSDeletionPolicy = "Retain"
	ClusterDNSRestore ClusterDNSDeletionPolicy = "Restore"
)

// ClusterDNSStatus says what CoreDNS serves.
type ClusterDNSStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions holds Ready, Progressing and Degraded.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Mode is the one in force: Corefile or Custom.
	// +optional
	Mode ClusterDNSMode `json:"mode,omitempty"`

	// Revision identifies the text that is in the ConfigMap. It is left out while that text is not Portico's.
	// +optional
	Revision string `json:"revision,omitempty"`

	// Replicas is how many CoreDNS pods there are.
	// +optional
	Replicas int32 `json:"replicas,omitempty"`

	// ServingReplicas is how many of them answered with that revision.
	// +optional
	ServingReplicas int32 `json:"servingReplicas,omitempty"`
}

// ClusterDNSList is a list of ClusterDNS objects.
//
// +kubebuilder:object:root=true
type ClusterDNSList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterDNS `json:"items"`
}

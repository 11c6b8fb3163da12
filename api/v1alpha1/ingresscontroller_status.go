package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// The condition types of an IngressController, besides Ready.
const (
	// ConditionAvailable says that a pod serves and that there is an address.
	ConditionAvailable = "Available"
	// ConditionProgressing says that pods are being replaced, or that the Service is.
	ConditionProgressing = "Progressing"
	// ConditionDegraded says that something is wrong that waiting will not mend.
	ConditionDegraded = "Degraded"
	// ConditionLoadBalancerReady says that the platform has given the Service an address.
	ConditionLoadBalancerReady = "LoadBalancerReady"
	// ConditionScopeEnforced says that the load balancer has the scope that the spec asks for. It can be Unknown.
	ConditionScopeEnforced = "ScopeEnforced"
	// ConditionSourceRangesEnforced says that only the source ranges get in. It can be Unknown.
	ConditionSourceRangesEnforced = "SourceRangesEnforced"
	// ConditionRecreateRequired says that a change waits for publish.recreate: WhenNeeded.
	ConditionRecreateRequired = "RecreateRequired"
	// ConditionEngineRetired says that the engine gets no more security fixes.
	ConditionEngineRetired = "EngineRetired"
)

// IngressControllerStatus is what is in force, which may differ from the spec.
type IngressControllerStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions holds Ready, Available, Progressing, Degraded, RecreateRequired and,
	// where they apply, LoadBalancerReady, ScopeEnforced, SourceRangesEnforced and EngineRetired.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Addresses are the IP addresses or host names at which clients reach the engine.
	// +listType=atomic
	// +optional
	Addresses []string `json:"addresses,omitempty"`

	// Scope is the load balancer's scope in force. It is left out while that is unknown.
	// +optional
	Scope PublishScope `json:"scope,omitempty"`

	// AllowedSourceRanges are the ranges in force. They are remembered while the Service is gone,
	// and left out where the platform is known not to enforce them.
	// +listType=atomic
	// +optional
	AllowedSourceRanges []string `json:"allowedSourceRanges,omitempty"`

	// AvailableReplicas is how many pods serve.
	// +optional
	AvailableReplicas int32 `json:"availableReplicas,omitempty"`

	// Serving is what the pods were last told to serve.
	// +optional
	Serving IngressServing `json:"serving,omitzero"`

	// LastService is the Service as last seen, without its status. A new one starts from it.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	LastService *runtime.RawExtension `json:"lastService,omitempty"`

	// LastSpec is the last spec that was in force, as JSON. While a newer one is refused, deleted objects are made again from it.
	// +optional
	LastSpec string `json:"lastSpec,omitempty"`
}

// IngressServing says which Ingresses are served, and by what.
type IngressServing struct {
	// Engine is the proxy.
	Engine IngressEngine `json:"engine"`

	// ClassName names the IngressClass.
	ClassName string `json:"className"`

	// NginxAnnotations says that ingress-nginx's annotations are read, by itself or by Traefik.
	// +optional
	NginxAnnotations bool `json:"nginxAnnotations,omitempty"`

	// WithoutClass says that Ingresses which name no class are served too.
	// +optional
	WithoutClass bool `json:"withoutClass,omitempty"`

	// WatchNamespace is the only namespace that is served, if there is such a limit.
	// +optional
	WatchNamespace string `json:"watchNamespace,omitempty"`

	// NamespaceSelector is spec.namespaceSelector as text.
	// +optional
	NamespaceSelector string `json:"namespaceSelector,omitempty"`

	// Namespaces are those that namespaceSelector matches. An empty list means none, and is not the same as no list.
	// +listType=atomic
	// +optional
	Namespaces []string `json:"namespaces,omitzero"`
}

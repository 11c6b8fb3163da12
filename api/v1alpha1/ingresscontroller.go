package v1alpha1

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	// IngressControllerLabel is on every object that belongs to an IngressController, and holds its name.
	IngressControllerLabel = "portico.dev/ingress-controller"
	// IngressFinalizer keeps an IngressController until its objects are deleted, or with deletionPolicy Retain released.
	IngressFinalizer = "portico.dev/ingress"
	// ServiceFinalizer keeps an IngressController's deleted LoadBalancer Service until its source ranges are stored.
	ServiceFinalizer = "portico.dev/source-ranges"
)

// IngressController is one way into the cluster: an engine's pods, their Service and an IngressClass.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=portico
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,53}[a-z0-9])?$')",message="the name becomes part of a Service's: use at most 55 lower-case letters, digits and hyphens"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Engine",type=string,JSONPath=`.status.serving.engine`
// +kubebuilder:printcolumn:name="Class",type=string,JSONPath=`.status.serving.className`
// +kubebuilder:printcolumn:name="Address",type=string,JSONPath=`.status.addresses[0]`
// +kubebuilder:printcolumn:name="Scope",type=string,JSONPath=`.status.scope`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Allowed",type=string,priority=1,JSONPath=`.status.allowedSourceRanges`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type IngressController struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	// +optional
	Spec IngressControllerSpec `json:"spec"`
	// +optional
	Status IngressControllerStatus `json:"status,omitzero"`
}

// ClassName returns the name of the IngressClass.
func (c *IngressController) ClassName() string { return cmp.Or(c.Spec.ClassName, c.Name) }

// WorkloadName returns the name of the Deployment or DaemonSet, the ServiceAccount and the objects that go with them.
func (c *IngressController) WorkloadName() string { return "portico-" + c.Name }

// ServiceName returns the name of the Service.
func (c *IngressController) ServiceName() string {
	return cmp.Or(c.Spec.Publish.ServiceName, c.WorkloadName())
}

// IngressControllerSpec says which engine runs, what it serves and how it is reached.
//
// +kubebuilder:validation:XValidation:rule="!has(self.nginxFlags) || self.engine == 'IngressNGINX'",message="nginxFlags need engine IngressNGINX; Traefik takes its options from config"
// +kubebuilder:validation:XValidation:rule="!has(self.gatewayAPI) || !self.gatewayAPI || self.engine == 'Traefik'",message="gatewayAPI needs engine Traefik"
// +kubebuilder:validation:XValidation:rule="!has(self.namespaceSelector) || !has(self.watchNamespace)",message="set namespaceSelector or watchNamespace, not both"
// +kubebuilder:validation:XValidation:rule="!has(self.workload) || self.workload != 'DaemonSet' || !has(self.autoscaling)",message="a DaemonSet runs one pod on each node: remove autoscaling"
// +kubebuilder:validation:XValidation:rule="!has(self.workload) || self.workload != 'DaemonSet' || self.replicas == 2",message="a DaemonSet runs one pod on each node: remove replicas, and choose the nodes with placement"
type IngressControllerSpec struct {
	// Engine is the proxy. IngressNGINX is the community's ingress-nginx, which is retired. It runs without its admission webhook.
	// +kubebuilder:default=Traefik
	// +optional
	Engine IngressEngine `json:"engine,omitempty"`

	// Namespace holds the pods and the Service. It is made if it is missing, and never deleted.
	// +kubebuilder:default=ingress
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="namespace is immutable"
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// ClassName names the IngressClass, and with gatewayAPI the GatewayClass. The object's name when left out.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	// +optional
	ClassName string `json:"className,omitempty"`

	// ControllerName is the IngressClass's spec.controller, such as k8s.io/ingress-nginx.
	// When left out, an existing class keeps its own if the engine can serve it.
	// +kubebuilder:validation:MaxLength=250
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?/[-A-Za-z0-9/._~]+$`
	// +kubebuilder:validation:XValidation:rule="!self.startsWith('portico.dev/')",message="names under portico.dev/ are Portico's own: leave controllerName out to get one"
	// +optional
	ControllerName string `json:"controllerName,omitempty"`

	// AdoptClass takes over an existing IngressClass of that name.
	// +optional
	AdoptClass bool `json:"adoptClass,omitempty"`

	// DefaultClass marks the IngressClass as the one that new Ingresses get when they name none. It is refused while another IngressClass
	// is the default.
	// +optional
	DefaultClass bool `json:"defaultClass,omitempty"`

	// ServeWithoutClass also serves stored Ingresses that name no class. Traefik needs nginxCompatibility for it. Only one controller may
	// set it.
	// +optional
	ServeWithoutClass bool `json:"serveWithoutClass,omitempty"`

	// WatchNamespace limits the engine to the routes of one namespace.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	WatchNamespace string `json:"watchNamespace,omitempty"`

	// NamespaceSelector limits the engine to the routes of the namespaces with these labels. If none has them, nothing is served.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// NginxCompatibility has Traefik read ingress-nginx's annotations in place of its own.
	// When left out, it is on for a class that comes from ingress-nginx.
	// +optional
	NginxCompatibility *bool `json:"nginxCompatibility,omitempty"`

	// AcceptIgnoredAnnotations names access-control annotations that may lose their effect under Traefik on every Ingress,
	// such as nginx.ingress.kubernetes.io/server-snippet, and such keys of nginx's ConfigMap. acceptDifferences is narrower.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=317
	// +listType=set
	// +optional
	AcceptIgnoredAnnotations []string `json:"acceptIgnoredAnnotations,omitempty"`

	// AcceptDifferences each accept one difference on one Ingress, which would otherwise stop a change of engine or close
	// its paths. The message that reports a difference gives its key, such as shop/admin:server-snippet.
	// +kubebuilder:validation:MaxItems=4096
	// +kubebuilder:validation:items:MaxLength=512
	// +listType=set
	// +optional
	AcceptDifferences []string `json:"acceptDifferences,omitempty"`

	// GatewayAPI makes a GatewayClass and serves its Gateways, whose listeners name the published ports. It needs the CRDs of Gateway API
	// 1.5 or later.
	// +optional
	GatewayAPI bool `json:"gatewayAPI,omitempty"`

	// Domain claims the DNS name *.domain for this controller's addresses.
	// +kubebuilder:validation:MaxLength=251
	// +kubebuilder:validation:Pattern=`^[\p{L}\p{N}_-]{1,63}(\.[\p{L}\p{N}_-]{1,63})*\.?$`
	// +optional
	Domain string `json:"domain,omitempty"`

	// TLS holds the oldest version of TLS, and HSTS.
	// +optional
	TLS IngressTLS `json:"tls,omitzero"`

	// HTTP holds the redirect to HTTPS, the limits of a request, and the headers to hide.
	// +optional
	HTTP IngressHTTP `json:"http,omitzero"`

	// TrustedProxies are the networks whose X-Forwarded-* headers count. Anyone in them can claim any client address, and HTTPS.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=64
	// +kubebuilder:validation:items:XValidation:rule="isCIDR(self)",message="must be a network such as 10.0.0.0/16"
	// +listType=atomic
	// +optional
	TrustedProxies []string `json:"trustedProxies,omitempty"`

	// AccessLog writes a line for each request to the pod's log. When left out, ingress-nginx does and Traefik does not.
	// +optional
	AccessLog *bool `json:"accessLog,omitempty"`

	// Config holds ingress-nginx's ConfigMap, or Traefik's static options by the names of their flags, such as log.level. With
	// nginxCompatibility, Traefik also takes some of nginx's settings. Keys that Portico itself sets, or that contradict a field, are
	// refused.
	// +kubebuilder:validation:MaxProperties=512
	// +optional
	Config map[string]string `json:"config,omitempty"`

	// NginxFlags are further flags of ingress-nginx, without their dashes, such as enable-ssl-passthrough: "true".
	// +kubebuilder:validation:MaxProperties=128
	// +optional
	NginxFlags map[string]string `json:"nginxFlags,omitempty"`

	// DefaultCertificate is the TLS Secret for hosts that have none of their own.
	// +optional
	DefaultCertificate *CertificateRef `json:"defaultCertificate,omitempty"`

	// TCP lists further ports, each passed on to one Service.
	// +kubebuilder:validation:MaxItems=128
	// +listType=map
	// +listMapKey=port
	// +optional
	TCP []StreamPort `json:"tcp,omitempty"`

	// UDP lists further ports, each passed on to one Service.
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:XValidation:rule="!has(self.sendProxyProtocol) || !self.sendProxyProtocol",message="sendProxyProtocol is for TCP only"
	// +listType=map
	// +listMapKey=port
	// +optional
	UDP []StreamPort `json:"udp,omitempty"`

	// Workload is Deployment, which runs a number of pods, or DaemonSet, which runs one on each node that placement allows.
	// +kubebuilder:default=Deployment
	// +optional
	Workload IngressWorkload `json:"workload,omitempty"`

	// Replicas is the number of pods. With autoscaling it has no effect.
	// +kubebuilder:default=2
	// +kubebuilder:validation:Minimum=0
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// Autoscaling has a HorizontalPodAutoscaler choose the number of pods.
	// +optional
	Autoscaling *IngressAutoscaling `json:"autoscaling,omitempty"`

	// Image replaces the engine's default image. When it changes, no pod is stopped until the new image has been seen to start.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^\S+$`
	// +optional
	Image string `json:"image,omitempty"`

	// Resources replaces the default requests of 100m CPU and 128Mi memory.
	// +optional
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`

	// Placement says on which nodes the pods may run.
	// +optional
	Placement IngressPlacement `json:"placement,omitzero"`

	// DrainSeconds is how long a pod that was told to stop still takes new connections. Make it longer than the load balancer needs to
	// notice.
	// +kubebuilder:default=15
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=3600
	// +optional
	DrainSeconds *int32 `json:"drainSeconds,omitempty"`

	// PodTemplate is a strategic merge patch for the pod template, with metadata and spec. The engine's container is named controller. The
	// patch may not change its args, the service account or hostNetwork.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	PodTemplate *runtime.RawExtension `json:"podTemplate,omitempty"`

	// Publish says how clients reach the pods.
	// +kubebuilder:default={}
	// +optional
	Publish IngressPublish `json:"publish,omitzero"`

	// DeletionPolicy is Delete, which removes the pods, the Service and the class when this object is deleted, or Retain, which leaves
	// them running. An IngressController of the same name then takes them back.
	// +kubebuilder:default=Delete
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// CertificateNamespace returns the namespace of DefaultCertificate, which must be set.
func (s *IngressControllerSpec) CertificateNamespace() string {
	return cmp.Or(s.DefaultCertificate.Namespace, s.Namespace)
}

// IngressEngine is a proxy that Portico can run.
//
// +kubebuilder:validation:Enum=Traefik;IngressNGINX
type IngressEngine string

// The values of IngressEngine.
const (
	EngineTraefik      IngressEngine = "Traefik"
	EngineIngressNGINX IngressEngine = "IngressNGINX"
)

// CertificateRef names a Secret with the keys tls.crt and tls.key.
type CertificateRef struct {
	// Name of the Secret.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// Namespace of the Secret; the controller's when left out. Traefik can use no other.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Namespace string `json:"namespace,omitempty"`
}

// StreamPort passes one TCP or UDP port on to a Service.
type StreamPort struct {
	// Port is where clients connect.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`

	// Service receives the traffic.
	Service StreamBackend `json:"service"`

	// SendProxyProtocol tells the Service each client's address, by version 1 of the PROXY protocol.
	// +optional
	SendProxyProtocol bool `json:"sendProxyProtocol,omitempty"`
}

// StreamBackend is a port of a Service.
type StreamBackend struct {
	// Namespace of the Service.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`

	// Name of the Service.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// Port of the Service, by number.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`
}

// IngressAutoscaling scales the pods by their use of what they request.
//
// +kubebuilder:validation:XValidation:rule="self.minReplicas <= self.maxReplicas",message="minReplicas must not exceed maxReplicas"
type IngressAutoscaling struct {
	// MinReplicas is the least number of pods.
	// +kubebuilder:default=2
	// +kubebuilder:validation:Minimum=1
	// +optional
	MinReplicas int32 `json:"minReplicas,omitempty"`

	// MaxReplicas is the greatest number of pods.
	// +kubebuilder:validation:Minimum=1
	MaxReplicas int32 `json:"maxReplicas"`

	// CPUPercent is the use of requested CPU to aim for. It is 80 when no target is set.
	// +kubebuilder:validation:Minimum=1
	// +optional
	CPUPercent int32 `json:"cpuPercent,omitempty"`

	// MemoryPercent is the use of requested memory to aim for.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MemoryPercent int32 `json:"memoryPercent,omitempty"`
}

// IngressPlacement holds the pod's fields of the same names. Affinity goes in podTemplate.
type IngressPlacement struct {
	// NodeSelector lists labels that a node must have.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// Tolerations let the pods run on tainted nodes.
	// +listType=atomic
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`

	// PriorityClassName names the pods' PriorityClass.
	// +optional
	PriorityClassName string `json:"priorityClassName,omitempty"`
}

// IngressControllerList is a list of IngressControllers.
//
// +kubebuilder:object:root=true
type IngressControllerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []IngressController `json:"items"`
}

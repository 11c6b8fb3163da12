package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Router says how to reach a firewall, and what to keep in its HAProxy and BGP configuration. DNSTargets refer to it by name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=portico
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="!has(self.spec.owner) || size(self.metadata.name) <= 63",message="the name is part of every ownership mark and may have at most 63 characters"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Router struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec RouterSpec `json:"spec"`
	// +optional
	Status RouterStatus `json:"status,omitzero"`
}

// RouterSpec names exactly one kind of firewall.
//
// +kubebuilder:validation:XValidation:rule="has(self.pfsense) != has(self.opnsense)",message="set exactly one of pfsense and opnsense"
// +kubebuilder:validation:XValidation:rule="!(has(self.haproxy) || has(self.bgp)) || has(self.pfsense)",message="haproxy and bgp work on pfsense only"
// +kubebuilder:validation:XValidation:rule="!(has(self.haproxy) || has(self.bgp)) || has(self.owner)",message="haproxy and bgp need an owner, which marks what this cluster made"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.owner) || (has(self.owner) && self.owner == oldSelf.owner)",message="owner is immutable once set; make a new Router"
type RouterSpec struct {
	// PfSense reaches pfSense CE over XML-RPC. Its Secret has the keys password,
	// username (admin when absent) and, for a private CA, ca.crt.
	// +optional
	PfSense *RouterEndpoint `json:"pfsense,omitempty"`

	// OPNsense reaches OPNsense over its API. Its Secret has the keys apiKey,
	// apiSecret and, for a private CA, ca.crt.
	// +optional
	OPNsense *RouterEndpoint `json:"opnsense,omitempty"`

	// Owner marks the frontends, backends and neighbours that this cluster made. Give each cluster its own.
	// +optional
	Owner Owner `json:"owner,omitempty"`

	// HAProxy keeps frontends and backends in pfSense's haproxy package.
	// +optional
	HAProxy *RouterHAProxy `json:"haproxy,omitempty"`

	// BGP keeps a neighbour for each node in pfSense's frr package.
	// +optional
	BGP *RouterBGP `json:"bgp,omitempty"`

	// DeleteAfter is how long an item, which is a frontend, backend or neighbour, stays after its object has gone. 30s when left out.
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration that is not negative, such as 30s"
	// +optional
	DeleteAfter *metav1.Duration `json:"deleteAfter,omitempty"`

	// DeletionLimit is how many items may be removed at once when Portico did not see their objects go, as after a restart. If there are
	// more, all are held for `portico approve`. When left out: 5 or half of the Router's items, whichever is less.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000000
	// +optional
	DeletionLimit *int32 `json:"deletionLimit,omitempty"`

	// BurstLimit is how many items may be removed within ten minutes, as a count or a percentage of the Router's items. 25% when left out.
	// If there are more, the rest are held for `portico approve`. Five or fewer are never held by it, nor are those of one application,
	// which is the objects that share a namespace and a name.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^([0-9]{1,9}|(100|[0-9]{1,2})%)$`
	// +kubebuilder:validation:XValidation:rule="type(self) == string || (self >= 0 && self <= 1000000000)",message="must be a count from 0 to 1000000000, or a percentage such as 25%"
	// +optional
	BurstLimit *intstr.IntOrString `json:"burstLimit,omitempty"`

	// DeletionPolicy is Retain, which leaves the frontends, backends and neighbours when this object is deleted, or Delete, which removes
	// them. Retain when left out.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// DryRun plans and reports haproxy and bgp, and writes neither. It does not affect DNSTargets.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`

	// Adopt names the frontends, backends and neighbours of others that this Router may take over, in place.
	// +optional
	Adopt *RouterAdoption `json:"adopt,omitempty"`
}

// UsesPackages reports whether the spec asks for HAProxy or BGP.
func (s *RouterSpec) UsesPackages() bool { return s.HAProxy != nil || s.BGP != nil }

// Endpoint returns whichever of PfSense and OPNsense is set.
func (s *RouterSpec) Endpoint() *RouterEndpoint {
	if s.OPNsense != nil {
		return s.OPNsense
	}
	return s.PfSense
}

// RouterEndpoint is the address and the login of a firewall's web interface.
type RouterEndpoint struct {
	// URL of the web interface, such as https://fw.home.example.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/?#@ ]+(/[^?# ]*)?$')",message="must be an http or https URL with no credentials or query, such as https://fw.home.example"
	URL string `json:"url"`

	// URLPathSecretRef names a Secret whose key "urlPath" is added to the end of url, for a path that holds a token.
	// +optional
	URLPathSecretRef *SecretRef `json:"urlPathSecretRef,omitempty"`

	// SecretRef names the Secret with the credentials.
	SecretRef SecretRef `json:"secretRef"`

	// TLS changes how the firewall's certificate is checked. When left out, the Secret's ca.crt or the system's CAs are used.
	// +optional
	TLS *RouterTLS `json:"tls,omitempty"`

	// Timeout is how long one call to the firewall may take.
	// +kubebuilder:default="60s"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('100ms') && duration(self) <= duration('10m')",message="must be a duration from 100ms to 10m, such as 60s"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
}

// RouterTLS replaces the check against the system's CAs or the Secret's ca.crt.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.fingerprint) && has(self.insecureSkipVerify) && self.insecureSkipVerify)",message="set fingerprint or insecureSkipVerify, not both"
type RouterTLS struct {
	// Fingerprint is the SHA-256 of the one certificate to accept, in hex, with or without colons. The status shows that of a certificate
	// that was rejected.
	// +kubebuilder:validation:Pattern=`^((sha|SHA)256:)?([0-9A-Fa-f]{2}:?){31}[0-9A-Fa-f]{2}$`
	// +optional
	Fingerprint string `json:"fingerprint,omitempty"`

	// InsecureSkipVerify accepts any certificate, so anyone on the path can read the password.
	// +optional
	InsecureSkipVerify bool `json:"insecureSkipVerify,omitempty"`
}

// RouterStatus is the result of the last login and, with haproxy or bgp, of the last pass.
type RouterStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions holds Ready. With haproxy or bgp it also holds HAProxyReady or BGPReady, SourcesReadable and DeletionsHeld.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Version is the firmware version that the firewall reports.
	// +optional
	Version string `json:"version,omitempty"`

	// Items is how many frontends, backends and neighbours on the firewall are this Router's.
	// +optional
	Items int32 `json:"items,omitempty"`

	// PendingChanges is how many items wait to be written, or would be without dryRun.
	// +optional
	PendingChanges int32 `json:"pendingChanges,omitempty"`

	// ProblemCount is how many problems there are, listed or not.
	// +optional
	ProblemCount int32 `json:"problemCount,omitempty"`

	// Problems lists at most 50 problems. `portico plan` shows more.
	// +listType=atomic
	// +optional
	Problems []Problem `json:"problems,omitempty"`

	RemovalStatus `json:",inline"`

	// Frontends are the primary frontends that Ingresses are mirrored on, as last read from the firewall.
	// +listType=atomic
	// +optional
	Frontends []PrimaryFrontend `json:"frontends,omitempty"`
}

// RouterList is a list of Routers.
//
// +kubebuilder:object:root=true
type RouterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Router `json:"items"`
}

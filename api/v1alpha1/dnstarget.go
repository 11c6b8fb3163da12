package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// DNSTarget publishes the host names that objects claim to one DNS backend.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=portico
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name is part of every ownership mark and may have at most 63 characters"
// +kubebuilder:printcolumn:name="Backend",type=string,JSONPath=`.status.backend`
// +kubebuilder:printcolumn:name="Names",type=integer,JSONPath=`.status.names`
// +kubebuilder:printcolumn:name="Problems",type=integer,JSONPath=`.status.problemCount`
// +kubebuilder:printcolumn:name="Held",type=integer,JSONPath=`.status.heldRemovals.count`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type DNSTarget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec DNSTargetSpec `json:"spec"`
	// +optional
	Status DNSTargetStatus `json:"status,omitzero"`
}

// DNSTargetSpec says which names go to which backend.
//
// +kubebuilder:validation:XValidation:rule="[has(self.router), has(self.rfc2136), has(self.cloudflare), has(self.route53), has(self.azure), has(self.google), has(self.webhook), has(self.pihole), has(self.adguard), has(self.unifi), has(self.builtin)].filter(set, set).size() == 1",message="set exactly one backend: router, rfc2136, cloudflare, route53, azure, google, webhook, pihole, adguard, unifi or builtin"
// +kubebuilder:validation:XValidation:rule="has(self.router) == has(oldSelf.router) && has(self.rfc2136) == has(oldSelf.rfc2136) && has(self.cloudflare) == has(oldSelf.cloudflare) && has(self.route53) == has(oldSelf.route53) && has(self.azure) == has(oldSelf.azure) && has(self.google) == has(oldSelf.google) && has(self.webhook) == has(oldSelf.webhook) && has(self.pihole) == has(oldSelf.pihole) && has(self.adguard) == has(oldSelf.adguard) && has(self.unifi) == has(oldSelf.unifi) && has(self.builtin) == has(oldSelf.builtin)",message="the kind of backend is immutable; make a new DNSTarget"
type DNSTargetSpec struct {
	// Owner marks the records that this cluster made. Give each cluster its own.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="owner is immutable; make a new DNSTarget"
	Owner Owner `json:"owner"`

	// Domains limits what is written to these names and those below them. The records of a domain that is dropped from the list stay, and
	// are reported.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=254
	// +kubebuilder:validation:items:Pattern=`^[\p{L}\p{N}_-]{1,63}(\.[\p{L}\p{N}_-]{1,63})*\.?$`
	// +listType=atomic
	Domains []string `json:"domains"`

	// Router publishes host overrides on a pfSense or OPNsense firewall.
	// +optional
	Router *RouterBackend `json:"router,omitempty"`

	// RFC2136 publishes by dynamic update, to BIND for example.
	// +optional
	RFC2136 *RFC2136Backend `json:"rfc2136,omitempty"`

	// Cloudflare publishes through Cloudflare's API.
	// +optional
	Cloudflare *CloudflareBackend `json:"cloudflare,omitempty"`

	// Route53 publishes to Amazon Route 53.
	// +optional
	Route53 *Route53Backend `json:"route53,omitempty"`

	// Azure publishes to Azure DNS or Azure Private DNS.
	// +optional
	Azure *AzureBackend `json:"azure,omitempty"`

	// Google publishes to Google Cloud DNS.
	// +optional
	Google *GoogleBackend `json:"google,omitempty"`

	// Webhook publishes through any webhook provider that was written for external-dns.
	// +optional
	Webhook *WebhookBackend `json:"webhook,omitempty"`

	// Pihole publishes Pi-hole's local DNS records.
	// +optional
	Pihole *PiholeBackend `json:"pihole,omitempty"`

	// AdGuard publishes AdGuard Home's DNS rewrites.
	// +optional
	AdGuard *AdGuardBackend `json:"adguard,omitempty"`

	// UniFi publishes the DNS records of a UniFi gateway.
	// +optional
	UniFi *UniFiBackend `json:"unifi,omitempty"`

	// Builtin makes Portico answer DNS itself, on --dns-listen.
	// +optional
	Builtin *BuiltinBackend `json:"builtin,omitempty"`

	// Select narrows the objects whose names are published. An object must match every field that is set.
	// +optional
	Select *Selection `json:"select,omitempty"`

	// Mirrored publishes the hosts that a Router mirrors on HAProxy, at the address of their frontend.
	// +optional
	Mirrored *MirroredNames `json:"mirrored,omitempty"`

	// NameTemplate is a Go template that names the selected objects which have no name of their own,
	// such as "{{.Name}}.{{.Namespace}}.home.example". It sees Kind, Name, Namespace and Labels, and may give a list with commas.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	NameTemplate string `json:"nameTemplate,omitempty"`

	// NameTemplateAlways gives the template's names also to objects that have names of their own.
	// +optional
	NameTemplateAlways bool `json:"nameTemplateAlways,omitempty"`

	// TargetFrom is Annotation, where a target annotation overrides an object's
	// addresses, or Status, which ignores target annotations.
	// +kubebuilder:default=Annotation
	// +optional
	TargetFrom TargetFrom `json:"targetFrom,omitempty"`

	// Conventions is K8sGateway to read objects as k8s_gateway does. A Service is then named by coredns.io/hostname too, external-dns's
	// other annotations do not count, and where objects of one namespace share a name, the first kind in select.kinds wins.
	// +kubebuilder:validation:Enum=K8sGateway
	// +optional
	Conventions string `json:"conventions,omitempty"`

	// AllowedTargets says where names may point: networks, addresses, host names, or *.domain for the names below a domain. Anywhere when
	// left out. An alias of a name in domains is judged by that name's addresses.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=254
	// +kubebuilder:validation:items:XValidation:rule="isCIDR(self) || isIP(self) || self.matches('^([*][.])?([A-Za-z0-9_-]+[.])*[A-Za-z][A-Za-z0-9-]*[.]?$')",message="must be a network such as 192.0.2.0/24, an address, a host name or *.domain"
	// +listType=atomic
	// +optional
	AllowedTargets []string `json:"allowedTargets,omitempty"`

	// TrustedNamespaces may claim the records that affect a whole domain, such as its MX, TXT and _dmarc records. Their wildcards keep no
	// other namespace from the names below.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +listType=set
	// +optional
	TrustedNamespaces []string `json:"trustedNamespaces,omitempty"`

	// TTL of the records, unless an object's ttl annotation gives another.
	// +kubebuilder:default="60s"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s') && duration(self) <= duration('2147483647s')",message="must be a duration of at least 1s, such as 60s"
	// +optional
	TTL *metav1.Duration `json:"ttl,omitempty"`

	// Policy is Sync, or UpsertOnly, which never removes a name.
	// +kubebuilder:default=Sync
	// +optional
	Policy Policy `json:"policy,omitempty"`

	// DeleteAfter is how long a name stays after the last object has stopped claiming it.
	// +kubebuilder:default="30s"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration that is not negative, such as 30s"
	// +optional
	DeleteAfter *metav1.Duration `json:"deleteAfter,omitempty"`

	// DeletionLimit is how many names may be removed at once when Portico did not see their objects go, as after a restart or a change of
	// selector. If there are more, all are held for `portico approve`. When left out: 5 or half of the target's names, whichever is less.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000000
	// +optional
	DeletionLimit *int32 `json:"deletionLimit,omitempty"`

	// BurstLimit is how many names may be removed within ten minutes, as a count or a percentage of the target's names. If there are more,
	// the rest are held for `portico approve`. Five or fewer are never held by it, nor are those of one application, which is the objects
	// that share a namespace and a name.
	// +kubebuilder:default="25%"
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^([0-9]{1,9}|(100|[0-9]{1,2})%)$`
	// +kubebuilder:validation:XValidation:rule="type(self) == string || (self >= 0 && self <= 1000000000)",message="must be a count from 0 to 1000000000, or a percentage such as 25%"
	// +optional
	BurstLimit *intstr.IntOrString `json:"burstLimit,omitempty"`

	// StaleAfter is how long a record stays after its object has lost its address. It is then removed as if the object had been deleted.
	// +kubebuilder:default="24h"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration that is not negative, such as 24h"
	// +optional
	StaleAfter *metav1.Duration `json:"staleAfter,omitempty"`

	// DeletionPolicy is Retain, which leaves the records when this object is deleted, or Delete, which removes them.
	// +kubebuilder:default=Retain
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// DryRun plans and reports, and writes nothing to the backend.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`

	// Adopt names the records of others that this target may take over, in place, when an object claims them.
	// +optional
	Adopt *Adoption `json:"adopt,omitempty"`
}

// Owner identifies one installation in ownership marks.
//
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$`
type Owner string

// TargetFrom says whether target annotations count.
//
// +kubebuilder:validation:Enum=Annotation;Status
type TargetFrom string

// The values of TargetFrom.
const (
	TargetFromAnnotation TargetFrom = "Annotation"
	TargetFromStatus     TargetFrom = "Status"
)

// ConventionsK8sGateway is the one value of DNSTargetSpec.Conventions.
const ConventionsK8sGateway = "K8sGateway"

// Policy says whether names are ever removed.
//
// +kubebuilder:validation:Enum=Sync;UpsertOnly
type Policy string

// The values of Policy.
const (
	PolicySync       Policy = "Sync"
	PolicyUpsertOnly Policy = "UpsertOnly"
)

// DeletionPolicy says whether records outlive their DNSTarget.
//
// +kubebuilder:validation:Enum=Retain;Delete
type DeletionPolicy string

// The values of DeletionPolicy.
const (
	DeletionPolicyRetain DeletionPolicy = "Retain"
	DeletionPolicyDelete DeletionPolicy = "Delete"
)

// DNSTargetList is a list of DNSTargets.
//
// +kubebuilder:object:root=true
type DNSTargetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DNSTarget `json:"items"`
}

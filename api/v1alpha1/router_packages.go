package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Condition types of a Router.
const (
	// ConditionHAProxyReady says that HAProxy runs what spec.haproxy asks for.
	ConditionHAProxyReady = "HAProxyReady"
	// ConditionBGPReady says that FRR has the neighbours that spec.bgp asks for.
	ConditionBGPReady = "BGPReady"
)

// RouterHAProxy says where frontends and backends come from.
//
// +kubebuilder:validation:XValidation:rule="has(self.declared) || has(self.ingresses)",message="set declared, ingresses or both"
// +kubebuilder:validation:XValidation:rule="!has(self.declared) || has(self.trustedNamespaces)",message="declared needs trustedNamespaces, the only ones whose ConfigMaps are read"
type RouterHAProxy struct {
	// TrustedNamespaces may write raw HAProxy settings, which amounts to root on the firewall. Only they may declare
	// frontends and backends, use the template annotation, name any frontend or backend, and have rules without a host.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`
	// +listType=set
	// +optional
	TrustedNamespaces []string `json:"trustedNamespaces,omitempty"`

	// Declared, when present, reads frontends and backends from the ConfigMaps labelled pfsense.org/type=declarative.
	// +optional
	Declared *HAProxyDeclared `json:"declared,omitempty"`

	// Ingresses, when present, mirrors the rules of Ingresses as shared frontends.
	// +optional
	Ingresses *HAProxyIngresses `json:"ingresses,omitempty"`
}

// HAProxyDeclared has no settings.
type HAProxyDeclared struct{}

// HAProxyName is the name of a frontend or backend.
//
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._-]+$`
type HAProxyName string

// HAProxyIngresses says which Ingresses are mirrored, on which primary frontends, and where their requests go.
type HAProxyIngresses struct {
	// Frontends are the primary frontends of an Ingress that has no annotation haproxy-ingress-proxy.pfsense.org/frontend. With neither,
	// the Ingress is not mirrored.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +listType=set
	// +optional
	Frontends []HAProxyName `json:"frontends,omitempty"`

	// Backend takes the requests of an Ingress that has no annotation haproxy-ingress-proxy.pfsense.org/backend.
	// +optional
	Backend HAProxyName `json:"backend,omitempty"`

	// AllowedFrontends are those, besides frontends, that the annotation may name outside trustedNamespaces.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +listType=set
	// +optional
	AllowedFrontends []HAProxyName `json:"allowedFrontends,omitempty"`

	// AllowedBackends are those, besides backend, that the annotation may name outside trustedNamespaces.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +listType=set
	// +optional
	AllowedBackends []HAProxyName `json:"allowedBackends,omitempty"`

	// Select narrows the Ingresses and hosts that are mirrored. An Ingress must match every field that is set.
	// +optional
	Select *IngressSelection `json:"select,omitempty"`
}

// IngressSelection narrows the Ingresses and hosts that a Router mirrors.
type IngressSelection struct {
	// NamespaceSelector tests the labels of an Ingress's namespace.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// LabelSelector tests an Ingress's labels.
	// +optional
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`

	// FieldSelector tests metadata.name and metadata.namespace, as in "metadata.namespace!=test".
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^metadata\.(name|namespace)(=|==|!=)[^,=]*(,metadata\.(name|namespace)(=|==|!=)[^,=]*)*$`
	// +optional
	FieldSelector string `json:"fieldSelector,omitempty"`

	// IngressClasses admits only Ingresses of these classes.
	// +kubebuilder:validation:MinItems=1
	// +listType=set
	// +optional
	IngressClasses []string `json:"ingressClasses,omitempty"`

	// HostRegex admits only the rules in whose host this RE2 expression finds a match.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	HostRegex string `json:"hostRegex,omitempty"`

	// OptIn admits only Ingresses annotated haproxy-ingress-proxy.pfsense.org/enabled: "true".
	// +optional
	OptIn bool `json:"optIn,omitempty"`
}

// RouterBGP says which nodes are neighbours, and with what settings.
//
// +kubebuilder:validation:XValidation:rule="has(self.peerGroup) || (has(self.template) && 'asnum' in self.template)",message="set peerGroup or template.asnum, since a neighbour needs an AS number"
type RouterBGP struct {
	// NodeSelector tests a node's labels. All nodes when left out.
	// +optional
	NodeSelector *metav1.LabelSelector `json:"nodeSelector,omitempty"`

	// NodeFieldSelector tests metadata.name and spec.unschedulable, as in "metadata.name!=edge".
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^(metadata\.name|spec\.unschedulable)(=|==|!=)[^,=]*(,(metadata\.name|spec\.unschedulable)(=|==|!=)[^,=]*)*$`
	// +optional
	NodeFieldSelector string `json:"nodeFieldSelector,omitempty"`

	// IPFamilies gives a node one neighbour for its first InternalIP of each of these families.
	// When left out it gets one, for its first InternalIP of either.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:items:Enum=IPv4;IPv6
	// +listType=set
	// +optional
	IPFamilies []string `json:"ipFamilies,omitempty"`

	// PeerGroup is a peer group that exists on the firewall.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._-]+$`
	// +optional
	PeerGroup string `json:"peerGroup,omitempty"`

	// Template holds further fields of each neighbour, spelled as in config.xml, such as asnum or routemap_in. A flag is "on".
	// sendcommunity defaults to disabled.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="!('password' in self)",message="put the password in a Secret, and name it in passwordSecretRef"
	// +kubebuilder:validation:XValidation:rule="!('peer' in self || 'descr' in self || 'peergroup' in self)",message="Portico sets peer and descr, and peergroup from peerGroup"
	// +optional
	Template map[string]string `json:"template,omitempty"`

	// PasswordSecretRef names the Secret whose key "password" holds the sessions' TCP MD5 password. With it, template.password_type
	// defaults to both-bidir.
	// +optional
	PasswordSecretRef *SecretRef `json:"passwordSecretRef,omitempty"`
}

// RouterAdoption names whose frontends, backends and neighbours may be taken over. All others are left alone.
type RouterAdoption struct {
	// Owners are earlier Portico owners. Removing one of their items that nothing asks for always needs approval.
	// +kubebuilder:validation:MaxItems=32
	// +listType=set
	// +optional
	Owners []Owner `json:"owners,omitempty"`

	// KPC is one installation of kubernetes-pfsense-controller. Exactly what its store lists is taken over, once it has stopped.
	// +optional
	KPC *KPCAdoption `json:"kpc,omitempty"`

	// Unmarked is Never when left out, or IfIdentical to adopt an item that has no owner and already has the values that Portico would
	// write.
	// +optional
	Unmarked UnmarkedAdoption `json:"unmarked,omitempty"`
}

// PrimaryFrontend is a frontend that listens, and that shared frontends add their rules to.
type PrimaryFrontend struct {
	// Name of the frontend.
	Name string `json:"name"`
	// Type is http, which routes by host and path, or https, which passes TLS through and routes by SNI.
	Type string `json:"type"`
	// Addresses are the IP addresses that it listens on. Listening on any address, or on loopback, adds none.
	// +listType=atomic
	// +optional
	Addresses []string `json:"addresses,omitempty"`
	// Binds are all that it listens on, each as address:port.
	// +listType=atomic
	// +optional
	Binds []string `json:"binds,omitempty"`
}

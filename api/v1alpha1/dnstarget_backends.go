package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RouterBackend names a Router and one of its DNS services.
type RouterBackend struct {
	// Name of the Router.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Service is Resolver (unbound) or Forwarder (dnsmasq).
	// +kubebuilder:default=Resolver
	// +optional
	Service RouterService `json:"service,omitempty"`
}

// RouterService is a DNS service of a firewall.
//
// +kubebuilder:validation:Enum=Resolver;Forwarder
type RouterService string

// The values of RouterService.
const (
	RouterServiceResolver  RouterService = "Resolver"
	RouterServiceForwarder RouterService = "Forwarder"
)

// RFC2136Backend is a primary name server that accepts updates and zone transfers.
type RFC2136Backend struct {
	// Server is a host or host:port. The port is 53 when left out.
	// +kubebuilder:validation:MaxLength=260
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._:\[\]-]+$`
	Server string `json:"server"`

	// Zone is the zone that holds the domains within it, for a server that answers no SOA query for it.
	// When left out, the server is asked for each domain's zone.
	// +kubebuilder:validation:MaxLength=254
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*\.?$`
	// +optional
	Zone string `json:"zone,omitempty"`

	// TSIG signs every message. Without it the server must allow Portico by address.
	// +optional
	TSIG *TSIG `json:"tsig,omitempty"`
}

// TSIG is a shared key that signs DNS messages.
type TSIG struct {
	// KeyName is the key's name on the server.
	// +kubebuilder:validation:MaxLength=254
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*\.?$`
	KeyName string `json:"keyName"`

	// Algorithm of the key.
	// +kubebuilder:validation:Enum=hmac-sha1;hmac-sha224;hmac-sha256;hmac-sha384;hmac-sha512
	// +kubebuilder:default=hmac-sha256
	// +optional
	Algorithm string `json:"algorithm,omitempty"`

	// SecretRef names the Secret whose key "secret" holds the key in base64, as tsig-keygen prints it.
	SecretRef SecretRef `json:"secretRef"`
}

// CloudflareBackend is a Cloudflare account.
type CloudflareBackend struct {
	// SecretRef names the Secret whose key "apiToken" holds a token with Zone:Read and DNS:Edit.
	SecretRef SecretRef `json:"secretRef"`

	// Proxied sends traffic through Cloudflare, unless an object's cloudflare-proxied annotation
	// says otherwise. An adopted record keeps its own setting.
	// +optional
	Proxied bool `json:"proxied,omitempty"`

	// URL of the API, for a gateway in front of it. When left out: https://api.cloudflare.com/client/v4.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^https?://[^/?#@ ]+(/[^?# ]*)?$`
	// +optional
	URL string `json:"url,omitempty"`

	// URLPathSecretRef names a Secret whose key "urlPath" is added to the end of url, for a path that holds a token.
	// +optional
	URLPathSecretRef *SecretRef `json:"urlPathSecretRef,omitempty"`
}

// WebhookBackend is a provider that speaks external-dns's webhook protocol.
type WebhookBackend struct {
	// URL of the provider, which usually runs beside Portico in the same pod.
	// +kubebuilder:default="http://localhost:8888"
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^https?://[^/?#@ ]+(/[^?# ]*)?$`
	// +optional
	URL string `json:"url,omitempty"`

	// URLPathSecretRef names a Secret whose key "urlPath" is added to the end of url, for a path that holds a token.
	// +optional
	URLPathSecretRef *SecretRef `json:"urlPathSecretRef,omitempty"`

	// Timeout is how long one call to the provider may take.
	// +kubebuilder:default="60s"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('100ms') && duration(self) <= duration('10m')",message="must be a duration from 100ms to 10m, such as 60s"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
}

// BuiltinBackend is Portico's own authoritative server.
type BuiltinBackend struct {
	// Transfer lets secondary servers copy the target's zones. Without it, transfers are refused.
	// +optional
	Transfer *ZoneTransfer `json:"transfer,omitempty"`

	// Upstreams are asked, in order, for the names of the target's domains that it does not hold, and for the addresses of
	// its aliases. Each is an address or address:port. Without them, such a name does not exist.
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=64
	// +kubebuilder:validation:items:Pattern=`^[0-9A-Fa-f.:\[\]]+$`
	// +listType=atomic
	// +optional
	Upstreams []string `json:"upstreams,omitempty"`
}

// ZoneTransfer says who may transfer zones, and whom to tell of changes.
type ZoneTransfer struct {
	// TSIG is the key that a transfer must be signed with. It also signs NOTIFY.
	TSIG TSIG `json:"tsig"`

	// Notify lists the secondaries to tell of each change, as host or host:port.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=260
	// +kubebuilder:validation:items:Pattern=`^[A-Za-z0-9._:\[\]-]+$`
	// +listType=set
	// +optional
	Notify []string `json:"notify,omitempty"`
}

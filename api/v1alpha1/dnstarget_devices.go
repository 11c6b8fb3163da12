package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DeviceEndpoint is the web interface of a DNS server on the local network.
type DeviceEndpoint struct {
	// URL of the web interface, such as https://192.0.2.2. Portico's ledger of its records is for this URL alone.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^https?://[^/?#@ ]+(/[^?# ]*)?$`
	URL string `json:"url"`

	// TLS changes how the server's certificate is checked. When left out, the Secret's ca.crt or the system's CAs are used.
	// +optional
	TLS *RouterTLS `json:"tls,omitempty"`

	// Timeout is how long one call may take.
	// +kubebuilder:default="60s"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('100ms') && duration(self) <= duration('10m')",message="must be a duration from 100ms to 10m, such as 60s"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
}

// PiholeBackend is a Pi-hole of version 6.
type PiholeBackend struct {
	DeviceEndpoint `json:",inline"`

	// SecretRef names the Secret with the keys password and, for a private CA, ca.crt. Leave it out if there is no password.
	// +optional
	SecretRef *SecretRef `json:"secretRef,omitempty"`
}

// AdGuardBackend is an AdGuard Home.
type AdGuardBackend struct {
	DeviceEndpoint `json:",inline"`

	// SecretRef names the Secret with the keys username, password and, for a private CA, ca.crt. Leave it out if there are no users.
	// +optional
	SecretRef *SecretRef `json:"secretRef,omitempty"`
}

// UniFiBackend is one site of a UniFi console.
type UniFiBackend struct {
	DeviceEndpoint `json:",inline"`

	// Site is the site's short name, as in the address of its pages.
	// +kubebuilder:default=default
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_-]{1,64}$`
	// +optional
	Site string `json:"site,omitempty"`

	// SecretRef names the Secret with the keys apiKey and, for a private CA, ca.crt.
	SecretRef SecretRef `json:"secretRef"`
}

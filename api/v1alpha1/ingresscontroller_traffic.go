package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// IngressTLS holds what every host gets over TLS. What is left out is as the engine and config have it.
type IngressTLS struct {
	// MinVersion is the oldest version of TLS that a client may use. Both engines default to 1.2. Below 1.2, ingress-nginx also needs
	// ssl-ciphers in config.
	// +optional
	MinVersion TLSVersion `json:"minVersion,omitempty"`

	// HSTS tells browsers to use only HTTPS for a host. When left out, ingress-nginx sends it for a year, and Traefik does not send it.
	// +optional
	HSTS *IngressHSTS `json:"hsts,omitempty"`
}

// TLSVersion is a version of TLS. The values sort as text.
//
// +kubebuilder:validation:Type=string
// +kubebuilder:validation:Enum="1.0";"1.1";"1.2";"1.3"
type TLSVersion string

// The values of TLSVersion.
const (
	TLS10 TLSVersion = "1.0"
	TLS11 TLSVersion = "1.1"
	TLS12 TLSVersion = "1.2"
	TLS13 TLSVersion = "1.3"
)

// IngressHSTS is the response header Strict-Transport-Security.
type IngressHSTS struct {
	// MaxAge is how long a browser remembers, such as 8760h for a year. 0s makes it forget.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) == duration('0s') || duration(self) >= duration('1s')",message="must be 0s or a duration of at least 1s, such as 8760h"
	MaxAge metav1.Duration `json:"maxAge"`

	// IncludeSubdomains extends it to every name below the host.
	// +optional
	IncludeSubdomains bool `json:"includeSubdomains,omitempty"`

	// Preload allows browsers to ship the host in their built-in HSTS lists.
	// +optional
	Preload bool `json:"preload,omitempty"`
}

// IngressHTTP holds what every request gets. What is left out is as the engine and config have it.
type IngressHTTP struct {
	// RedirectToHTTPS answers plain HTTP with a redirect to port 443, also for hosts that have no certificate, except below
	// /.well-known/acme-challenge/. Without it, ingress-nginx and Traefik with nginxCompatibility redirect only the hosts that have a
	// certificate.
	// +optional
	RedirectToHTTPS bool `json:"redirectToHTTPS,omitempty"`

	// MaxBodySize is the largest request body, such as 8Mi. 0 is no limit. When left out, ingress-nginx has 1Mi, and Traefik has no limit.
	// Traefik buffers requests to enforce it, and without nginxCompatibility responses too. A larger body gets 413. Where nginx's
	// annotations are read, proxy-body-size overrides it.
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^[0-9.]+([kMGT]|[KMGT]i)?$')",message="must be a number of bytes, such as 8Mi; nginx's 8m is written 8Mi"
	// +optional
	MaxBodySize *resource.Quantity `json:"maxBodySize,omitempty"`

	// ReadTimeout is how long a client may take to send a request: for Traefik all of it, and for ingress-nginx each piece of the body.
	// When left out: 60s, or 1h for Traefik with nginxCompatibility.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s') && duration(self) <= duration('168h')",message="must be a duration from 1s to 168h, such as 60s"
	// +optional
	ReadTimeout *metav1.Duration `json:"readTimeout,omitempty"`

	// HideHeaders are taken out of the backends' responses, such as X-Powered-By.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=128
	// +kubebuilder:validation:items:Pattern=`^[A-Za-z0-9_-]+$`
	// +listType=set
	// +optional
	HideHeaders []string `json:"hideHeaders,omitempty"`
}

// IngressWorkload is the kind of object that runs the pods.
//
// +kubebuilder:validation:Enum=Deployment;DaemonSet
type IngressWorkload string

// The values of IngressWorkload.
const (
	WorkloadDeployment IngressWorkload = "Deployment"
	WorkloadDaemonSet  IngressWorkload = "DaemonSet"
)

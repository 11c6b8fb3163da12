package v1alpha1

// MirroredNames picks among the hosts that a Router mirrors. The Router's selection applies to them, and the DNSTarget's does not.
type MirroredNames struct {
	// Router names the Router whose haproxy.ingresses mirrors the hosts. This DNSTarget's own backend may be of any kind.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Router string `json:"router"`

	// Frontends are the primary frontends whose hosts are published. A host that is on several points at the first.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Frontends []MirroredFrontend `json:"frontends"`

	// HostRegex admits only names in which this RE2 expression finds a match.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	HostRegex string `json:"hostRegex,omitempty"`

	// Only publishes nothing but these hosts.
	// +optional
	Only bool `json:"only,omitempty"`
}

// MirroredFrontend says where the hosts of one primary frontend point.
type MirroredFrontend struct {
	// Name of the frontend in HAProxy.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Targets are addresses, or one host name such as that of a host override. When left out: the addresses that the frontend listens on,
	// from the Router's status. A frontend that listens on any address needs targets.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=254
	// +listType=atomic
	// +optional
	Targets []string `json:"targets,omitempty"`
}

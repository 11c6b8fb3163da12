package v1alpha1

// Condition types.
const (
	// ConditionReady says that the object does what its spec asks.
	ConditionReady = "Ready"
	// ConditionSourcesReadable says that every selected kind can be listed and watched.
	ConditionSourcesReadable = "SourcesReadable"
	// ConditionBackendReachable says that the last call to the backend worked.
	ConditionBackendReachable = "BackendReachable"
	// ConditionDeletionsHeld says that removals wait for `portico approve`.
	ConditionDeletionsHeld = "DeletionsHeld"
)

const (
	// ApproveAnnotation releases held removals when it carries the id in status.heldRemovals.
	ApproveAnnotation = "portico.dev/approve-removals"
	// RecordsFinalizer is on a DNSTarget or a Router only while its deletionPolicy is Delete.
	RecordsFinalizer = "portico.dev/records"
)

// SecretRef names a Secret in the operator's namespace.
type SecretRef struct {
	// Name of the Secret.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Keys maps a key that Portico looks for to the key that this Secret uses for it.
	// +kubebuilder:validation:MaxProperties=8
	// +optional
	Keys map[string]string `json:"keys,omitempty"`
}

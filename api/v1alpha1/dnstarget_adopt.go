package v1alpha1

// Adoption names whose records may be taken over. All other records are left alone.
type Adoption struct {
	// Owners are earlier Portico owners. Removing one of their names that nothing claims always needs approval.
	// +kubebuilder:validation:MaxItems=32
	// +listType=set
	// +optional
	Owners []Owner `json:"owners,omitempty"`

	// ExternalDNS is one external-dns installation. Its names that nothing claims stay as they are.
	// +optional
	ExternalDNS *ExternalDNSAdoption `json:"externalDNS,omitempty"`

	// KPC is one installation of kubernetes-pfsense-controller. Exactly what its store lists is taken over, once it has stopped.
	// +optional
	KPC *KPCAdoption `json:"kpc,omitempty"`

	// Unmarked is Never, or IfIdentical to adopt a record that has no owner and already has the values that Portico would write.
	// +kubebuilder:default=Never
	// +optional
	Unmarked UnmarkedAdoption `json:"unmarked,omitempty"`
}

// KPCAdoption names an installation of kubernetes-pfsense-controller.
type KPCAdoption struct {
	// Namespace is kubernetes-pfsense-controller's CONTROLLER_NAMESPACE.
	// +kubebuilder:default=kube-system
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// Name is kubernetes-pfsense-controller's CONTROLLER_NAME. Its store is the ConfigMap NAME-store.
	// +kubebuilder:default=kubernetes-pfsense-controller
	// +kubebuilder:validation:MaxLength=247
	// +optional
	Name string `json:"name,omitempty"`

	// DeploymentNamespace is where kubernetes-pfsense-controller's pod runs, if that differs from namespace.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	DeploymentNamespace string `json:"deploymentNamespace,omitempty"`
}

// UnmarkedAdoption says whether records that have no owner may be taken over.
//
// +kubebuilder:validation:Enum=Never;IfIdentical
type UnmarkedAdoption string

// The values of UnmarkedAdoption.
const (
	AdoptUnmarkedNever       UnmarkedAdoption = "Never"
	AdoptUnmarkedIfIdentical UnmarkedAdoption = "IfIdentical"
)

// ExternalDNSAdoption repeats the flags of external-dns's TXT registry, which a zone does not reveal.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.prefix) && size(self.prefix) > 0 && has(self.suffix) && size(self.suffix) > 0)",message="set prefix or suffix, not both"
type ExternalDNSAdoption struct {
	// Owner is external-dns's --txt-owner-id. Records with other ids are left alone.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Owner string `json:"owner"`

	// Prefix is external-dns's --txt-prefix, with %{record_type} if it has that.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Prefix string `json:"prefix,omitempty"`

	// Suffix is external-dns's --txt-suffix, with %{record_type} if it has that.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Suffix string `json:"suffix,omitempty"`

	// WildcardReplacement is external-dns's --txt-wildcard-replacement.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	WildcardReplacement string `json:"wildcardReplacement,omitempty"`

	// SecretRef names the Secret whose key "key" holds external-dns's --txt-encrypt-aes-key, as 32 characters or in base64.
	// +optional
	SecretRef *SecretRef `json:"secretRef,omitempty"`
}

package v1alpha1

// ZoneType says whether a cloud's zone answers the internet or only the networks that it is linked to.
//
// +kubebuilder:validation:Enum=Public;Private
type ZoneType string

// The values of ZoneType.
const (
	ZonePublic  ZoneType = "Public"
	ZonePrivate ZoneType = "Private"
)

// Route53Backend is the hosted zones of one AWS account.
//
// +kubebuilder:validation:XValidation:rule="!has(self.endpoint) || size(self.endpoint) == 0 || has(self.secretRef)",message="endpoint needs secretRef: the pod's own identity is sent only to AWS"
type Route53Backend struct {
	// ZoneType is Public or Private. A name that is in both kinds of zone takes two DNSTargets.
	// +kubebuilder:default=Public
	// +optional
	ZoneType ZoneType `json:"zoneType,omitempty"`

	// ZoneIDs limits the target to these hosted zones. It is needed where several of one type have the same name.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:Pattern=`^[A-Z0-9]{1,32}$`
	// +listType=set
	// +optional
	ZoneIDs []string `json:"zoneIDs,omitempty"`

	// RoleARN is a role to assume, such as one in the account that has the zones. The session is named portico.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^(arn:aws[a-z-]*:iam::[0-9]{12}:role/[A-Za-z0-9_+=,.@/-]+)?$`
	// +optional
	RoleARN string `json:"roleARN,omitempty"`

	// Region picks the partition, such as cn-north-1 for China, and the region of STS. When left out: the pod's AWS_REGION, or us-east-1.
	// +kubebuilder:validation:Pattern=`^[a-z0-9-]{1,32}$`
	// +optional
	Region string `json:"region,omitempty"`

	// PreferCNAME points a name at an AWS load balancer with a CNAME, unless an object's alias annotation says otherwise.
	// Without it the name gets alias records.
	// +optional
	PreferCNAME bool `json:"preferCNAME,omitempty"`

	// Endpoint is the URL of the API and of STS, in place of AWS's own. It needs secretRef.
	// +optional
	Endpoint CloudEndpoint `json:"endpoint,omitempty"`

	// SecretRef names the Secret with the keys accessKeyID and secretAccessKey. When left out, the pod's own identity is used.
	// +optional
	SecretRef *SecretRef `json:"secretRef,omitempty"`
}

// AzureBackend is the DNS zones of one resource group.
//
// +kubebuilder:validation:XValidation:rule="!has(self.endpoint) || size(self.endpoint) == 0 || has(self.secretRef)",message="endpoint needs secretRef: the pod's own identity is sent only to Azure"
type AzureBackend struct {
	// SubscriptionID is the subscription that has the resource group.
	// +kubebuilder:validation:Pattern=`^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$`
	SubscriptionID string `json:"subscriptionID"`

	// ResourceGroup is the resource group that holds the zones.
	// +kubebuilder:validation:Pattern=`^[\p{L}\p{N}_().-]{0,89}[\p{L}\p{N}_()-]$`
	ResourceGroup string `json:"resourceGroup"`

	// Private picks the group's Private DNS zones, in place of its public ones. A name that is in both takes two DNSTargets.
	// +optional
	Private bool `json:"private,omitempty"`

	// Cloud is Public, China or USGovernment.
	// +kubebuilder:default=Public
	// +kubebuilder:validation:Enum=Public;China;USGovernment
	// +optional
	Cloud string `json:"cloud,omitempty"`

	// ClientID picks one of several managed identities. It is not used with secretRef.
	// +kubebuilder:validation:Pattern=`^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$`
	// +optional
	ClientID string `json:"clientID,omitempty"`

	// Endpoint is the URL of Resource Manager and of the login, in place of Azure's own. It needs secretRef.
	// +optional
	Endpoint CloudEndpoint `json:"endpoint,omitempty"`

	// SecretRef names the Secret with a service principal's tenantID, clientID and clientSecret. When left out, the pod's own identity is used.
	// +optional
	SecretRef *SecretRef `json:"secretRef,omitempty"`
}

// GoogleBackend is the Cloud DNS zones of one project.
//
// +kubebuilder:validation:XValidation:rule="!has(self.endpoint) || size(self.endpoint) == 0 || has(self.secretRef)",message="endpoint needs secretRef: the pod's own identity is sent only to Google"
type GoogleBackend struct {
	// Project is the project that holds the zones. When left out: that of the key, or of the cluster.
	// +kubebuilder:validation:Pattern=`^([a-z0-9][a-z0-9.:-]{0,127})?$`
	// +optional
	Project string `json:"project,omitempty"`

	// ZoneType is Public or Private. A name that is in both kinds of zone takes two DNSTargets.
	// +kubebuilder:default=Public
	// +optional
	ZoneType ZoneType `json:"zoneType,omitempty"`

	// ZoneIDs limits the target to these managed zones, by name or number. It is needed where several have the same DNS name.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9-]{1,63}$`
	// +listType=set
	// +optional
	ZoneIDs []string `json:"zoneIDs,omitempty"`

	// Endpoint is the URL of the API, in place of Google's own. It needs secretRef.
	// +optional
	Endpoint CloudEndpoint `json:"endpoint,omitempty"`

	// SecretRef names the Secret whose key "credentials.json" holds a service account's key. When left out, the pod's own identity is used.
	// +optional
	SecretRef *SecretRef `json:"secretRef,omitempty"`
}

// CloudEndpoint is the URL of a cloud's API.
//
// +kubebuilder:validation:MaxLength=2048
// +kubebuilder:validation:Pattern=`^(https?://[^/?#@ ]+/?)?$`
type CloudEndpoint string

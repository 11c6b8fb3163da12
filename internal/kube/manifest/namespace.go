package manifest

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

var namespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")

// clusterScoped has, by API group, the kinds without a namespace: Kubernetes' own, and GatewayClass.
// The group matters, since Longhorn's Node has a namespace. Any other project's kind is taken to have one.
var clusterScoped = map[string][]string{
	"": {"ComponentStatus", "Namespace", "Node", "PersistentVolume"},
	"admissionregistration.k8s.io": {
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	},
	"apiextensions.k8s.io":         {"CustomResourceDefinition"},
	"apiregistration.k8s.io":       {"APIService"},
	"certificates.k8s.io":          {"CertificateSigningRequest", "ClusterTrustBundle"},
	"flowcontrol.apiserver.k8s.io": {"FlowSchema", "PriorityLevelConfiguration"},
	"gateway.networking.k8s.io":    {"GatewayClass"},
	"internal.apiserver.k8s.io":    {"StorageVersion"},
	"networking.k8s.io":            {"IPAddress", "IngressClass", "ServiceCIDR"},
	"node.k8s.io":                  {"RuntimeClass"},
	"rbac.authorization.k8s.io":    {"ClusterRole", "ClusterRoleBinding"},
	"resource.k8s.io":              {"DeviceClass", "DeviceTaintRule", "ResourcePoolStatusRequest", "ResourceSlice"},
	"scheduling.k8s.io":            {"PriorityClass"},
	"storage.k8s.io":               {"CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"},
	"storagemigration.k8s.io":      {"StorageVersionMigration"},
}

// setNamespace gives an object the namespace that applying it would. All of Portico's kinds are cluster-scoped.
func (o *Object) setNamespace() {
	switch {
	case isOurs(o.GVK) || slices.Contains(clusterScoped[o.GVK.Group], o.GVK.Kind):
		o.Namespace = ""
	case o.Namespace == "":
		o.Namespace, o.NamespaceOmitted = metav1.NamespaceDefault, true
	}
}

// ImpliedNamespaces returns the Namespaces that objects are in, but that no file defines.
func (c *Client) ImpliedNamespaces() (implied []Object) {
	used := map[string]bool{}
	for _, objects := range c.byKind {
		for _, object := range objects {
			used[object.Namespace] = true
		}
	}
	for _, defined := range c.byKind[namespaceKind.GroupKind()] {
		delete(used, defined.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if len(validation.IsDNS1123Label(name)) == 0 {
			implied = append(implied, Object{GVK: namespaceKind, Name: name, JSON: fmt.Appendf(nil, `{"metadata":{"name":%q}}`, name)})
		}
	}
	return implied
}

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

// clusterScoped are the kinds without a namespace that Portico reads, apart from its own.
var clusterScoped = []string{
	"Namespace", "Node", "IngressClass", "GatewayClass", "ClusterRole", "ClusterRoleBinding", "CustomResourceDefinition",
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
}

// place gives an object the namespace that applying it would.
func (o *Object) place() {
	switch {
	case isOurs(o.GVK) || slices.Contains(clusterScoped, o.GVK.Kind):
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

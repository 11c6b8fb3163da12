package files

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

// This file does for other kinds the little that an API server would have done, and that Portico relies on.

// checkIdentity keeps spaces, commas and slashes out of the names that go into ownership marks.
func checkIdentity(meta metav1.Object) error {
	if problems := validation.IsDNS1123Subdomain(meta.GetName()); len(problems) > 0 {
		return fmt.Errorf("metadata.name: %s", problems[0])
	}
	if problems := validation.IsDNS1123Label(meta.GetNamespace()); meta.GetNamespace() != "" && len(problems) > 0 {
		return fmt.Errorf("metadata.namespace: %s", problems[0])
	}
	return nil
}

// labelWithName adds the label by which selectors pick a namespace by name.
func labelWithName(namespace metav1.Object) {
	namespace.SetLabels(labels.Merge(namespace.GetLabels(), labels.Set{corev1.LabelMetadataName: namespace.GetName()}))
}

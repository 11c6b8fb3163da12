package engine

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// noNamespace cannot be the name of one. The engines take an empty list for all namespaces.
const noNamespace = "no.namespace.matches"

// NamespaceList returns the namespaces to watch, separated by commas, or "" for all.
func (o Options) NamespaceList(spec *v1alpha1.IngressControllerSpec) string {
	switch {
	case o.Namespaces == nil:
		return spec.WatchNamespace
	case len(o.Namespaces) == 0:
		return noNamespace
	}
	return strings.Join(o.Namespaces, ",")
}

// NamespaceSelector returns the selector for an engine that takes one, or "" for none. No engine follows a change of
// a namespace's labels, so the selector also names its matches, and the pods are replaced when those change.
func (o Options) NamespaceSelector(spec *v1alpha1.IngressControllerSpec) string {
	if o.Namespaces == nil {
		return ""
	}
	return fmt.Sprintf("%s,%s in (%s)", metav1.FormatLabelSelector(spec.NamespaceSelector), corev1.LabelMetadataName, o.NamespaceList(spec))
}

package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// noNamespace cannot be the name of one. The engines take an empty list for all namespaces.
const noNamespace = "no.namespace.matches"

// NamespaceList returns the namespaces to watch, separated by commas, or "" for all.
func (o Options) NamespaceList(spec *v1alpha1.IngressControllerSpec) string {
	if o.Namespaces == nil {
		return spec.WatchNamespace
	}
	return ListOf(o.Namespaces)
}

// ListOf returns a list of namespaces for an engine's flag.
func ListOf(namespaces []string) string { return cmp.Or(strings.Join(namespaces, ","), noNamespace) }

// SelectorOf returns a selector that matches these namespaces by name.
func SelectorOf(namespaces []string) string {
	return fmt.Sprintf("%s in (%s)", corev1.LabelMetadataName, ListOf(namespaces))
}

// SetArg sets or replaces a flag among a container's arguments.
func SetArg(container *corev1.Container, name, value string) {
	others := slices.DeleteFunc(slices.Clone(container.Args), func(arg string) bool { return strings.HasPrefix(arg, "--"+name+"=") })
	container.Args = slices.Concat(others, Args(map[string]string{name: value}))
}

// NamespaceSelector returns the selector for an engine that takes one, or "" for none. No engine follows a change of
// a namespace's labels, so the selector also names its matches, and the pods are replaced when those change.
func (o Options) NamespaceSelector(spec *v1alpha1.IngressControllerSpec) string {
	if o.Namespaces == nil {
		return ""
	}
	return metav1.FormatLabelSelector(spec.NamespaceSelector) + "," + SelectorOf(o.Namespaces)
}

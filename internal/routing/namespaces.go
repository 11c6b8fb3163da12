package routing

import (
	"cmp"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// selectorText returns "" for a selector that matches every namespace. The text of an invalid one cannot be parsed.
func selectorText(selector *metav1.LabelSelector) string {
	if selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		return ""
	}
	return metav1.FormatLabelSelector(selector)
}

// WithNamespaces fills in the namespaces that serving's selector matches. Until then, all count as served.
func WithNamespaces(serving v1alpha1.IngressServing, all []*corev1.Namespace) v1alpha1.IngressServing {
	if serving.NamespaceSelector == "" {
		return serving
	}
	selector, err := labels.Parse(serving.NamespaceSelector)
	serving.Namespaces = []string{}
	for _, namespace := range all {
		if err == nil && selector.Matches(labels.Merge(namespace.Labels, labels.Set{corev1.LabelMetadataName: namespace.Name})) {
			serving.Namespaces = append(serving.Namespaces, namespace.Name)
		}
	}
	slices.Sort(serving.Namespaces)
	return serving
}

// Narrowed returns serving without the namespaces that its own selector, or a valid new one, no longer matches.
func Narrowed(serving v1alpha1.IngressServing, selector *metav1.LabelSelector, all []*corev1.Namespace) (_ v1alpha1.IngressServing, fewer bool) {
	var asked string
	if _, err := metav1.LabelSelectorAsSelector(selector); err == nil {
		asked = selectorText(selector)
	}
	narrowed := serving
	narrowed.NamespaceSelector = cmp.Or(serving.NamespaceSelector, asked)
	if narrowed.NamespaceSelector == "" || serving.WatchNamespace != "" {
		return serving, false
	}
	wanted := WithNamespaces(v1alpha1.IngressServing{NamespaceSelector: asked}, all)
	narrowed = WithNamespaces(narrowed, all)
	narrowed.Namespaces = slices.DeleteFunc(narrowed.Namespaces, func(name string) bool {
		return !servesNamespace(serving, name) || !servesNamespace(wanted, name)
	})
	return narrowed, serving.NamespaceSelector == "" || len(narrowed.Namespaces) < len(serving.Namespaces)
}

func servesNamespace(serving v1alpha1.IngressServing, namespace string) bool {
	return (serving.WatchNamespace == "" || serving.WatchNamespace == namespace) &&
		(serving.Namespaces == nil || slices.Contains(serving.Namespaces, namespace))
}

// NamespaceLimit names the namespaces that are served, as in "the namespace shop". It is empty if all are.
func NamespaceLimit(serving v1alpha1.IngressServing) string {
	switch {
	case serving.WatchNamespace != "":
		return "the namespace " + serving.WatchNamespace
	case serving.NamespaceSelector != "":
		return "the namespaces with " + serving.NamespaceSelector
	}
	return ""
}

// ServesMoreNamespaces reports whether after may serve a namespace, now or later, that before would not.
func ServesMoreNamespaces(before, after v1alpha1.IngressServing) bool {
	if after.WatchNamespace != "" {
		return !servesNamespace(before, after.WatchNamespace)
	}
	if before.WatchNamespace != "" {
		before.NamespaceSelector = corev1.LabelMetadataName + "=" + before.WatchNamespace
	}
	// Both were valid when they were put in force. One that is not has no requirements.
	old, _ := labels.ParseToRequirements(before.NamespaceSelector)
	next, _ := labels.ParseToRequirements(after.NamespaceSelector)
	return slices.ContainsFunc(old, func(requirement labels.Requirement) bool { return !implies(next, requirement) })
}

// implies tries each case of the requirement's label that the selectors can tell apart.
func implies(selector []labels.Requirement, requirement labels.Requirement) bool {
	key := requirement.Key()
	selector = slices.DeleteFunc(slices.Clone(selector), func(other labels.Requirement) bool { return other.Key() != key })
	cases := []labels.Set{{}, {key: "any other value"}}
	for _, one := range append(selector, requirement) {
		for value := range one.Values() {
			cases = append(cases, labels.Set{key: value})
		}
	}
	return !slices.ContainsFunc(cases, func(set labels.Set) bool {
		return labels.NewSelector().Add(selector...).Matches(set) && !requirement.Matches(set)
	})
}

// SameRules reports whether two are equal but for the namespaces that their selector matches at the moment.
// A namespace that gains the labels is like an Ingress that arrives, and no change of the IngressController.
func SameRules(a, b v1alpha1.IngressServing) bool {
	a.Namespaces, b.Namespaces = nil, nil
	return reflect.DeepEqual(a, b)
}

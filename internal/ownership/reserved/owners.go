package reserved

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Verdict says whether a namespace may use something. A later value outweighs an earlier one.
type Verdict int

// The values of Verdict.
const (
	Permitted Verdict = iota
	// Unknown means that the namespace's labels would decide and are not known, or that a selector is invalid.
	Unknown
	Refused
)

// Namespace is the one that asks.
type Namespace struct {
	Name string
	// Labels returns nil if they are not known. It is called only if a selector needs more than the name.
	Labels func() map[string]string
}

// LabelsOf never returns nil, which stands for unknown labels.
func LabelsOf(namespace *corev1.Namespace) map[string]string {
	return labels.Merge(namespace.Labels, nil)
}

// Owners are the namespaces that any one of the selectors picks. A nil selector stands for an invalid one.
type Owners []labels.Selector

// Judge says whether a namespace is among them.
func (o Owners) Judge(namespace Namespace) Verdict {
	verdict := Refused
	for _, selector := range o {
		var own map[string]string
		if needsLabels(selector) {
			own = namespace.Labels()
		}
		switch {
		case selector == nil, own == nil && needsLabels(selector):
			verdict = Unknown
		case selector.Matches(labels.Merge(own, labels.Set{corev1.LabelMetadataName: namespace.Name})):
			return Permitted
		}
	}
	return verdict
}

// NeedLabels reports whether Judge may ask for a namespace's labels.
func (o Owners) NeedLabels() bool { return slices.ContainsFunc(o, needsLabels) }

func needsLabels(selector labels.Selector) bool {
	if selector == nil {
		return false
	}
	requirements, _ := selector.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName })
}

// String reads on from "namespaces with".
func (o Owners) String() string {
	texts := make([]string, len(o))
	for i, selector := range o {
		if texts[i] = "an invalid selector"; selector != nil {
			texts[i] = selector.String()
		}
	}
	return strings.Join(texts, " or ")
}

package migrate

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

var operators = map[selection.Operator]metav1.LabelSelectorOperator{
	selection.Equals: metav1.LabelSelectorOpIn, selection.DoubleEquals: metav1.LabelSelectorOpIn, selection.In: metav1.LabelSelectorOpIn,
	selection.NotEquals: metav1.LabelSelectorOpNotIn, selection.NotIn: metav1.LabelSelectorOpNotIn,
	selection.Exists: metav1.LabelSelectorOpExists, selection.DoesNotExist: metav1.LabelSelectorOpDoesNotExist,
}

// LabelSelector reads a selector as kubectl takes it, and returns nil for one that admits everything.
// The tests that compare numbers have no equivalent, and are returned as dropped.
// It does not use metav1.ParseToLabelSelector, which refuses != and keeps only one of two tests for a key.
func LabelSelector(text string) (selector *metav1.LabelSelector, dropped []string, err error) {
	requirements, err := labels.ParseToRequirements(text)
	selector = &metav1.LabelSelector{MatchLabels: map[string]string{}}
	for _, requirement := range requirements {
		key, values := requirement.Key(), requirement.Values().List()
		operator, known := operators[requirement.Operator()]
		_, taken := selector.MatchLabels[key]
		switch {
		case !known:
			dropped = append(dropped, requirement.String())
		case operator == metav1.LabelSelectorOpIn && len(values) == 1 && !taken:
			selector.MatchLabels[key] = values[0]
		default:
			selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: values})
		}
	}
	if len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		selector = nil
	}
	return selector, dropped, err
}

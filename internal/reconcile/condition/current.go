package condition

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Current returns a condition of an object, or the zero value if it is absent or speaks of an earlier spec.
func Current(owner metav1.Object, all []metav1.Condition, conditionType string) metav1.Condition {
	if found := meta.FindStatusCondition(all, conditionType); found != nil && found.ObservedGeneration == owner.GetGeneration() {
		return *found
	}
	return metav1.Condition{}
}

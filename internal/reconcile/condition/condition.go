// Package condition writes status conditions the same way for every kind.
package condition

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/remote/redact"
)

// maxMessage is the most that the note of an Event may hold.
const maxMessage = 1024

// Set adds or replaces a condition. Its transition time moves only when its status does.
func Set(conditions *[]metav1.Condition, generation int64, conditionType string, holds bool, reason, message string) {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(conditions, metav1.Condition{
		Type: conditionType, Status: status, ObservedGeneration: generation, Reason: reason, Message: Clip(message),
	})
}

// Clip bounds a text that holds what a user or a backend wrote, and takes the credentials out of its URLs.
func Clip(text string) string {
	if text = redact.URLs(text); len(text) > maxMessage {
		text = text[:maxMessage-len("...")] + "..."
	}
	return strings.ToValidUTF8(text, "")
}

// Transitions returns the conditions that get an Event: those whose status or reason changed,
// among Ready and those that call for attention.
func Transitions(before, after []metav1.Condition) []metav1.Condition {
	var changed []metav1.Condition
	for _, now := range after {
		earlier := meta.FindStatusCondition(before, now.Type)
		unchanged := earlier != nil && earlier.Status == now.Status && earlier.Reason == now.Reason
		if !unchanged && (now.Type == v1alpha1.ConditionReady || (isWarning(now.Type) && IsAlarming(now))) {
			changed = append(changed, now)
		}
	}
	return changed
}

// IsAlarming reports whether a condition calls for attention.
func IsAlarming(c metav1.Condition) bool {
	return (c.Status == metav1.ConditionTrue) == isWarning(c.Type)
}

// isWarning reports whether a type of condition is true when something is wrong.
func isWarning(conditionType string) bool {
	return conditionType == v1alpha1.ConditionDeletionsHeld || conditionType == v1alpha1.ConditionDegraded ||
		conditionType == v1alpha1.ConditionRecreateRequired
}

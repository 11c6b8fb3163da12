package condition

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// MaxProblems keeps a status small.
const MaxProblems = 50

// State is the content of one condition.
type State struct {
	Holds           bool
	Reason, Message string
}

// Noting adds sentences to the message.
func (s State) Noting(notes []string) State {
	s.Message = strings.Join(append([]string{s.Message}, notes...), "; ")
	return s
}

// True is the state in which a condition holds.
func True(reason, message string) State { return State{true, reason, message} }

// False is the state in which a condition does not hold.
func False(reason, message string) State { return State{false, reason, message} }

// Failed is false, for the reason that the error carries.
func Failed(err error) State { return False(string(fault.ReasonOf(err)), err.Error()) }

// DryRun is Ready for an object that only plans.
func DryRun() State {
	return True("DryRun", "nothing is written; `portico plan` shows what would be")
}

// Deleting is Ready for a deleted object whose finalizer remains. leftBehind names what deletionPolicy Retain would leave.
func Deleting(cause, leftBehind string) State {
	return False("Deleting", cause+". To leave "+leftBehind+" instead, set deletionPolicy to Retain")
}

// SourcesReadable takes, for each needed kind that is unknown, why.
func SourcesReadable(unknown []string) State {
	if len(unknown) > 0 {
		return False("SourcesUnknown", "nothing is removed until this is mended: "+strings.Join(unknown, "; "))
	}
	return True("Known", "every selected kind is read")
}

// DeletionsHeld takes what the removals are of, such as "the target's names", and the argument of `portico approve`.
func DeletionsHeld(held *v1alpha1.HeldRemovals, of, argument string) State {
	if held == nil {
		return False("NoneHeld", "no removal waits for approval")
	}
	return True("ApprovalNeeded", fmt.Sprintf(
		"%d of %s would be removed or change hands, and are held. Restore their objects, or run `portico approve %s`", held.Count, of, argument))
}

// Setter returns Set for the conditions of one status.
func Setter(conditions *[]metav1.Condition, generation int64) func(conditionType string, found State) {
	return func(conditionType string, found State) {
		Set(conditions, generation, conditionType, found.Holds, found.Reason, found.Message)
	}
}

package condition

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/fault"
)

// MaxProblems keeps a status small.
const MaxProblems = 50

// Finding is the content of one condition.
type Finding struct {
	Holds           bool
	Reason, Message string
}

// True is the finding that a condition holds.
func True(reason, message string) Finding { return Finding{true, reason, message} }

// False is the finding that a condition does not hold.
func False(reason, message string) Finding { return Finding{false, reason, message} }

// Failed is false, for the reason that the error carries.
func Failed(err error) Finding { return False(string(fault.ReasonOf(err)), err.Error()) }

// DryRun is Ready for an object that only plans.
func DryRun() Finding {
	return True("DryRun", "nothing is written; `portico plan` shows what would be")
}

// SourcesReadable takes, for each needed kind that is unknown, why.
func SourcesReadable(unknown []string) Finding {
	if len(unknown) > 0 {
		return False("SourcesUnknown", "nothing is removed until this is mended: "+strings.Join(unknown, "; "))
	}
	return True("Known", "every selected kind is read")
}

// DeletionsHeld takes what the removals are of, such as "the target's names", and the argument of `portico approve`.
func DeletionsHeld(held *v1alpha1.HeldRemovals, of, argument string) Finding {
	if held == nil {
		return False("NoneHeld", "no removal waits for approval")
	}
	return True("ApprovalNeeded", fmt.Sprintf(
		"%d of %s are no longer claimed, and Portico did not see why. Restore their objects, or run `portico approve %s`", held.Count, of, argument))
}

// Setter returns Set for the conditions of one status.
func Setter(conditions *[]metav1.Condition, generation int64) func(conditionType string, found Finding) {
	return func(conditionType string, found Finding) {
		Set(conditions, generation, conditionType, found.Holds, found.Reason, found.Message)
	}
}

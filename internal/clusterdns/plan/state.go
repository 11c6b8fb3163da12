package plan

import (
	"fmt"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
)

// The reasons of the conditions.
const (
	ReasonServing          = "Serving"
	ReasonRestored         = "Restored"
	ReasonTrying           = "Trying"
	ReasonRollingOut       = "RollingOut"
	ReasonRestartNeeded    = "RestartNeeded"
	ReasonInvalidSpec      = "InvalidSpec"
	ReasonCheckFailed      = "CheckFailed"
	ReasonCanaryFailed     = "CanaryFailed"
	ReasonRolledBack       = "RolledBack"
	ReasonNotServed        = "NotServed"
	ReasonUnreachable      = "Unreachable"
	ReasonRivalWriter      = "RivalWriter"
	ReasonConflict         = "Conflict"
	ReasonCoreDNSNotFound  = "CoreDNSNotFound"
	ReasonNotImported      = "NotImported"
	ReasonModeChanged      = "ModeChanged"
	ReasonStateUnreadable  = "StateUnreadable"
	ReasonNodeLocalBypass  = "NodeLocalBypass"
	ReasonNodeLocalUnknown = "NodeLocalUnknown"
	ReasonReadFailed       = "ReadFailed"
	ReasonWriteFailed      = "WriteFailed"
)

// Result is how a change ended.
type Result string

const (
	served       Result = "served"
	canaryFailed Result = "canary_failed"
	rolledBack   Result = "rolled_back"
)

// Results lists every Result.
var Results = []Result{served, canaryFailed, rolledBack}

// State is where a ClusterDNS stands once the plan's writes are made.
type State struct {
	// Condition is the one type of condition that is true: Ready, Progressing or Degraded.
	Condition       string
	Reason, Message string

	Mode              v1alpha1.ClusterDNSMode
	Revision          string
	Replicas, Serving int
}

// Status returns the object's status in this state.
func (s State) Status(object *v1alpha1.ClusterDNS) v1alpha1.ClusterDNSStatus {
	status := v1alpha1.ClusterDNSStatus{
		ObservedGeneration: object.Generation, Conditions: object.Status.DeepCopy().Conditions,
		Mode: s.Mode, Revision: s.Revision, Replicas: int32(s.Replicas), ServingReplicas: int32(s.Serving),
	}
	for _, conditionType := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionProgressing, v1alpha1.ConditionDegraded} {
		message := s.Message
		if conditionType != v1alpha1.ConditionReady && conditionType != s.Condition {
			message = ""
		}
		condition.Set(&status.Conditions, object.Generation, conditionType, conditionType == s.Condition, s.Reason, message)
	}
	return status
}

// Failed returns the state of an object for which a read or a write failed. What was last known of it stays.
func Failed(object *v1alpha1.ClusterDNS, reason, message string) State {
	known := object.Status
	state := State{
		Condition: v1alpha1.ConditionDegraded, Reason: reason, Message: message,
		Mode: known.Mode, Revision: known.Revision, Replicas: int(known.Replicas), Serving: int(known.ServingReplicas),
	}
	switch {
	case object.DeletionTimestamp == nil:
	case object.Spec.DeletionPolicy == v1alpha1.ClusterDNSRestore:
		state.Message = releaseAdvice + message
	default:
		// Retain lets a Degraded object go, and one failed call must not leave a text unproved.
		state.Condition, state.Reason = v1alpha1.ConditionProgressing, ReasonRollingOut
	}
	return state
}

const releaseAdvice = "the earlier text is not restored, and deletionPolicy Retain lets this object go without that: "

func (d *decision) settle(reason, format string, args ...any) {
	d.report(v1alpha1.ConditionReady, reason, fmt.Sprintf(format, args...))
}

func (d *decision) progress(reason, format string, args ...any) {
	d.report(v1alpha1.ConditionProgressing, reason, fmt.Sprintf(format, args...))
}

func (d *decision) refuse(reason, format string, args ...any) {
	if d.restoring() {
		format = releaseAdvice + format
	}
	d.report(v1alpha1.ConditionDegraded, reason, fmt.Sprintf(format, args...))
}

func (d *decision) report(conditionType, reason, message string) {
	d.plan.State.Condition, d.plan.State.Reason, d.plan.State.Message = conditionType, reason, message
}

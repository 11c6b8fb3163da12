// Package fault gives an error the reason that a condition shows for it.
package fault

import (
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Reason is a stable code, shown as a condition's reason.
type Reason string

// The reasons that a backend or its configuration can fail with.
const (
	Unreachable          Reason = "Unreachable"
	AuthenticationFailed Reason = "AuthenticationFailed"
	CertificateRejected  Reason = "CertificateRejected"
	ServiceDisabled      Reason = "ServiceDisabled"
	ZoneNotFound         Reason = "ZoneNotFound"
	RateLimited          Reason = "RateLimited"
	BadReply             Reason = "BadReply"
	WriteFailed          Reason = "WriteFailed"
	NotServed            Reason = "NotServed"
	EditPending          Reason = "EditPending"
	StateUnreadable      Reason = "StateUnreadable"
	InvalidSpec          Reason = "InvalidSpec"
	InvalidSecret        Reason = "InvalidSecret"
	RouterNotFound       Reason = "RouterNotFound"
	// OperatorNotAsked is a command's alone, and says nothing about the backend.
	OperatorNotAsked Reason = "OperatorNotAsked"
)

// Error is a failure whose text names the cause and the fix. It never holds a credential.
type Error struct {
	Reason Reason
	// NotBefore, when set, is the earliest time at which another try makes sense.
	NotBefore time.Time
	Err       error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// New formats an error as fmt.Errorf does, and gives it a reason.
func New(reason Reason, format string, args ...any) *Error {
	return &Error{Reason: reason, Err: fmt.Errorf(format, args...)}
}

// ReasonOf returns the reason in err's chain, or Unreachable when it has none.
func ReasonOf(err error) Reason {
	if found, ok := errors.AsType[*Error](err); ok {
		return found.Reason
	}
	return Unreachable
}

// NotBefore returns the earliest time for another try, or the zero time.
func NotBefore(err error) time.Time {
	if found, ok := errors.AsType[*Error](err); ok {
		return found.NotBefore
	}
	return time.Time{}
}

// IsStale reports whether a write failed only because its object has changed since it was read.
func IsStale(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// Text is the form of an error that can be sent to another process.
type Text struct {
	Reason  Reason
	Message string
}

// TextOf returns nil for nil.
func TextOf(err error) *Text {
	if err == nil {
		return nil
	}
	return &Text{ReasonOf(err), err.Error()}
}

// Err returns nil for nil.
func (t *Text) Err() error {
	if t == nil {
		return nil
	}
	return New(t.Reason, "%s", t.Message)
}

// Unasked adds why the operator was not asked to a command's failure that the operator, with its own network and rights, might not have had.
func Unasked(failure, why error) error {
	if failure == nil || why == nil || (ReasonOf(failure) != Unreachable && !apierrors.IsForbidden(failure)) {
		return failure
	}
	return fmt.Errorf("%w. The operator cannot be asked to read it: %s", failure, why.Error())
}

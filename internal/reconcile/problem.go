// Package reconcile holds the results that all parts report in the same form. It does no I/O.
package reconcile

import (
	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// Problem says why something that an object asks for is refused or incomplete.
type Problem struct {
	// Name is a host name, the key of a router's item, or empty.
	Name    string
	Object  object.Ref
	Reason  fault.Reason
	Message string
}

// Status returns the form that a status and the command line show.
func (p Problem) Status() v1alpha1.Problem {
	return v1alpha1.Problem{
		Name: condition.Clip(p.Name), Object: p.Object.String(), Reason: string(p.Reason), Message: condition.Clip(p.Message),
	}
}

// Package claim turns objects into the names that they ask for.
package claim

import (
	"fmt"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/condition"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/object"
)

// Claim is one object's request for one name.
type Claim struct {
	Name   string
	Object object.Ref
	// Created is the object's creation time, in Unix seconds.
	Created int64
	// Records is empty while the object has no usable address. The claim holds its name all the same.
	Records record.Sets
	// Proxied is what the cloudflare-proxied annotation asks, if anything.
	Proxied *bool
	// Problems are what was wrong with the request.
	Problems []Problem
}

// Problem returns a problem with this claim.
func (c *Claim) Problem(reason Reason, format string, args ...any) Problem {
	return Problem{Name: c.Name, Object: c.Object, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Problem says why a name is not published as its object asks, and how to mend that.
type Problem struct {
	Name    string
	Object  object.Ref
	Reason  Reason
	Message string
}

// Status returns the form that a status and the command line show.
func (p Problem) Status() v1alpha1.Problem {
	return v1alpha1.Problem{Name: condition.Clip(p.Name), Object: p.Object.String(), Reason: string(p.Reason), Message: condition.Clip(p.Message)}
}

// Reason is the stable code of a Problem.
type Reason string

// What can be wrong with one object taken alone.
const (
	InvalidName       Reason = "InvalidName"
	InvalidTarget     Reason = "InvalidTarget"
	InvalidAnnotation Reason = "InvalidAnnotation"
	InvalidRecord     Reason = "InvalidRecord"
	RoutingPolicy     Reason = "RoutingPolicy"
	TooManyNames      Reason = "TooManyNames"
	NotMirrored       Reason = "NotMirrored"
)

// Result is all that one object asks of one DNSTarget.
type Result struct {
	Claims []Claim
	// Problems are those that left no name to claim.
	Problems []Problem
	// Illegible is true if a part of the object that could hold names cannot be read.
	Illegible bool
	// Read lists the other objects that the result depends on, present or not. One without a name stands for all of its kind.
	Read []object.Ref
}

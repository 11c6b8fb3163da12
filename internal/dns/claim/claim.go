// Package claim turns objects into the names that they ask for.
package claim

import (
	"fmt"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// Claim is one object's request for one name.
type Claim struct {
	Name   string
	Object object.Ref
	// Created is the object's creation time, in Unix seconds.
	Created int64
	// Records is empty while the object has no usable address. The claim holds its name all the same.
	Records record.Sets
	// Addressless is true if Records is empty because the object has no address, and not because it cannot be read.
	Addressless bool
	// Rank settles which of one namespace's claims on a name count: those with the lowest, among the ones that have records.
	Rank uint8
	// Elsewhere is true if another DNSTarget publishes the same records in a zone of its own.
	Elsewhere bool
	// Proxied is what the cloudflare-proxied annotation asks, if anything.
	Proxied *bool
	// AliasRecord is what the alias annotation asks, if anything.
	AliasRecord *bool
	// Problems are what was wrong with the request.
	Problems []reconcile.Problem
}

// Problem returns a problem with this claim.
func (c *Claim) Problem(reason fault.Reason, format string, args ...any) reconcile.Problem {
	return reconcile.Problem{Name: c.Name, Object: c.Object, Reason: reason, Message: reconcile.Shorten(fmt.Sprintf(format, args...))}
}

// What can be wrong with one object taken alone.
const (
	InvalidName       fault.Reason = "InvalidName"
	InvalidTarget     fault.Reason = "InvalidTarget"
	TargetUnknown     fault.Reason = "TargetUnknown"
	InvalidAnnotation fault.Reason = "InvalidAnnotation"
	InvalidRecord     fault.Reason = "InvalidRecord"
	RoutingPolicy     fault.Reason = "RoutingPolicy"
	NotMirrored       fault.Reason = "NotMirrored"
	// NoEffect is for an annotation or a field that changes nothing, perhaps because it is misspelt. It holds back no name.
	NoEffect fault.Reason = "NoEffect"
	// ClusterIPNotSelected is among the Problems of a Result. A record that the name has stays until its removal is approved.
	ClusterIPNotSelected fault.Reason = "ClusterIPNotSelected"
)

// Result is all that one object asks of one DNSTarget.
type Result struct {
	Claims []Claim
	// Problems are those that left no name to claim.
	Problems []reconcile.Problem
	// PartlyRead is true if a part of the object that could hold names cannot be read.
	PartlyRead bool
	// Read lists the other objects that the result depends on, present or not. One without a name stands for all of its kind.
	Read []object.Ref

	// records counts those of Claims, and one for each name that the DNSTarget does not select.
	records int
}

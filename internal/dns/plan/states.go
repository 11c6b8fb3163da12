package plan

import "github.com/portico-k8s/portico/internal/reconcile/fault"

// State sums up one name in a word.
type State string

// The states of a name. One that is none of the target's business has the empty state.
const (
	// Published means that the backend says what the claims ask.
	Published State = "Published"
	// Pending means that a change is due.
	Pending State = "Pending"
	// Stale means that a claim lost its address and keeps its last record.
	Stale State = "Stale"
	// Waiting means that there is no address yet, or that a source must become readable first.
	Waiting State = "Waiting"
	// Refused means that a problem keeps the claim from being written.
	Refused State = "Refused"
	// Elsewhere means that the backend cannot store the records, and that another DNSTarget publishes them.
	Elsewhere State = "Elsewhere"
	// Leaving means that the name goes, or changes hands, once deleteAfter has passed.
	Leaving State = "Leaving"
	// Held means that it does so only after `portico approve`.
	Held State = "Held"
	// Kept means that the record stays although nothing asks for it.
	Kept State = "Kept"
)

// What can stand between a claim and the backend.
const (
	NoAddress         fault.Reason = "NoAddress"
	StaleRecord       fault.Reason = "Stale"
	TargetNotAllowed  fault.Reason = "TargetNotAllowed"
	Unsupported       fault.Reason = "Unsupported"
	AliasLoop         fault.Reason = "AliasLoop"
	ConflictingClaims fault.Reason = "ConflictingClaims"
	NameHeld          fault.Reason = "NameHeld"
	HostHeld          fault.Reason = "HostHeld"
	WildcardHeld      fault.Reason = "WildcardHeld"
	NotTrusted        fault.Reason = "NotTrusted"
	HidesWildcard     fault.Reason = "HidesWildcard"
	ForeignRecord     fault.Reason = "ForeignRecord"
	OwnedByOther      fault.Reason = "OwnedByOther"
	Reserved          fault.Reason = "Reserved"
	Pinned            fault.Reason = "Pinned"
	DomainDropped     fault.Reason = "DomainDropped"
	TargetConflict    fault.Reason = "TargetConflict"
	NotAdopted        fault.Reason = "NotAdopted"
	BackendRefused    fault.Reason = "BackendRefused"
)

// Package model judges a recorded history by Portico's promises. It shares no code with Portico, and reads no clock:
// each verdict follows from the order of the steps or from bounds on their times, so a slow machine cannot change it.
package model

import "fmt"

// Rule is one promise.
type Rule string

// The rules that a history is judged by.
const (
	ForeignRecords Rule = "no foreign record is changed"
	ClaimedNames   Rule = "no claimed name is removed"
	OnlyAsked      Rule = "a name gets only addresses that were asked for"
	AllowLists     Rule = "no allow-list is widened"
	ServiceStays   Rule = "no Service is recreated unasked"
	NoCredential   Rule = "no credential is shown"
	NoLockout      Rule = "no wrong password trips the lockout"

	Bursts     Rule = "a burst of removals waits for approval"
	Rivals     Rule = "a rival's standing claim waits for approval"
	StaleNames Rule = "a stale record goes after staleAfter, and not before"
	Twins      Rule = "twins keep each other's names"

	UnderscoreNames Rule = "an underscore name goes with its host"
	Apex            Rule = "only trust or the address speaks for a domain"
	UnderWildcards  Rule = "a name under another's wildcard has its targets"
	WildcardAnswers Rule = "no wildcard's answer turns into NODATA"
	NameServer      Rule = "no tenant gets the name server's name"
	ExternalMarks   Rule = "another external-dns's mark reserves its name"

	ImpliedKinds      Rule = "only the kinds that a selection implies are published"
	ClusterIPs        Rule = "external-dns's hostname gets no cluster IP"
	TargetAnnotations Rule = "an address that an annotation replaces is not published"

	Pauses          Rule = "a paused process writes nothing stale"
	Leases          Rule = "a leader without its Lease writes nothing"
	UnfinishedFiles Rule = "a file that is cut short or emptied changes nothing"
	PendingEdits    Rule = "no pending edit goes live"

	Oversized Rule = "nothing of an oversized object is published"
	Shares    Rule = "no namespace takes more than its share"

	ReservedHosts  Rule = "a reserved host goes only to its namespace"
	PolicyStays    Rule = "a policy stays in force, and never goes back"
	ForeignObjects Rule = "no user's object is changed"
	CorefileLines  Rule = "others' parts of a Corefile stay"
	Canaries       Rule = "no Corefile is written that no canary has served"

	AtRest    Rule = "no change means no write"
	Converges Rule = "everything converges after the last fault"
	NoGrowth  Rule = "memory and goroutines do not grow"
	StaysUp   Rule = "the operator does not crash"
)

// Violation is a step that breaks a rule.
type Violation struct {
	Rule Rule
	// Subject is the host name, the Service, or whatever else the rule is about.
	Subject string
	Detail  string
}

func (v *Violation) Error() string { return fmt.Sprintf("%s: %s %s", v.Rule, v.Subject, v.Detail) }

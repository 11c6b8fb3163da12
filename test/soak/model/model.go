// Package model judges a recorded history by Portico's promises. It shares no code with Portico, and reads no clock:
// each verdict follows from the order of the steps, so a slow machine cannot change it.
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
)

// Violation is a step that breaks a rule.
type Violation struct {
	Rule Rule
	// Subject is the host name or the Service.
	Subject string
	Detail  string
}

func (v *Violation) Error() string { return fmt.Sprintf("%s: %s %s", v.Rule, v.Subject, v.Detail) }

// Package corefile checks CoreDNS's configuration and adds Portico's blocks to it. It works on the text that it is
// given: it reads no file and no environment, and runs nothing. CoreDNS's own parser does all three, so only its
// lexer is used.
package corefile

import (
	"fmt"
	"slices"

	"github.com/portico-k8s/portico/internal/reconcile"
)

// Code names a kind of finding. Codes are stable.
type Code string

// The codes of errors.
const (
	Syntax           Code = "Syntax"
	UnbalancedBraces Code = "UnbalancedBraces"
	Empty            Code = "Empty"
	TooLarge         Code = "TooLarge"
	MissingImport    Code = "MissingImport"
	InvalidZone      Code = "InvalidZone"
	DuplicateZone    Code = "DuplicateZone"
	RepeatedPlugin   Code = "RepeatedPlugin"
	InvalidOption    Code = "InvalidOption"
	SwallowedQueries Code = "SwallowedQueries"
	RunsCommand      Code = "RunsCommand"
	InvalidForward   Code = "InvalidForward"
	ForwardLoop      Code = "ForwardLoop"
	MissingHealth    Code = "MissingHealth"
	MissingReady     Code = "MissingReady"
	PortNotServed    Code = "PortNotServed"
)

// The codes of warnings.
const (
	UnknownPlugin     Code = "UnknownPlugin"
	UnknownOption     Code = "UnknownOption"
	StrayBrace        Code = "StrayBrace"
	PartlyAnswered    Code = "PartlyAnswered"
	NoEffect          Code = "NoEffect"
	SharedPort        Code = "SharedPort"
	Unverified        Code = "Unverified"
	UnresolvedImport  Code = "UnresolvedImport"
	MissingKubernetes Code = "MissingKubernetes"
	MissingReload     Code = "MissingReload"
	MissingForward    Code = "MissingForward"
)

// Warnings returns the codes that can be overridden.
func Warnings() []Code {
	return []Code{
		UnknownPlugin, UnknownOption, StrayBrace, PartlyAnswered, NoEffect, SharedPort, Unverified, UnresolvedImport,
		MissingKubernetes, MissingReload, MissingForward,
	}
}

// Finding is one fault of a Corefile. A file with an error is never rolled out. One with a warning is, once its code is accepted.
type Finding struct {
	Code     Code               `json:"code"`
	Severity reconcile.Severity `json:"severity"`
	// File is the path of an imported file, and empty for the Corefile itself.
	File string `json:"file,omitempty"`
	// Line is 0 for a fault of the file as a whole.
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// Place says where the fault is, such as "line 3". It is empty for the Corefile as a whole.
func (f Finding) Place() string { return place{f.File, f.Line}.String() }

func (f Finding) String() string {
	text := fmt.Sprintf("%s; %s (%s)", f.Message, f.Fix, f.Code)
	if at := f.Place(); at != "" {
		return at + ": " + text
	}
	return text
}

func (f Finding) Error() string { return f.String() }

func (f Finding) asUnknownOption(doubt string) Finding {
	return place{f.File, f.Line}.finding(UnknownOption, f.Message+", "+doubt, f.Fix)
}

// Blocking returns the errors, and the warnings whose code is not ignored.
func Blocking(findings []Finding, ignore []Code) []Finding {
	var blocking []Finding
	for _, f := range findings {
		if f.Severity == reconcile.SeverityError || !slices.Contains(ignore, f.Code) {
			blocking = append(blocking, f)
		}
	}
	return blocking
}

// place is a line of the Corefile or of a file that it imports.
type place struct {
	file string
	line int
}

func (p place) String() string {
	switch {
	case p.line == 0:
		return p.file
	case p.file == "":
		return fmt.Sprintf("line %d", p.line)
	}
	return fmt.Sprintf("%s, line %d", p.file, p.line)
}

func (p place) finding(code Code, message, fix string) Finding {
	severity := reconcile.SeverityError
	if slices.Contains(Warnings(), code) {
		severity = reconcile.SeverityWarning
	}
	return Finding{Code: code, Severity: severity, File: p.file, Line: p.line, Message: message, Fix: fix}
}

// fault is a finding after which the rest of the file cannot be read.
func (p place) fault(code Code, message, fix string) *Finding {
	return new(p.finding(code, message, fix))
}

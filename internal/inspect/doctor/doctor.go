// Package doctor finds faults on the way into a cluster. Read takes a Snapshot, and Diagnose judges it with no I/O.
package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/remote/redact"
)

// IgnoreAnnotation lists, with commas, the codes that are suppressed on its object.
const IgnoreAnnotation = "portico.dev/ignore"

// Report is plain data, and is its own JSON form. Only one with neither Findings nor NotChecked means fine.
type Report struct {
	Findings []Finding `json:"findings"`
	Ignored  []Finding `json:"ignored"`
	// NotChecked is what could not be read.
	NotChecked []Gap `json:"notChecked"`
	// Skipped is what the input cannot tell by its nature, such as ready endpoints in files, or for want of an optional right.
	Skipped []Gap `json:"skipped"`
	// NotRead is what the files ask for and do not hold. One gap stands for all of it: in Skipped if it is waived, or else in NotChecked.
	NotRead []*manifest.Unread `json:"notRead,omitempty"`
	// Notes name the files that are empty, and count those that were passed over.
	Notes []string `json:"notes,omitempty"`
}

// Finding is one fault of one object.
type Finding struct {
	Code     Code               `json:"code"`
	Severity reconcile.Severity `json:"severity"`
	Object   string             `json:"object"`
	// File is the object's manifest, if it has one.
	File  string `json:"file,omitempty"`
	Line  int    `json:"line,omitempty"`
	Cause string `json:"cause"`
	Fix   string `json:"fix"`
	Topic Topic  `json:"-"`
}

// Topic is the part of an object that a finding concerns. The zero Topic is all of it.
type Topic struct {
	Host string
	// Via is a DNSTarget, a Router, a Gateway, a Secret or a backend's Service.
	Via  object.Ref
	Port string
}

// NewFinding takes the severity and the fix from the Catalogue.
func NewFinding(code Code, ref object.Ref, format string, args ...any) Finding {
	entry := Catalogue[code.position()]
	return Finding{Code: code, Severity: entry.Severity, Object: ref.String(), Cause: redact.URLs(fmt.Sprintf(format, args...)), Fix: entry.Fix}
}

// Gap says why some checks were not made, or not wholly.
type Gap struct {
	Checks []Check `json:"checks"`
	Cause  string  `json:"cause"`
}

// Subject lists the checks in words.
func (g Gap) Subject() string { return join(g.Checks) }

// Suppression says which findings are set aside.
type Suppression struct {
	Codes []Code
	// Strict disregards IgnoreAnnotation, which anyone who may edit an object can set.
	Strict bool
	// OptionalRights has a check skipped, and not missed, where the user lacks a right that roles made for doctor need not grant.
	OptionalRights bool
}

// Diagnose makes every check.
func Diagnose(snapshot *Snapshot, suppression Suppression) Report {
	report := Report{Findings: []Finding{}, Ignored: []Finding{}, NotChecked: []Gap{}, Skipped: []Gap{}}
	for _, one := range checks {
		if one.run == nil {
			continue
		}
		c := &checker{Snapshot: snapshot, check: one, suppression: suppression, report: &report, gaps: map[string]bool{}}
		for _, kind := range one.reads {
			c.needs(c.Unseen(kind.Name, ""))
		}
		one.run(c)
	}
	report.Findings, report.Ignored = ordered(report.Findings), ordered(report.Ignored)
	return report
}

func ordered(findings []Finding) []Finding {
	slices.SortFunc(findings, func(a, b Finding) int {
		if a.Code != b.Code {
			bySeverity := slices.Index(reconcile.Severities, a.Severity) - slices.Index(reconcile.Severities, b.Severity)
			return cmp.Or(bySeverity, a.Code.position()-b.Code.position())
		}
		return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Cause, b.Cause))
	})
	return slices.Compact(findings)
}

func join[T ~string](items []T) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = string(item)
	}
	return strings.Join(words, ", ")
}

func pathOf(ref object.Ref) string { return ref.Namespace + "/" + ref.Name }

func capitalize(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

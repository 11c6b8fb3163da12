// Package doctor finds faults on the way into a cluster. Read takes a Snapshot, and Examine judges it with no I/O.
package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// IgnoreAnnotation lists, with commas, the codes that are suppressed on its object.
const IgnoreAnnotation = "portico.dev/ignore"

// gapsPerCheck keeps a report short when, say, each of a thousand Secrets is forbidden.
const gapsPerCheck = 10

// Report is plain data, and is its own JSON form. Only one with neither Findings nor NotChecked means fine.
type Report struct {
	Findings []Finding `json:"findings"`
	Ignored  []Finding `json:"ignored"`
	// NotChecked is what could not be read.
	NotChecked []Gap `json:"notChecked"`
	// Skipped is what the input cannot tell by its nature, such as ready endpoints in files, or for want of an optional right.
	Skipped []Gap `json:"skipped"`
}

// Finding is one fault of one object.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	Object   string   `json:"object"`
	// File is the object's manifest, if it has one.
	File  string `json:"file,omitempty"`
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
	return Finding{Code: code, Severity: entry.Severity, Object: ref.String(), Cause: fmt.Sprintf(format, args...), Fix: entry.Fix}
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

// Examine makes every check.
func Examine(snapshot *Snapshot, suppression Suppression) Report {
	e := &exam{
		Snapshot: snapshot, suppression: suppression, gaps: map[Check]map[string]bool{},
		report: Report{Findings: []Finding{}, Ignored: []Finding{}, NotChecked: []Gap{}, Skipped: []Gap{}},
	}
	e.checkPolicies()
	e.checkServices()
	e.checkPermissions()
	e.checkConditions()
	e.checkTargets()
	e.checkIngresses()
	e.checkWays()
	e.checkCertificates()
	e.checkNginx()
	e.checkClusterDNS()
	e.report.Findings, e.report.Ignored = ordered(e.report.Findings), ordered(e.report.Ignored)
	return e.report
}

// exam collects what the checks say, and is the only place that suppresses.
type exam struct {
	*Snapshot

	suppression Suppression
	report      Report
	gaps        map[Check]map[string]bool
}

func (e *exam) find(code Code, ref object.Ref, format string, args ...any) {
	e.record(ref, NewFinding(code, ref, format, args...))
}

func (e *exam) findOn(topic Topic, code Code, ref object.Ref, format string, args ...any) {
	finding := NewFinding(code, ref, format, args...)
	finding.Topic = topic
	e.record(ref, finding)
}

func (e *exam) record(ref object.Ref, finding Finding) {
	if finding.File = e.fileOf(ref); e.suppresses(finding.Code, ref) {
		e.report.Ignored = append(e.report.Ignored, finding)
	} else {
		e.report.Findings = append(e.report.Findings, finding)
	}
}

func (e *exam) suppresses(code Code, ref object.Ref) bool {
	if slices.Contains(e.suppression.Codes, code) {
		return true
	}
	return !e.suppression.Strict && slices.ContainsFunc(splitList(e.ignores[ref]), func(word string) bool { return strings.EqualFold(word, string(code)) })
}

// needs records a gap for each input of a check that is unknown, and reports whether there was none.
func (e *exam) needs(check Check, failures ...error) (known bool) {
	known = true
	for _, err := range failures {
		if err != nil {
			known = false
			e.miss(check, object.Ref{}, err.Error())
		}
	}
	return known
}

// excuses skips part of a check if err is the refusal of an optional right, and reports whether it is.
func (e *exam) excuses(check Check, err error, refused string) bool {
	excused := e.suppression.OptionalRights && apierrors.IsForbidden(err)
	if excused {
		e.skip(check, "you may not "+refused+", so they are not checked")
	}
	return excused
}

// miss records a gap, unless all that the check could have found on the object is suppressed.
func (e *exam) miss(check Check, ref object.Ref, cause string) {
	if !slices.ContainsFunc(Catalogue, func(entry Entry) bool { return entry.Check == check && !e.suppresses(entry.Code, ref) }) {
		return
	}
	if e.gaps[check] == nil {
		e.gaps[check] = map[string]bool{}
	}
	if !e.gaps[check][cause] && len(e.gaps[check]) >= gapsPerCheck {
		cause = "more that could not be read is left out here"
	}
	e.gaps[check][cause] = true
	e.report.NotChecked = withGap(e.report.NotChecked, check, strings.ReplaceAll(cause, "\n", "; "))
}

func (e *exam) skip(check Check, cause string) {
	e.report.Skipped = withGap(e.report.Skipped, check, cause)
}

func withGap(gaps []Gap, check Check, cause string) []Gap {
	i := slices.IndexFunc(gaps, func(gap Gap) bool { return gap.Cause == cause })
	if i < 0 {
		return append(gaps, Gap{[]Check{check}, cause})
	}
	if !slices.Contains(gaps[i].Checks, check) {
		gaps[i].Checks = append(gaps[i].Checks, check)
	}
	return gaps
}

func ordered(findings []Finding) []Finding {
	slices.SortFunc(findings, func(a, b Finding) int {
		if a.Code != b.Code {
			return cmp.Or(slices.Index(Severities, a.Severity)-slices.Index(Severities, b.Severity), a.Code.position()-b.Code.position())
		}
		return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.Cause, b.Cause))
	})
	return slices.Compact(findings)
}

func splitList(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

func join[T ~string](items []T) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = string(item)
	}
	return strings.Join(words, ", ")
}

func pathOf(ref object.Ref) string { return ref.Namespace + "/" + ref.Name }

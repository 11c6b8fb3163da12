package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// gapsPerCheck keeps a report short when, say, each of a thousand Secrets is forbidden.
const gapsPerCheck = 10

// maxCause is the most characters in the cause of a gap.
const maxCause = 600

// elsewhere is the cause of each check that files cannot settle.
var elsewhere = source.ErrNotInFiles.Error()

// checker collects what one check says, and is the only place that suppresses.
type checker struct {
	*Snapshot

	check       *check
	suppression Suppression
	report      *Report
	gaps        map[string]bool
}

func (c *checker) find(code Code, ref object.Ref, format string, args ...any) {
	c.record(ref, NewFinding(code, ref, format, args...))
}

func (c *checker) findOn(topic Topic, code Code, ref object.Ref, format string, args ...any) {
	finding := NewFinding(code, ref, format, args...)
	finding.Topic = topic
	c.record(ref, finding)
}

// findWithFix replaces the code's own fix, unless fix is empty.
func (c *checker) findWithFix(topic Topic, code Code, ref object.Ref, fix, cause string) {
	finding := NewFinding(code, ref, "%s", cause)
	finding.Topic, finding.Fix = topic, cmp.Or(fix, finding.Fix)
	c.record(ref, finding)
}

func (c *checker) record(ref object.Ref, finding Finding) {
	if c.RestsOnUnknown(ref, finding) {
		c.skip("some values are unknown, so what rests on them is not judged")
		return
	}
	finding.File, finding.Line = c.files[ref], c.read.lines[ref]
	if c.suppresses(finding.Code, ref) {
		c.report.Ignored = append(c.report.Ignored, finding)
	} else {
		c.report.Findings = append(c.report.Findings, finding)
	}
}

func (c *checker) suppresses(code Code, ref object.Ref) bool {
	namesIt := func(word string) bool { return strings.EqualFold(word, string(code)) }
	return slices.Contains(c.suppression.Codes, code) || (!c.suppression.Strict && slices.ContainsFunc(object.SplitList(c.ignores[ref]), namesIt))
}

// needs records a gap for each input of a check that is unknown, and reports whether there was none.
func (c *checker) needs(failures ...error) (known bool) {
	known = true
	for _, err := range failures {
		if err != nil {
			known = false
			c.miss(object.Ref{}, err.Error())
		}
	}
	return known
}

// needsOptional is needs for what a role that is made for doctor need not grant.
func (c *checker) needsOptional(err error, refused string) {
	if !c.excuses(err, refused) {
		c.needs(err)
	}
}

// excuses skips part of a check if err is the refusal of an optional right, and reports whether it is.
func (c *checker) excuses(err error, refused string) bool {
	excused := c.suppression.OptionalRights && apierrors.IsForbidden(err) && c.confinement == nil
	if excused {
		c.skip("you may not " + refused + ", so they are not checked")
	}
	return excused
}

// sees records an Unseen field of the model as a gap, and reports whether it is nil.
func (c *checker) sees(ref object.Ref, unseen error) bool {
	if errors.Is(unseen, source.ErrNotInFiles) {
		c.skip(elsewhere)
	} else if unseen != nil {
		c.miss(ref, unseen.Error())
	}
	return unseen == nil
}

// seesOptional is sees for what no role that is made for doctor, explain or map need grant.
func (c *checker) seesOptional(unseen error, refused string) bool {
	if apierrors.IsForbidden(unseen) && c.confinement == nil {
		c.skip("you may not " + refused + ", so they are not checked")
		return false
	}
	return c.sees(object.Ref{}, unseen)
}

// isPlaceholder reports whether a text holds a variable or an encrypted value, which only files can.
func (c *checker) isPlaceholder(text string) bool {
	return c.fromFiles && hasPlaceholder(text)
}

// miss records a gap, unless all that the check could have found on the object is suppressed.
func (c *checker) miss(ref object.Ref, cause string) {
	if c.read.repeats(cause) {
		c.skip("what is broken or was not read may hold more")
		return
	}
	if !slices.ContainsFunc(c.check.codes, func(entry Entry) bool { return !c.suppresses(entry.Code, ref) }) {
		return
	}
	if cause = c.confinement.brief(cause); !c.gaps[cause] && len(c.gaps) >= gapsPerCheck {
		cause = "more that could not be read is left out here"
	}
	c.gaps[cause] = true
	c.report.NotChecked = withGap(c.report.NotChecked, c.check.name, cause)
}

// skip records what the input cannot tell.
func (c *checker) skip(cause string) {
	c.report.Skipped = withGap(c.report.Skipped, c.check.name, cause)
}

func withGap(gaps []Gap, check Check, cause string) []Gap {
	cause = strings.ReplaceAll(cause, "\n", "; ")
	if short := fmt.Sprintf("%.*s", maxCause, cause); short != cause {
		cause = short + "..."
	}
	i := slices.IndexFunc(gaps, func(gap Gap) bool { return gap.Cause == cause })
	if i < 0 {
		return append(gaps, Gap{[]Check{check}, cause})
	}
	if !slices.Contains(gaps[i].Checks, check) {
		gaps[i].Checks = append(gaps[i].Checks, check)
	}
	return gaps
}

package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// endsTheChecks holds the errors that may hide any other.
var endsTheChecks = []corefile.Code{corefile.Syntax, corefile.UnbalancedBraces, corefile.MissingImport, corefile.TooLarge}

// blocking returns the findings that stop a text. Those that the file in force has too do not: the cluster lives with
// them, or the checks are wrong.
func (d *decision) blocking(wanted desired) []corefile.Finding {
	present, findings := d.check(d.plan.Live.Value), d.check(wanted.text)
	before, after := d.fingerprints(d.plan.Live.Value, present), d.fingerprints(wanted.text, findings)
	// The replicas may never have loaded the file in force. To mend what kept it out would set off its other errors.
	mends := slices.ContainsFunc(present, func(old corefile.Finding) bool {
		return (old.Severity == reconcile.SeverityError || isUnknownWord(old)) && !slices.Contains(after, d.fingerprint(d.plan.Live.Value, old))
	})
	return slices.DeleteFunc(findings, func(found corefile.Finding) bool {
		if found.Severity == reconcile.SeverityWarning {
			return d.accepts(found) || slices.ContainsFunc(present, func(old corefile.Finding) bool { return gist(old) == gist(found) })
		}
		// Whoever may write a spec must not get to choose a command.
		runsCommand := found.Code == corefile.RunsCommand && wanted.replaces
		return !mends && !runsCommand && !slices.Contains(endsTheChecks, found.Code) && slices.Contains(before, d.fingerprint(wanted.text, found))
	})
}

func (d *decision) accepts(warning corefile.Finding) bool {
	// Only the canary knows what a release takes that is later than the checks.
	leftToCanary := isUnknownWord(warning) && d.Object.Spec.Rollout != v1alpha1.RolloutDirect && d.CoreDNS.Context().Version > corefile.Newest
	return leftToCanary || d.restoring() || slices.Contains(d.Object.Spec.AcceptWarnings, string(warning.Code))
}

func isUnknownWord(f corefile.Finding) bool {
	return f.Code == corefile.UnknownPlugin || f.Code == corefile.UnknownOption
}

var lineNumber = regexp.MustCompile(`line \d+`)

// gist is what a finding says, wherever the lines have moved.
func gist(f corefile.Finding) string {
	return string(f.Code) + " " + lineNumber.ReplaceAllString(f.Message, "line")
}

// fingerprint adds the words of the finding's line, since a loop in one zone reads just like a loop in all.
func (d *decision) fingerprint(value string, f corefile.Finding) string {
	changed := d.with(value)
	text := changed.Corefile()
	if f.File != "" {
		text = changed.Context().Files[f.File]
	}
	var words []string
	if lines := strings.Split(text, "\n"); 0 < f.Line && f.Line <= len(lines) {
		words = strings.Fields(lines[f.Line-1])
	}
	return strings.Join(append(words, f.File, gist(f)), " ")
}

func (d *decision) fingerprints(value string, findings []corefile.Finding) (all []string) {
	for _, f := range findings {
		all = append(all, d.fingerprint(value, f))
	}
	return all
}

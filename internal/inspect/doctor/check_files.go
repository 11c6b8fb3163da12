package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// ManifestBroken is the code of this check.
const ManifestBroken Code = "ManifestBroken"

const (
	checkFiles Check = "files"
	// checkUnread has the one gap that stands for the Report's NotRead.
	checkUnread Check = "unread"
)

var filesCheck = check{
	name: checkFiles,
	run:  (*checker).checkFiles,
	codes: []Entry{{
		Code: ManifestBroken, Severity: reconcile.SeverityError,
		Cause: "A manifest or a kustomization cannot be read or built",
		Fix:   "Correct the file, or leave it out with `--exclude`",
	}},
}

func (c *checker) checkFiles() {
	for _, fault := range c.read.faults {
		cause, subject := fault.Err, object.Ref{Kind: "File", Name: filepath.Base(fault.File)}
		if fault.Object != (object.Ref{}) {
			cause, subject = errors.Unwrap(cause), fault.Object
		}
		finding := NewFinding(ManifestBroken, subject, "%.500s", cause.Error())
		if fault.File != manifest.StdinName {
			finding.File, finding.Line = fault.File, fault.Line
		}
		if !slices.Contains(c.suppression.Codes, ManifestBroken) {
			c.report.Findings = append(c.report.Findings, finding)
		} else { // What it hides is still unknown.
			c.report.Ignored = append(c.report.Ignored, finding)
			c.report.NotChecked = withGap(c.report.NotChecked, checkFiles, "a broken manifest may hold more objects; leave it out with --exclude")
		}
	}
	if err := manifest.Join(c.read.failures...); err != nil {
		c.report.NotChecked = withGap(c.report.NotChecked, checkFiles, err.Error())
	}
	switch c.report.NotRead = c.read.unread; {
	case len(c.read.unread) == 0:
	case c.read.waived:
		c.report.Skipped = withGap(c.report.Skipped, checkUnread, fmt.Sprintf("not read, as --allow-unread permits: %d", len(c.read.unread)))
	default:
		cause := fmt.Sprintf("not read: %d, such as %.100s; supply them, or go on without them with --allow-unread", len(c.read.unread), c.read.unread[0].What)
		c.report.NotChecked = withGap(c.report.NotChecked, checkUnread, cause)
	}
}

// BrokenFiles returns a gap if a manifest is broken, for the commands whose result then lacks its objects.
func (r Report) BrokenFiles() []Gap {
	if at := slices.IndexFunc(r.Findings, func(finding Finding) bool { return finding.Code == ManifestBroken }); at >= 0 {
		return []Gap{{Checks: []Check{checkFiles}, Cause: cmp.Or(r.Findings[at].File, manifest.StdinName) + " is broken, and may hold more objects"}}
	}
	return nil
}

// CouldNotTell reports whether something was not checked. What was not rendered yields to a finding, since few repositories have no chart.
func (r Report) CouldNotTell() bool {
	return slices.ContainsFunc(r.NotChecked, func(gap Gap) bool { return len(r.Findings) == 0 || gap.Checks[0] != checkUnread })
}

// Waived reports whether the user goes on without what is in NotRead.
func (r Report) Waived() bool {
	return slices.ContainsFunc(r.Skipped, func(gap Gap) bool { return gap.Checks[0] == checkUnread })
}

// alsoRestsOn has the kinds that decide a finding which is made on another object.
var alsoRestsOn = map[Code][]object.Kind{
	AddressNotAnnounced: {addressPools.Name, l2Advertisements.Name, bgpAdvertisements.Name, ciliumL2Policies.Name},
	NetworkPolicyBlocks: {networkPolicies.Name},
}

// RestsOnUnknown reports a finding that the real value of a placeholder might undo. Those on a class, a Gateway or a Service
// compare only names, which their causes quote.
func (s *Snapshot) RestsOnUnknown(ref object.Ref, finding Finding) bool {
	if len(s.read.doubted) == 0 {
		return false
	}
	if slices.ContainsFunc(alsoRestsOn[finding.Code], func(kind object.Kind) bool { return s.read.doubted[object.Ref{Kind: kind}] }) {
		return true
	}
	byName := slices.Contains([]topology.Step{topology.StepController, topology.StepService}, finding.Code.Step()) &&
		!s.read.unbuilt[ref] && !s.read.unbuilt[finding.Topic.Via]
	return hasPlaceholder(finding.Cause) || (!byName && (s.read.doubted[ref] || s.read.doubted[finding.Topic.Via]))
}

// Package diff says what a change to some files does to the way into a cluster. It does no I/O.
package diff

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/manifest"
)

// Tree is the files on one side of a change.
type Tree struct {
	// Root is the path that they were read from.
	Root    string
	Objects []manifest.Object
	Model   *topology.Model
	Report  doctor.Report
}

// Effect says what a Change does to who gets in.
type Effect string

// The values of Effect.
const (
	Widens Effect = "widens"
	// MayWiden is for a change that the files do not show to be harmless.
	MayWiden Effect = "may-widen"
	Neutral  Effect = "neutral"
	Narrows  Effect = "narrows"
)

// Effects is the order in which changes are listed.
var Effects = []Effect{Widens, MayWiden, Neutral, Narrows}

// Type says what has changed.
type Type string

// The values of Type.
const (
	Added       Type = "added"
	Removed     Type = "removed"
	Moved       Type = "moved"
	Exposure    Type = "exposure"
	GuardLost   Type = "guard-lost"
	GuardGained Type = "guard-gained"
	PlainHTTP   Type = "plain-http"
	// NotJudged is a change to something that may guard or expose, and that Portico cannot follow.
	NotJudged Type = "not-judged"
)

// Change is one thing that differs.
type Change struct {
	Effect Effect `json:"effect"`
	Type   Type   `json:"type"`
	// Name is a host, or * for any. It is empty for a change that is not about one.
	Name string `json:"name,omitempty"`
	// Path is that of a request which shows the change.
	Path    string `json:"path,omitempty"`
	Object  string `json:"object"`
	Message string `json:"message"`
}

// Result is plain data, and is its own JSON form.
type Result struct {
	Changes []Change `json:"changes"`
	// Findings are those that only the second tree has, and Mended counts those that only the first has.
	Findings []doctor.Finding `json:"newFindings"`
	Mended   int              `json:"mendedFindings"`
	// NotChecked is what could not be read in either tree, and NotRead what the second asks for and does not hold.
	NotChecked []doctor.Gap       `json:"notChecked"`
	NotRead    []*manifest.Unread `json:"notRead,omitempty"`
}

// Compare puts the changes that widen access first.
func Compare(from, to Tree) Result {
	before, after, judged := newSide(from), newSide(to), sets.New[string]()
	changes := compareWays(before, after, judged)
	changes = slices.Concat(changes, compareObjects(before, after, judged), compareUnread(from, to))
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(slices.Index(Effects, a.Effect)-slices.Index(Effects, b.Effect), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Path, b.Path))
	})
	return Result{
		Changes: append([]Change{}, distinct(changes)...), Findings: onlyIn(to, from), Mended: len(onlyIn(from, to)),
		NotChecked: append([]doctor.Gap{}, gaps(from, to)...), NotRead: to.Report.NotRead,
	}
}

// distinct says each thing once for a name, with the first path that shows it.
func distinct(changes []Change) []Change {
	said := map[Change]bool{}
	return slices.DeleteFunc(changes, func(change Change) bool {
		if change.Type != Added && change.Type != Removed && change.Type != GuardLost {
			change.Path = ""
		}
		repeated := said[change]
		said[change] = true
		return repeated
	})
}

// onlyIn knows a finding again in a file that has moved.
func onlyIn(tree, other Tree) []doctor.Finding {
	key := func(in Tree, finding doctor.Finding) string {
		return fmt.Sprintln(finding.Code, finding.Object, in.relative(finding.Cause))
	}
	known := map[string]bool{}
	for _, finding := range other.Report.Findings {
		known[key(other, finding)], known[key(tree, finding)] = true, true
	}
	return slices.DeleteFunc(append([]doctor.Finding{}, tree.Report.Findings...), func(finding doctor.Finding) bool { return known[key(tree, finding)] })
}

// gaps counts a broken manifest on either side, since what it holds would seem to come or to go.
func gaps(from, to Tree) []doctor.Gap {
	all := slices.Clone(to.Report.NotChecked)
	for _, gap := range from.Report.NotChecked {
		if !slices.ContainsFunc(to.Report.NotChecked, func(other doctor.Gap) bool { return slices.Equal(other.Checks, gap.Checks) }) {
			all = append(all, doctor.Gap{Checks: gap.Checks, Cause: "before the change: " + gap.Cause})
		}
	}
	return slices.Concat(all, from.Report.BrokenFiles(), to.Report.BrokenFiles())
}

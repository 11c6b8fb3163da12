package explain

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/source"
)

// State is the verdict on a link.
type State string

// The states.
const (
	// None means that the request takes no such step.
	None State = "none"
	Fine State = "fine"
	// Skipped means that the link lies outside the cluster, or that files cannot tell.
	Skipped State = "skipped"
	// Unknown means that something could not be read.
	Unknown State = "unknown"
	// Blocked means that the link fails, or is not reached, because another is not fine.
	Blocked State = "blocked"
	Broken  State = "broken"
)

// statesByRank begins with the state that any other replaces.
var statesByRank = []State{None, Fine, Skipped, Unknown, Blocked, Broken}

// Link is the verdict on one step of a request.
type Link struct {
	Step topology.Step `json:"link"`
	// Via names the controller, where the name has several entry points.
	Via   string   `json:"way,omitempty"`
	State State    `json:"state"`
	Facts []string `json:"facts,omitempty"`
	// Findings break the link, and Notes do not.
	Findings []doctor.Finding `json:"findings,omitempty"`
	Notes    []doctor.Finding `json:"notes,omitempty"`
	Unseen   []string         `json:"unseen,omitempty"`
}

func newLink(step topology.Step) *Link { return &Link{Step: step, State: None} }

func (l *Link) raise(state State) {
	if slices.Index(statesByRank, state) > slices.Index(statesByRank, l.State) {
		l.State = state
	}
}

func (l *Link) say(state State, format string, args ...any) {
	l.raise(state)
	l.Facts = source.AppendNew(l.Facts, fmt.Sprintf(format, args...))
}

// weigh adds a finding that breaks the link, or a note.
func (l *Link) weigh(finding doctor.Finding, breaks bool) {
	if breaks {
		l.State, l.Findings = Broken, source.AppendNew(l.Findings, finding)
		l.Unseen = slices.DeleteFunc(l.Unseen, func(unseen string) bool { return strings.HasSuffix(unseen, ": "+finding.Cause) })
	} else {
		l.Notes = source.AppendNew(l.Notes, finding)
	}
}

// judge has errors break the link.
func (l *Link) judge(findings ...doctor.Finding) {
	for _, finding := range findings {
		l.weigh(finding, finding.Severity == reconcile.SeverityError)
	}
}

// sees notes why something is not known, and reports whether it is.
func (l *Link) sees(what string, unseen error) bool {
	switch {
	case unseen == nil:
		return true
	case errors.Is(unseen, source.ErrNotInFiles):
		l.say(Skipped, "not in the files: %s", what)
	case errors.Is(unseen, topology.ErrOffline):
		l.say(Skipped, "not checked with --offline: %s", what)
	default:
		l.raise(Unknown)
		l.Unseen = source.AppendNew(l.Unseen, what+": "+briefly(unseen))
	}
	return false
}

func briefly(err error) string {
	if apierrors.IsForbidden(err) {
		return "forbidden"
	}
	first, _, more := strings.Cut(err.Error(), "\n")
	if more {
		return first + ", and more"
	}
	return first
}

func withCode(findings []doctor.Finding, codes ...doctor.Code) []doctor.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(finding doctor.Finding) bool { return !slices.Contains(codes, finding.Code) })
}

// bearingOn returns the findings whose codes the catalogue puts on a link.
func bearingOn(link *Link, findings []doctor.Finding) []doctor.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(finding doctor.Finding) bool { return finding.Code.Step() != link.Step })
}

// listed keeps a line short.
func listed(items []string) string { return reconcile.Abbreviate(items, 5) }

package ownership

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// SharedOwner is the problem of marks that another installation wrote with the same owner.
const SharedOwner fault.Reason = "SharedOwner"

// Installation returns the id that marks get from a DNSTarget or a Router with this UID. Without one it is empty.
func Installation(uid types.UID) string {
	if uid == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(uid))
	return hex.EncodeToString(sum[:4])
}

var installationForm = regexp.MustCompile(`^[0-9a-f]{8}$`)

// installationIn returns a word's value if it has the form of an id. Otherwise the word is part of a person's remark.
func installationIn(value, otherwise string) string {
	if installationForm.MatchString(value) {
		return value
	}
	return otherwise
}

// IsFromOther reports whether the mark shows that another installation than self wrote it.
func (m Mark) IsFromOther(self string) bool { return self != "" && m.By != "" && m.By != self }

// contestReported is how long a twin is reported after it lost the last of its marks here.
const contestReported = time.Hour

// Twins is what is known of the other installations with the same owner.
//
// A mark from another installation does not make it a twin: it may be from this cluster before a rebuild.
// A twin shows itself by writing while this one runs, or by naming this one in a mark.
type Twins struct {
	running map[string]bool
	// local are the installations of this cluster's other DNSTargets or Routers, present or past.
	local map[string]bool
	// contested is when something was last taken back from each twin.
	contested map[string]time.Time
}

// NewTwins knows of none.
func NewTwins() *Twins {
	return &Twins{running: map[string]bool{}, local: map[string]bool{}, contested: map[string]time.Time{}}
}

// Self is a DNSTarget or a Router, as it judges and writes marks.
type Self struct {
	Owner, Target string
	// ID is its Installation. Without one it takes every mark with its owner and target for its own.
	ID string
	// SucceedsAll means that the user has said that every other installation with this owner is gone.
	SucceedsAll bool
	Twins       *Twins
}

// AddLocal says that an installation is in this cluster, and so no twin.
func (s Self) AddLocal(id string) {
	if id != "" && id != s.ID {
		s.Twins.local[id] = true
	}
}

// Wrote reports whether a mark names this owner and target, and no other installation.
func (s Self) Wrote(mark Mark) bool {
	return mark.Owner == s.Owner && mark.Target == s.Target && !mark.IsFromOther(s.ID)
}

// Watches reports whether a mark can tell anything about twins.
func (s Self) Watches(mark Mark) bool {
	return mark.Owner == s.Owner && s.ID != "" && !s.Twins.local[mark.By]
}

// IsFromOther reports whether another cluster, or this one before a rebuild, wrote a mark with this owner.
func (s Self) IsFromOther(mark Mark) bool { return s.Watches(mark) && mark.IsFromOther(s.ID) }

// HasTwin reports whether another installation is known to run.
func (s Self) HasTwin() bool { return len(s.Twins.running) > 0 && !s.SucceedsAll }

func (s Self) isTwin(id string) bool { return s.Twins.running[id] && !s.SucceedsAll }

// Note takes a watched mark, and reports whether it shows a new twin. written says that it is new since the last read.
func (s Self) Note(mark Mark, written bool) bool {
	var twin string
	switch {
	case !mark.IsFromOther(s.ID):
		twin = mark.Twin
	case written || mark.Twin == s.ID:
		twin = mark.By
	}
	if twin == "" || s.Twins.running[twin] {
		return false
	}
	s.Twins.running[twin] = true
	return true
}

// Contest returns the twin that the next mark must name, after a watched mark replaced before. So far that was twin.
// One that took this installation for its predecessor loses what is still claimed here, to a mark that says otherwise.
func (s Self) Contest(twin string, before, mark Mark, claimed bool, now time.Time) string {
	switch {
	case mark.Twin == s.ID:
		return ""
	case claimed && s.Wrote(before) && s.IsFromOther(mark):
		s.Twins.contested[mark.By] = now
		return mark.By
	}
	return twin
}

// IsTwins reports whether a mark is, or may be, a twin's. contested is what Contest returned.
// doubted says that nothing shows a mark without an installation to be this one's.
func (s Self) IsTwins(mark Mark, contested string, doubted bool) bool {
	if mark.By == "" {
		return doubted && s.HasTwin()
	}
	return s.IsFromOther(mark) && s.isTwin(mark.By) && contested != mark.By
}

// Sign puts the installation into a mark that is to replace before. twin, if any, is one that it must name.
func (s Self) Sign(mark *Mark, before Mark, twin string) {
	switch mark.By = s.ID; {
	case mark.By == "":
		mark.By, mark.Twin = before.By, before.Twin
	case s.IsFromOther(before) && s.SucceedsAll:
		mark.Twin = before.By
	case twin != "":
		mark.Twin = twin
	case s.Wrote(before):
		mark.Twin = before.Twin
	}
}

// Untold returns the twins that have some of the marks of others, and that are not among those that own marks name.
// The later of two installations cannot otherwise know that the earlier still runs.
func (s Self) Untold(others iter.Seq[Mark], told iter.Seq[string]) []string {
	if len(s.Twins.running) == 0 {
		return nil
	}
	untold := map[string]bool{}
	for mark := range others {
		if s.isTwin(mark.By) {
			untold[mark.By] = true
		}
	}
	for twin := range told {
		delete(untold, twin)
	}
	return slices.Sorted(maps.Keys(untold))
}

// Others lists the installations that a user should know of, given the marks that are from others.
func (s Self) Others(marks iter.Seq[Mark], now time.Time) (others []Other) {
	counts := map[string]int{}
	for twin, at := range s.Twins.contested {
		if s.isTwin(twin) && now.Sub(at) < contestReported {
			counts[twin] = 0
		}
	}
	for mark := range marks {
		if s.isTwin(mark.By) || mark.Target == s.Target { // Any other is from a DNSTarget or a Router that was renamed.
			counts[mark.By]++
		}
	}
	for _, id := range slices.Sorted(maps.Keys(counts)) {
		others = append(others, Other{ID: id, Marks: counts[id], Twin: s.isTwin(id)})
	}
	return others
}

// Other is another installation whose marks have the same owner.
type Other struct {
	ID string
	// Marks counts its names or items.
	Marks int
	// Twin is true if it is known to run.
	Twin bool
}

// Message says what to do about it.
func (o Other) Message(owner string) string {
	if o.Twin {
		return fmt.Sprintf("a twin, the installation %s, runs with the same owner %q and has %d marks here. Neither removes the other's. "+
			"Give one of them another owner; or if the twin is gone, list %[2]q in adopt.owners", o.ID, owner, o.Marks)
	}
	return fmt.Sprintf("another installation, %s, left %d marks with the same owner %q. If it still runs, give one of them another owner. "+
		"If this one replaces it, restore their objects or approve their removal", o.ID, o.Marks, owner)
}

// ActiveTwin returns one of others that is known to run and has marks, or nil.
func ActiveTwin(others []Other) *Other {
	if i := slices.IndexFunc(others, func(other Other) bool { return other.Twin && other.Marks > 0 }); i >= 0 {
		return &others[i]
	}
	return nil
}

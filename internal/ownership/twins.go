package ownership

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"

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

// Twins are the other installations that are known to run with the same owner. Its zero value knows of none.
//
// A mark from another installation does not make it a twin: it may be from this cluster before a rebuild.
// A twin shows itself by writing while this one runs, or by naming this one in a mark.
type Twins map[string]bool

// Note takes a mark with the own owner, and reports whether it shows a new twin. written says that it is new since the last read.
func (t *Twins) Note(self string, mark Mark, written bool) bool {
	var twin string
	switch {
	case !mark.IsFromOther(self):
		twin = mark.Twin
	case written || mark.Twin == self:
		twin = mark.By
	}
	if self == "" || twin == "" || (*t)[twin] {
		return false
	}
	if *t == nil {
		*t = Twins{}
	}
	(*t)[twin] = true
	return true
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

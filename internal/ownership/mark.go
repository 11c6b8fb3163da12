// Package ownership reads and writes the marks that say which records and router items are Portico's.
package ownership

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/kube/object"
)

const (
	markFamily = "portico/v"
	markPrefix = markFamily + "1 "
	// maxHolderName keeps a mark within the description fields of routers.
	maxHolderName = 63
)

var (
	// ErrNoMark means that a text is somebody else's.
	ErrNoMark = errors.New("not an ownership mark")
	// ErrUnreadableMark means that a text is a mark, but damaged or of a later format. Its records must be left alone.
	ErrUnreadableMark = errors.New("its ownership mark is damaged or was written by a later Portico")
)

// Mark says whose records these are. The zero Mark means unmarked.
type Mark struct {
	Owner string
	// Target is the DNSTarget that wrote the records.
	Target string
	// Holders are the objects that supplied the values, each as Holder returns it.
	// The namespace of the first holds the name.
	Holders []object.Ref
	// KeepsProxy means that the records were adopted with another proxy setting than the target's, which they keep.
	KeepsProxy bool
	// KeepsAlias means the same for the choice between a CNAME and Route 53's alias records.
	KeepsAlias bool
	// UnderWildcard means that the name came after another namespace's wildcard above it, and so must share its targets.
	UnderWildcard bool
	// By is the Installation that wrote the mark, if it says. Twin is one that must not take the records for its predecessor's.
	By, Twin string
}

// Holder returns the form in which a mark names an object: a long name ends in a hash instead.
func Holder(ref object.Ref) object.Ref {
	if len(ref.Name) > maxHolderName {
		sum := sha256.Sum256([]byte(ref.Name))
		suffix := "~" + hex.EncodeToString(sum[:6])
		ref.Name = ref.Name[:maxHolderName-len(suffix)] + suffix
	}
	return ref
}

// IsZero reports whether there is no mark.
func (m Mark) IsZero() bool { return m.Owner == "" }

// SameWriter reports whether both marks name the same owner and target.
func (m Mark) SameWriter(other Mark) bool { return m.Owner == other.Owner && m.Target == other.Target }

// Equal reports whether both marks say the same.
func (m Mark) Equal(other Mark) bool {
	return m.SameWriter(other) && m.KeepsProxy == other.KeepsProxy && m.KeepsAlias == other.KeepsAlias && m.UnderWildcard == other.UnderWildcard &&
		m.By == other.By && m.Twin == other.Twin && slices.Equal(m.Holders, other.Holders)
}

// String returns the stored form, such as
//
//	portico/v1 owner=homelab target=lan for=Ingress/default/app
func (m Mark) String() string {
	holders := make([]string, len(m.Holders))
	for i, holder := range m.Holders {
		holders[i] = holder.String()
	}
	text := markPrefix + "owner=" + m.Owner + " target=" + m.Target + " for=" + strings.Join(holders, ",")
	if m.KeepsProxy {
		text += " proxy=kept"
	}
	if m.KeepsAlias {
		text += " alias=kept"
	}
	if m.UnderWildcard {
		text += " under=wildcard"
	}
	if m.By != "" {
		text += " id=" + m.By
	}
	if m.Twin != "" {
		text += " twin=" + m.Twin
	}
	return text
}

// Remark returns the words of a text that are no part of the mark that was read from it. A person wrote those.
func (m Mark) Remark(text string) string {
	own := strings.Fields(m.String())
	return strings.Join(slices.DeleteFunc(strings.Fields(text), func(word string) bool { return slices.Contains(own, word) }), " ")
}

// ParseMark reads the stored form. It skips words that it does not know, so a backend may append its own.
// The error is ErrNoMark or ErrUnreadableMark.
func ParseMark(text string) (Mark, error) {
	if !strings.HasPrefix(text, markFamily) {
		return Mark{}, ErrNoMark
	}
	words, ok := strings.CutPrefix(text, markPrefix)
	if !ok {
		return Mark{}, ErrUnreadableMark
	}
	var mark Mark
	for word := range strings.FieldsSeq(words) {
		key, value, paired := strings.Cut(word, "=")
		if !paired {
			continue // A person's remark.
		}
		switch key {
		case "owner":
			mark.Owner = value
		case "target":
			mark.Target = value
		case "proxy":
			mark.KeepsProxy = value == "kept"
		case "alias":
			mark.KeepsAlias = value == "kept"
		case "under":
			mark.UnderWildcard = value == "wildcard"
		case "id":
			mark.By = installationIn(value, mark.By)
		case "twin":
			mark.Twin = installationIn(value, mark.Twin)
		case "for":
			for holder := range strings.SplitSeq(value, ",") {
				ref, ok := object.ParseRef(holder)
				if !ok {
					return Mark{}, ErrUnreadableMark
				}
				mark.Holders = append(mark.Holders, ref)
			}
		}
	}
	if mark.Owner == "" || mark.Target == "" || len(mark.Holders) == 0 {
		return Mark{}, ErrUnreadableMark
	}
	return mark, nil
}

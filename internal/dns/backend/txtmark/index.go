package txtmark

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// Stored is one mark as a TXT record.
type Stored struct {
	Name, Text string
}

// Index knows the stored marks of one zone. It holds only what cannot be derived from an entry,
// so it is usually empty.
type Index struct {
	zone              string
	domains, readable []string
	// unusual holds, by host, the marks that have another name or text than a new mark would.
	unusual map[string][]Stored
	// blocked says, by mark name, why no mark can be written there.
	blocked map[string]string
}

// Edit is what a change does to the marks.
type Edit struct {
	// Old must still be stored, each as the only TXT record of its name.
	Old []Stored
	// New takes their place: that of Old[0], or a free name if there is none. It is zero for a removal.
	New Stored
}

// Unchanged reports whether the marks need no write.
func (e Edit) Unchanged() bool { return len(e.Old) == 1 && e.Old[0] == e.New }

// Edit returns the marks that go with a change, or says why the name cannot be marked.
func (x *Index) Edit(change record.Write) (Edit, error) {
	if change.Before.Reserved != "" {
		return Edit{}, errors.New(change.Before.Reserved)
	}
	name, err := x.markName(change.Name())
	if err != nil {
		return Edit{}, err
	}
	edit := Edit{Old: x.MarksOf(change.Before)}
	if len(edit.Old) > 0 {
		name = edit.Old[0].Name
	}
	if !change.After.Mark.IsZero() {
		edit.New = Stored{Name: name, Text: Text(change.After)}
	}
	return edit, nil
}

// Commit records that a change and its Edit were written.
func (x *Index) Commit(change record.Write, edit Edit) {
	if edit.New == (Stored{}) {
		delete(x.unusual, change.Name())
	} else if x.unusual[change.Name()] != nil || !strings.HasPrefix(edit.New.Name, hashLabel(change.Name())) {
		x.remember(change.After, []Stored{edit.New})
	}
}

func (x *Index) usualName(host string) (string, error) {
	domain, _ := dnsname.Enclosing(host, x.domains)
	return Name(host, domain, x.zone)
}

func (x *Index) markName(host string) (string, error) {
	name, err := x.usualName(host)
	if cause := x.blocked[name]; cause != "" {
		return "", fmt.Errorf("its ownership mark belongs at %s, but %s; mend or delete that record", name, cause)
	}
	return name, err
}

// MarksOf returns the stored marks of an entry, as last read or committed.
func (x *Index) MarksOf(entry record.Entry) []Stored {
	if stored, found := x.unusual[entry.Name]; found || entry.Mark.IsZero() {
		return stored
	}
	return x.usualMarks(entry)
}

func (x *Index) usualMarks(entry record.Entry) []Stored {
	name, _ := x.usualName(entry.Name) // Without a usual name, any stored mark is unusual.
	return []Stored{{Name: name, Text: Text(entry)}}
}

func (x *Index) remember(entry record.Entry, stored []Stored) {
	if slices.Equal(stored, x.usualMarks(entry)) {
		delete(x.unusual, entry.Name)
	} else {
		x.unusual[entry.Name] = stored
	}
}

package txtmark

import (
	"errors"
	"fmt"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// Stored is one mark as a TXT record.
type Stored struct {
	Name, Text string
}

// Ledger knows the stored marks of one zone. It holds only what cannot be derived from an entry,
// so it is usually empty.
type Ledger struct {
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
func (l *Ledger) Edit(change record.Change) (Edit, error) {
	if change.Before.Reserved != "" {
		return Edit{}, errors.New(change.Before.Reserved)
	}
	name, err := l.markName(change.Name())
	if err != nil {
		return Edit{}, err
	}
	edit := Edit{Old: l.MarksOf(change.Before)}
	if len(edit.Old) > 0 {
		name = edit.Old[0].Name
	}
	if !change.After.Mark.IsZero() {
		edit.New = Stored{Name: name, Text: Text(change.After)}
	}
	return edit, nil
}

// Commit records that a change and its Edit were written.
func (l *Ledger) Commit(change record.Change, edit Edit) {
	if edit.New == (Stored{}) {
		delete(l.unusual, change.Name())
	} else if l.unusual[change.Name()] != nil {
		l.note(change.After, []Stored{edit.New})
	}
}

func (l *Ledger) usualName(host string) (string, error) {
	domain, _ := dnsname.Enclosing(host, l.domains)
	return Name(host, domain, l.zone)
}

func (l *Ledger) markName(host string) (string, error) {
	name, err := l.usualName(host)
	if cause := l.blocked[name]; cause != "" {
		return "", fmt.Errorf("its ownership mark belongs at %s, but %s; mend or delete that record", name, cause)
	}
	return name, err
}

// MarksOf returns the stored marks of an entry, as last read or committed.
func (l *Ledger) MarksOf(entry record.Entry) []Stored {
	if stored, found := l.unusual[entry.Name]; found || entry.Mark.IsZero() {
		return stored
	}
	return l.usualMarks(entry)
}

func (l *Ledger) usualMarks(entry record.Entry) []Stored {
	name, _ := l.usualName(entry.Name) // Without a usual name, any stored mark is unusual.
	return []Stored{{Name: name, Text: Text(entry)}}
}

func (l *Ledger) note(entry record.Entry, stored []Stored) {
	if slices.Equal(stored, l.usualMarks(entry)) {
		delete(l.unusual, entry.Name)
	} else {
		l.unusual[entry.Name] = stored
	}
}

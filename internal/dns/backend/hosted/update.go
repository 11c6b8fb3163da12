package hosted

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/dns/record"
)

// update is one name's change as edits. What stays is among them as a condition, so that a name which another writer has taken is refused.
type update[N any] struct {
	change  record.Write
	marking txtmark.Edit
	// edits are records, and then marks.
	edits, records, marks []Edit[N]
}

func (u *update[N]) changesNothing() bool {
	return !slices.ContainsFunc(u.edits, func(edit Edit[N]) bool { return !edit.Keeps() })
}

// newUpdate says why a change cannot be made, if it cannot.
func (z *zone[N]) newUpdate(change record.Write) (*update[N], error) {
	name, after, replaced := change.Name(), change.After.Records, change.Replaced()
	if cause := z.reserved(name); cause != "" {
		return nil, errors.New(cause)
	}
	marking, err := z.marks.Edit(change)
	if err != nil {
		return nil, err
	}
	if !merge(z.sets[name]).Equal(change.Before.All()) {
		return nil, backend.ErrChanged
	}
	if err := cmp.Or(rdata.CheckUnmarked(change), checkAlias(change)); err != nil {
		return nil, err
	}
	if len(marking.Old) == 0 && marking.New.Name != "" {
		marking.New.Name = txtmark.Unguessable(marking.New.Name) // Nobody can list a cloud's zone, so the mark then stays private.
	}
	u := &update[N]{change: change, marking: marking}
	for _, set := range replaced {
		if !after.Has(set.Type) {
			u.records = append(u.records, z.edit(name, record.Set{Type: set.Type}))
		}
	}
	for _, set := range after {
		if _, err := rdata.New(name, set); err != nil {
			return nil, err
		}
		u.records = append(u.records, z.edit(name, set))
	}
	if u.marks, err = z.editMarks(marking); err == nil && len(u.marks) == 0 && len(u.records) > 0 {
		err = errors.New("records without a mark are not Portico's to change")
	}
	u.edits = slices.Concat(u.records, u.marks)
	return u, err
}

func checkAlias(change record.Write) error {
	if len(change.After.Records) == 0 {
		return nil
	}
	return rdata.CheckAlias(change.After.Records, change.After.Unmarked)
}

// editMarks returns the edit of the new mark first, and then the deletions.
func (z *zone[N]) editMarks(marking txtmark.Edit) ([]Edit[N], error) {
	var edits []Edit[N]
	if marking.New.Name != "" {
		edits = append(edits, z.edit(marking.New.Name, markSet(marking.New.Text)))
	}
	for _, old := range marking.Old {
		if !merge(z.sets[old.Name]).Contains(record.TXT, old.Text) {
			return nil, backend.ErrChanged
		}
		if old.Name != marking.New.Name {
			edits = append(edits, z.edit(old.Name, record.Set{Type: record.TXT}))
		}
	}
	for _, edit := range edits {
		if cause := z.reserved(edit.Name); cause != "" {
			return nil, fmt.Errorf("its ownership mark belongs at %s, but %s", edit.Name, cause)
		}
	}
	return edits, nil
}

func markSet(text string) record.Set {
	return record.Set{Type: record.TXT, Values: []string{text}, TTL: txtmark.TTL}
}

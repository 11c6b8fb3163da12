package cloudflare

import (
	"cmp"
	"errors"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/ownership"
)

// batch is one transaction. Cloudflare runs its parts in this order.
type batch struct {
	Deletes []reference `json:"deletes,omitempty"`
	Patches []row       `json:"patches,omitempty"`
	Posts   []row       `json:"posts,omitempty"`
}

type reference struct {
	ID string `json:"id"`
}

func (b batch) size() int   { return len(b.Deletes) + len(b.Patches) + len(b.Posts) }
func (b batch) growth() int { return len(b.Posts) - len(b.Deletes) }

func (b *batch) add(other batch) {
	b.Deletes = append(b.Deletes, other.Deletes...)
	b.Patches = append(b.Patches, other.Patches...)
	b.Posts = append(b.Posts, other.Posts...)
}

// edit returns what makes a change, with its mark.
func (c *contents) edit(change record.Write) (batch, error) {
	name := change.Name()
	switch present := c.entry(name); {
	case present.Reserved != "":
		return batch{}, errors.New(present.Reserved)
	case !record.SameContent(present, change.Before):
		return batch{}, backend.ErrChanged
	}
	if err := rdata.CheckUnmarked(change); err != nil {
		return batch{}, err
	}
	marks := record.Write{Before: c.uncommented[name], After: change.After}
	marks.Before.Name = name
	replaced := marks.Replaced()
	old := slices.DeleteFunc(slices.Clone(c.rows[name]), func(r row) bool { return !r.isMarked() && !replaced.Contains(r.Type, r.value()) })

	comment := change.After.Mark.String()
	if len(comment) > maxComment || slices.ContainsFunc(old, func(r row) bool { return r.note() != "" }) {
		comment = ""
	} else {
		marks.After.Mark = ownership.Mark{}
	}
	txt, err := c.markIndex.Edit(marks)
	if err != nil {
		return batch{}, err
	}
	if txt.New.Name != "" {
		txt.New.Text += " " + valuesWord(change.After.Records)
		if len(txt.Old) == 0 {
			txt.New.Name = txtmark.Unguessable(txt.New.Name) // It stays as private as a comment, since Cloudflare lists no zone in public.
		}
	}
	edits, err := replace(old, name, change.After.Records, comment)
	if err != nil || txt.Unchanged() {
		return edits, err
	}
	markEdits, err := c.replaceMarks(txt)
	edits.add(markEdits)
	return edits, err
}

func (c *contents) replaceMarks(txt txtmark.Edit) (batch, error) {
	var old []row
	for _, stored := range txt.Old {
		for _, r := range c.rows[stored.Name] {
			if r.Type == record.TXT && r.value() == stored.Text {
				old = append(old, r)
			}
		}
	}
	var sets record.Sets
	if txt.New.Name != "" {
		sets = record.Sets{{Type: record.TXT, Values: []string{txt.New.Text}, TTL: txtmark.TTL}}
	}
	return replace(old, txt.New.Name, sets, "")
}

// replace turns the old rows into sets. It patches a row wherever it can, since the parts of a batch reach
// Cloudflare's name servers one by one. A patch cannot change the type. Without a mark, rows keep their notes.
func replace(old []row, name string, sets record.Sets, mark string) (batch, error) {
	var edits batch
	for _, set := range sets {
		for _, value := range set.Values {
			wanted, err := newRow(name, set, value)
			if err != nil {
				return batch{}, err
			}
			i := slices.IndexFunc(old, func(r row) bool { return r.Type == set.Type && r.value() == value })
			if i < 0 {
				i = slices.IndexFunc(old, func(r row) bool { return r.Type == set.Type && !slices.Contains(set.Values, r.value()) })
			}
			if i < 0 {
				retyped := predecessor(old, set.Type)
				if comment := cmp.Or(mark, retyped.note()); comment != "" {
					wanted.Comment = &comment
				}
				wanted.Tags = retyped.Tags
				edits.Posts = append(edits.Posts, wanted)
				continue
			}
			if comment := cmp.Or(mark, old[i].note()); comment != old[i].comment() {
				wanted.Comment = &comment
			}
			wanted.ID = old[i].ID
			if wanted.Comment != nil || wanted.record() != old[i].record() {
				edits.Patches = append(edits.Patches, wanted)
			}
			old = slices.Delete(old, i, i+1)
		}
	}
	for _, r := range old {
		edits.Deletes = append(edits.Deletes, reference{r.ID})
	}
	return edits, nil
}

// predecessor returns the address that a new alias replaces, or the reverse, if a person has added to it.
func predecessor(old []row, newType record.Type) row {
	for _, r := range old {
		retyped := (r.Type.IsAddress() && newType == record.CNAME) || (r.Type == record.CNAME && newType.IsAddress())
		if retyped && (r.note() != "" || len(r.Tags) > 0) {
			return r
		}
	}
	return row{}
}

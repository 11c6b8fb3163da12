package webhook

import (
	"context"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// contents is one complete list of a provider's records.
type contents struct {
	// endpoints are as the provider gave them, which is how it wants them back.
	endpoints map[key]endpoint
	entries   map[string]record.Entry
	markIndex *txtmark.Index
	// hasMarks is true if there is a TXT record where marks go.
	hasMarks bool
	// spentProbes are for the next Apply to delete.
	spentProbes []endpoint
}

func (p *provider) read(ctx context.Context) (*contents, error) {
	listed, err := p.client.records(ctx)
	if err != nil {
		return nil, err
	}
	c := &contents{endpoints: make(map[key]endpoint, len(listed)), entries: map[string]record.Entry{}}
	assembler := txtmark.NewAssembler("", p.filter.narrow(p.scope.Domains), p.scope.Dropped)
	routed := map[string]bool{}
	p.marked = map[string]bool{}
	for _, found := range listed {
		for _, one := range found.records() {
			assembler.Add(one)
		}
		at := found.key()
		if found.SetIdentifier != "" {
			routed[at.name] = true
		}
		if first, split := c.endpoints[at]; split { // Some providers list each target on its own.
			first.Targets = append(first.Targets, found.Targets...)
			found = first
		}
		c.endpoints[at], c.hasMarks = found, c.hasMarks || (at.kind == record.TXT && txtmark.IsMarkName(at.name))
		p.listsMail = p.listsMail || at.kind == record.MX
	}
	c.spentProbes = p.spentProbes(c.endpoints)
	var entries []record.Entry
	entries, c.markIndex = assembler.Finish()
	for _, entry := range entries {
		if marks := c.markIndex.MarksOf(entry); len(marks) > 0 {
			entry.Records, p.marked[entry.Name] = c.sentSettings(entry, marks[0].Text), true
		}
		if routed[entry.Name] {
			entry.Reserved = "it has records with a set identifier, and Portico does not support routing policies"
		}
		c.entries[entry.Name] = entry
	}
	p.emptied, p.hadMarks = len(listed) == 0 && (p.emptied || p.hadMarks), c.hasMarks
	return c, nil
}

func (c *contents) entry(name string) record.Entry {
	entry := c.entries[name]
	entry.Name = name
	return entry
}

// markName returns where the mark of a change goes, or says why there can be none.
func (c *contents) markName(change record.Write) (string, error) {
	edit, err := c.markIndex.Edit(record.Write{Before: c.entry(change.Name()), After: change.After})
	if err == nil && len(edit.Old) > 0 {
		return edit.Old[0].Name, nil
	}
	return edit.New.Name, err
}

// mark returns the edits that leave a name with the mark of an entry, or with none.
func (c *contents) mark(wanted record.Entry) (edits, error) {
	edit, err := c.markIndex.Edit(record.Write{Before: c.entry(wanted.Name), After: wanted})
	edit.New.Text += c.settingsWords(wanted)
	if err != nil || edit.Unchanged() {
		return edits{}, err
	}
	var made edits
	for _, old := range edit.Old {
		made.Delete = append(made.Delete, c.endpoints[key{old.Name, record.TXT}])
	}
	if edit.New.Name == "" {
		return made, nil
	}
	next := markEndpoint(edit.New.Name, edit.New.Text)
	if len(made.Delete) == 0 {
		return edits{Create: []endpoint{next}}, nil
	}
	next.inherit(made.Delete[0], record.Set{}, record.Set{})
	return edits{UpdateOld: made.Delete[:1], UpdateNew: []endpoint{next}, Delete: made.Delete[1:]}, nil
}

// widenMark returns the edits after which a name's mark covers both its old records and its new ones.
func (c *contents) widenMark(change record.Write) (edits, error) {
	if change.Action() == reconcile.Remove {
		return edits{}, nil
	}
	wanted := c.entry(change.Name())
	if wanted.Mark.IsZero() {
		wanted.Mark = change.After.Mark
	}
	for _, set := range slices.Concat(change.Replaced(), change.After.Records) {
		if !wanted.Records.Has(set.Type) {
			wanted.Records = wanted.Records.With(set)
		}
	}
	return c.mark(wanted)
}

// finishMark returns the edits after which a name has the mark that a change asks for.
func (c *contents) finishMark(change record.Write) (edits, error) { return c.mark(change.After) }

// replacements returns the endpoints of a change, with what they inherit from those that they replace.
func (c *contents) replacements(change record.Write, how spelling) []endpoint {
	var made []endpoint
	for _, set := range change.After.Records {
		next := newEndpoint(change.Name(), set, how)
		was, _ := change.Before.Records.Get(set.Type)
		next.inherit(c.endpoints[key{change.Name(), set.Type}], was, set)
		made = append(made, next)
	}
	return made
}

// records returns the edits that turn the present records of Portico's into the adjusted ones of a change.
func (c *contents) records(change record.Write, present record.Sets, adjusted map[key]endpoint) edits {
	var made edits
	name := change.Name()
	for _, set := range present {
		if old, exists := c.endpoints[key{name, set.Type}]; exists && !change.After.Records.Has(set.Type) {
			made.Delete = append(made.Delete, old)
		}
	}
	for _, set := range change.After.Records {
		at := key{name, set.Type}
		old, exists := c.endpoints[at]
		switch was, marked := present.Get(set.Type); {
		case !exists:
			made.Create = append(made.Create, adjusted[at])
		case marked && !was.Equal(set):
			made.UpdateOld, made.UpdateNew = append(made.UpdateOld, old), append(made.UpdateNew, adjusted[at])
		}
	}
	return made
}

// holds reports whether a name has the values of a change, and none of those that it replaces.
func (c *contents) holds(change record.Write) bool {
	for _, set := range slices.Concat(change.Replaced(), change.After.Records) {
		wanted, _ := change.After.Records.Get(set.Type)
		if !slices.Equal(c.endpoints[key{change.Name(), set.Type}].values(), wanted.Values) {
			return false
		}
	}
	return true
}

package hosted

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// noValue stands in a set that has no records, which takes up its name and type all the same.
const noValue = "(no value)"

// zone is what writes need to know of a zone, as last read or written.
type zone[N any] struct {
	backend.HostedZone
	// unusable, when set, says why it was not read.
	unusable error
	// sets holds the names that may be written, and the marks.
	sets  map[string][]RecordSet[N]
	marks *txtmark.Index
	// cuts are its delegations, and what API.Cuts adds.
	cuts record.Cuts
}

// readZone fills z, and returns the entries of the names for which no other of zoneNames is closer.
func (b *Backend[N]) readZone(ctx context.Context, z *zone[N], zoneNames []string) ([]record.Entry, error) {
	z.sets, z.cuts = map[string][]RecordSet[N]{}, record.Cuts{}
	if b.api.Cuts != nil {
		maps.Copy(z.cuts, b.api.Cuts(z.HostedZone))
	}
	assembler := txtmark.NewAssembler(z.Name, b.scope.Domains, b.scope.Dropped)
	get := func(page string) ([]RecordSet[N], string, error) {
		return b.api.Client.RecordSets(ctx, z.HostedZone, page)
	}
	err := list(ctx, "the records of "+z.Name, get, func(stored RecordSet[N]) {
		set := &stored.Set
		if len(set.Values) == 0 {
			set.Values = []string{noValue}
		}
		if set.Type == "NS" && stored.Name != z.Name {
			z.cuts.Delegate(stored.Name, set.Values[0])
		}
		if b.scope.Writable(stored.Name) || txtmark.IsMarkName(stored.Name) {
			z.sets[stored.Name] = append(z.sets[stored.Name], stored)
		}
		assembler.AddSet(stored.Name, *set)
	})
	if err != nil {
		return nil, err
	}
	var entries []record.Entry
	entries, z.marks = assembler.Finish()
	entries = slices.DeleteFunc(entries, func(entry record.Entry) bool {
		closest, _ := dnsname.Enclosing(entry.Name, zoneNames)
		return closest != z.Name
	})
	for i := range entries {
		entries[i].Reserved = cmp.Or(z.reserved(entries[i].Name), entries[i].Reserved)
	}
	return entries, nil
}

// reserved returns why a name must be left alone, or nothing.
func (z *zone[N]) reserved(name string) string {
	if cause := z.cuts.Cause(name); cause != "" {
		return cause
	}
	for _, stored := range z.sets[name] {
		if stored.Reserved != "" {
			return stored.Reserved
		}
		if first := z.edit(name, stored.Set).Old[0].Set; stored.Set.AliasRecord && !slices.Equal(first.Values, stored.Set.Values) {
			return fmt.Sprintf("its alias records point at different hosts, %s and %s; delete one of them", first.Values[0], stored.Set.Values[0])
		}
	}
	return ""
}

// edit returns the edit that gives a name this set, or with no values deletes its type.
func (z *zone[N]) edit(name string, set record.Set) Edit[N] {
	old := slices.DeleteFunc(slices.Clone(z.sets[name]), func(stored RecordSet[N]) bool { return stored.Set.Type != set.Type })
	return Edit[N]{Name: name, Old: old, New: set}
}

// commit notes that edits were made, and what they stored.
func (z *zone[N]) commit(edits []Edit[N], stored []RecordSet[N]) {
	for _, edit := range edits {
		z.sets[edit.Name] = slices.DeleteFunc(z.sets[edit.Name], func(old RecordSet[N]) bool { return old.Set.Type == edit.New.Type })
		if len(z.sets[edit.Name]) == 0 {
			delete(z.sets, edit.Name)
		}
	}
	for _, one := range stored {
		z.sets[one.Name] = append(z.sets[one.Name], one)
	}
}

package txtmark

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// Record is one stored record, with its name folded and its value in canonical form.
type Record struct {
	Name  string
	Type  record.Type
	Value string
	TTL   uint32
	// Proxied and Properties are as in record.Set. The first record of a set gives them.
	Proxied    bool
	Properties string
}

// Set returns the record as a set of one.
func (r Record) Set() record.Set {
	return record.Set{Type: r.Type, Values: []string{r.Value}, TTL: r.TTL, Proxied: r.Proxied, Properties: r.Properties}
}

// Assembler turns the records of one zone, given in any order, into entries.
type Assembler struct {
	index     *Index
	entries   []record.Entry
	positions map[string]int
	marks     []Stored
}

// NewAssembler begins the read of a zone. It keeps the names within domains, and every TXT record:
// external-dns may keep a name's owner just outside them. New marks go under the same domains,
// so pass dropped ones apart. The zone is empty for a backend that does not tell its zones.
func NewAssembler(zone string, domains, dropped []string) *Assembler {
	return &Assembler{
		index: &Index{
			zone: zone, domains: domains, readable: slices.Concat(domains, dropped),
			unusual: map[string][]Stored{}, blocked: map[string]string{},
		},
		positions: map[string]int{},
	}
}

// Expect makes room for about so many names, before the first Add. Growing to that size would take as much memory again.
func (a *Assembler) Expect(names int) {
	a.entries, a.marks, a.positions = make([]record.Entry, 0, names), make([]Stored, 0, names), make(map[string]int, names)
}

// Add takes one record.
func (a *Assembler) Add(added Record) { a.AddSet(added.Name, added.Set()) }

// AddSet takes several records of one name and type.
func (a *Assembler) AddSet(name string, added record.Set) {
	switch isMark := IsMarkName(name); {
	case isMark && added.Type == record.TXT:
		for _, text := range added.Values {
			a.marks = append(a.marks, Stored{Name: name, Text: text})
		}
	case isMark:
		a.index.blocked[name] = "a " + string(added.Type) + " record is in the way"
	case a.reads(name) || (added.Type == record.TXT && a.inZone(name)):
		entry := a.entry(name)
		entry.Unmarked = entry.Unmarked.With(added)
	}
}

func (a *Assembler) inZone(name string) bool {
	return a.index.zone == "" || dnsname.Within(name, a.index.zone)
}

func (a *Assembler) reads(name string) bool {
	_, wanted := dnsname.Enclosing(name, a.index.readable)
	return wanted && a.inZone(name)
}

// entry returns a pointer that is good until the next call.
func (a *Assembler) entry(name string) *record.Entry {
	i, found := a.positions[name]
	if !found {
		i = len(a.entries)
		a.positions[name] = i
		a.entries = append(a.entries, record.Entry{Name: name})
	}
	return &a.entries[i]
}

// Finish returns one entry for each name, and the Index that later changes to the zone need.
func (a *Assembler) Finish() ([]record.Entry, *Index) {
	slices.SortFunc(a.marks, func(x, y Stored) int { return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(x.Text, y.Text)) })
	for i, stored := range a.marks {
		shared := (i > 0 && a.marks[i-1].Name == stored.Name) || (i+1 < len(a.marks) && a.marks[i+1].Name == stored.Name)
		a.attach(stored, shared)
	}
	if len(a.index.blocked) > 0 {
		for i := range a.entries {
			if _, err := a.index.markName(a.entries[i].Name); err != nil {
				a.entries[i].Reserved = cmp.Or(a.entries[i].Reserved, err.Error())
			}
		}
	}
	return a.entries, a.index
}

// attach gives a mark to its host. A shared mark has other TXT records at its name.
func (a *Assembler) attach(stored Stored, shared bool) {
	found, err := parse(stored.Text)
	switch {
	case err != nil:
		a.index.blocked[stored.Name] = "the TXT record there is damaged or was written by a later Portico"
	case shared:
		a.index.blocked[stored.Name] = "it has several TXT records"
	case !strings.HasPrefix(stored.Name, hashLabel(found.host)):
		a.index.blocked[stored.Name] = "another name's mark is in the way"
	}
	if !a.reads(found.host) || IsMarkName(found.host) {
		return
	}
	entry := a.entry(found.host)
	switch {
	case err != nil:
		entry.Reserved = fmt.Sprintf("%v; mend or delete the TXT record %s", err, stored.Name)
		return
	case !entry.Mark.IsZero() && !entry.Mark.SameWriter(found.mark):
		entry.Reserved = fmt.Sprintf("it has the marks of two owners, %s (DNSTarget %s) and %s (DNSTarget %s, at %s); delete the wrong one",
			entry.Mark.Owner, entry.Mark.Target, found.mark.Owner, found.mark.Target, stored.Name)
		return
	case shared:
		entry.Reserved = fmt.Sprintf("its ownership mark shares %s with another TXT record; delete that one", stored.Name)
	}
	all := append(a.index.MarksOf(*entry), stored)
	if entry.Mark.IsZero() {
		entry.Mark = found.mark
	}
	covered := func(set record.Set) bool { return found.covers(set.Type) }
	for _, set := range entry.Unmarked.Filter(covered) {
		entry.Records = entry.Records.With(set)
	}
	entry.Unmarked = entry.Unmarked.Filter(func(set record.Set) bool { return !covered(set) })
	if len(entry.Unmarked) == 0 {
		entry.Unmarked = nil
	}
	a.index.remember(*entry, all)
}

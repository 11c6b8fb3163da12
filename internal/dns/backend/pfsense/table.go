package pfsense

import (
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend/overrides"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/ownership"
)

// table is a service's host overrides, by name.
type table struct {
	// rows holds, in the firewall's order, every row that gives a name: as its own, or as an alias.
	rows     map[string][]row
	reserved map[string]string
}

func newTable(state *response) table {
	t := table{rows: map[string][]row{}, reserved: map[string]string{}}
	for _, r := range state.Rows {
		names := []string{r.Name}
		for _, a := range r.Aliases {
			names = append(names, a.Name)
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			t.rows[name] = append(t.rows[name], r)
		}
	}
	for _, reserved := range state.Reserved {
		t.reserved[reserved.Name] = reserved.Reason
	}
	return t
}

func (t table) entry(name string) record.Entry {
	entry := record.Entry{Name: name, Reserved: t.reserved[name]}
	for _, r := range t.rows[name] {
		mark, err := r.markAt(name)
		if !overrides.AddMark(&entry, mark, err) {
			entry.Unmarked = r.addTo(entry.Unmarked)
			continue
		}
		entry.Records = r.addTo(entry.Records)
		if len(r.Aliases) > 0 {
			entry.Pinned = overrides.HasAliases
		}
	}
	entry.KPC = t.kpcRows(name)
	return entry
}

// markAt returns the mark that covers what the row gives to name. An alias has none.
func (r row) markAt(name string) (ownership.Mark, error) {
	if r.Name != name {
		return ownership.Mark{}, ownership.ErrNoMark
	}
	return ownership.ParseMark(r.Descr)
}

// addTo merges the row's addresses into sets.
func (r row) addTo(sets record.Sets) record.Sets {
	for value := range strings.FieldsFuncSeq(r.IP, func(c rune) bool { return c == ',' }) {
		sets = sets.With(overrides.AddressSet(value))
	}
	return sets
}

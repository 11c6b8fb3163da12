package opnsense

import (
	"cmp"
	"errors"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend/overrides"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/ownership"
	opnsenseapi "github.com/portico-k8s/portico/internal/remote/opnsense"
)

// row is a host override of either service.
type row struct {
	id, host, domain string
	description      string
	records          record.Sets
	disabled         bool
	aliases          []alias
	// reservation means that the row also gives a DHCP client its address.
	reservation bool
}

// alias is a further name that someone gave a row.
type alias struct {
	name            string
	cname, disabled bool
}

func joinName(host, domain string) string { return dnsname.Fold(strings.Trim(host+"."+domain, ".")) }

func (r row) name() string { return joinName(r.host, r.domain) }

// pin says why the row must not be deleted, or returns "".
func (r row) pin() string {
	if len(r.aliases) > 0 {
		return overrides.HasAliases
	}
	return ""
}

// sameAs reports whether both rows agree in all that Portico writes or heeds, apart from aliases.
func (r row) sameAs(other row) bool {
	return r.name() == other.name() && r.description == other.description && r.records.Equal(other.records) &&
		r.disabled == other.disabled && r.reservation == other.reservation
}

// merged joins sets. Rows that disagree on a TTL give 0, which is never wanted, so that they are rewritten.
func merged(sets, more record.Sets) record.Sets {
	for _, set := range more {
		if earlier, found := sets.Get(set.Type); found && earlier.TTL != set.TTL {
			set.TTL = 0
		}
		sets = sets.With(set)
	}
	return sets
}

// table is a service's saved rows.
type table struct {
	rows map[string][]row
	// aliased holds, by the alias's name, what each alias yields, as a row with the host and domain of its parent.
	aliased map[string][]row
	ids     map[string]bool
	// pending means that the row which flags an unfinished batch is there.
	pending bool
}

func newTable(rows []row) table {
	t := table{rows: map[string][]row{}, aliased: map[string][]row{}, ids: map[string]bool{}}
	for _, r := range rows {
		t.ids[r.id] = true
		if r.id == pendingID {
			t.pending = true
			continue
		}
		t.rows[r.name()] = append(t.rows[r.name()], r)
		for _, a := range r.aliases {
			given := row{host: r.host, domain: r.domain, records: r.records, disabled: r.disabled || a.disabled}
			if a.cname {
				given.records = record.Sets{{Type: record.CNAME, Values: []string{r.name()}}}
			}
			t.aliased[a.name] = append(t.aliased[a.name], given)
		}
	}
	return t
}

// markOf returns the mark that covers a row: that of a row which is taking it over, or else its own.
func (t table) markOf(r row) (ownership.Mark, error) {
	for _, sibling := range t.rows[r.name()] {
		if mark, err := ownership.ParseMark(sibling.description); err == nil && takes(sibling.description, r.id) {
			return mark, nil
		}
	}
	return ownership.ParseMark(r.description)
}

// saved returns what the rows and aliases alone say of a name.
func (t table) saved(name string) record.Entry {
	entry := record.Entry{Name: name}
	for _, r := range t.rows[name] {
		mark, err := t.markOf(r)
		switch {
		case r.disabled:
			entry.Reserved = "it has a disabled row on the firewall; enable or delete that row"
			continue
		case r.reservation && !errors.Is(err, ownership.ErrUnreadableMark): // Even with a mark: a new address would move the DHCP client.
			entry.Reserved = "it is the name of a DHCP reservation"
		case overrides.AddMark(&entry, mark, err):
			entry.Records, entry.Pinned = merged(entry.Records, r.records), cmp.Or(entry.Pinned, r.pin())
			continue
		}
		entry.Unmarked = merged(entry.Unmarked, r.records)
	}
	for _, given := range t.aliased[name] {
		if given.disabled {
			entry.Reserved = "it is a disabled alias of " + given.name() + "; enable or delete that alias"
		} else {
			entry.Unmarked = merged(entry.Unmarked, given.records)
		}
	}
	return entry
}

// byName returns the saved entry of every name.
func (t table) byName() savedNames {
	names := savedNames{}
	for _, source := range []map[string][]row{t.rows, t.aliased} {
		for name := range source {
			names[name] = t.saved(name)
		}
	}
	return names
}

// view is one complete read of a service.
type view struct {
	table
	form    opnsenseapi.Form
	running bool
	// release is read only for Dnsmasq, and only while it runs.
	release string
	// systemDomain is the domain of the firewall's own name, or "" while the service is not running.
	systemDomain string
	// others are the names that the service answers from another source than its rows.
	others map[string]otherName
	// served and zones are Unbound's, and settings are Dnsmasq's.
	served   servedData
	zones    []opnsenseapi.LocalZone
	settings opnsenseapi.Settings
}

type otherName struct {
	// why is the reason that reserves it.
	why     string
	records record.Sets
}

func (v *view) entry(name string) record.Entry {
	entry := v.saved(name)
	// A DHCP client chooses its own name, and must not be able to freeze one that Portico already holds.
	if entry.Mark.IsZero() {
		entry.Reserved = cmp.Or(entry.Reserved, v.others[name].why)
	}
	return entry
}

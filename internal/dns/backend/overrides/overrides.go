// Package overrides holds the rules that the host overrides of pfSense and OPNsense have in common.
// A host override is a row in the firewall's configuration, whose description holds the ownership mark.
package overrides

import (
	"errors"
	"fmt"
	"iter"
	"net/netip"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/ownership/kpc"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// HasAliases is why a row must not be deleted.
const HasAliases = "someone added aliases to its row"

// Entries returns, in order of name, what a backend holds at the names in some lists, which may overlap.
func Entries(at func(name string) record.Entry, lists ...iter.Seq[string]) []record.Entry {
	var names []string
	for _, list := range lists {
		names = slices.AppendSeq(names, list)
	}
	slices.Sort(names)
	var entries []record.Entry
	for _, name := range slices.Compact(names) {
		if entry := at(name); name != "" && !entry.IsEmpty() {
			entries = append(entries, entry)
		}
	}
	return entries
}

// AddMark adds the result of parsing a row's mark to the entry of its name, and reports whether the entry's mark covers the row.
// An unreadable mark, or one of a second owner, reserves the name.
func AddMark(entry *record.Entry, mark ownership.Mark, parseErr error) (covered bool) {
	switch {
	case errors.Is(parseErr, ownership.ErrUnreadableMark):
		entry.Reserved = parseErr.Error()
		return false
	case parseErr != nil:
		return false
	case entry.Mark.IsZero():
		entry.Mark = mark
	case entry.Mark.Owner != mark.Owner: // The targets may differ, since OPNsense rewrites a name's rows one by one.
		entry.Reserved = "its rows are marked by different owners, " + entry.Mark.Owner + " and " + mark.Owner
		return false
	}
	return true
}

// Describe returns the description for a row with a mark. What a person wrote follows the mark, unless that would change its meaning.
func Describe(description string, mark ownership.Mark) string {
	remark := ""
	switch present, err := ownership.ParseMark(description); {
	case err == nil && present.Equal(mark):
		return description
	case err == nil:
		remark = present.Remark(description)
	case errors.Is(err, ownership.ErrNoMark) && description != kpc.Description:
		remark = mark.Remark(description)
	}
	text := strings.TrimSpace(mark.String() + " " + remark)
	if parsed, err := ownership.ParseMark(text); err == nil && parsed.Equal(mark) {
		return text
	}
	return mark.String()
}

// AddressSet returns a row's address as a set. Text that is no address is kept as it is, so that the row stays visible.
func AddressSet(value string) record.Set {
	set := record.Set{Type: record.A}
	if strings.Contains(value, ":") {
		set.Type = record.AAAA
	}
	set.Values = []string{rdata.Canonical(set.Type, value)}
	return set
}

// CheckUnchanged says why a name cannot be written, given what the firewall holds and what the change expects.
func CheckUnchanged(held, before record.Entry) error {
	switch {
	case !record.SameContent(held, before), held.Reserved != "" && before.Reserved == "":
		return backend.ErrChanged
	case held.Reserved != "":
		return errors.New(held.Reserved)
	}
	return nil
}

// CheckEntry refuses a name, a mark or an address that a firewall would save unchecked, and then fail on.
func CheckEntry(entry record.Entry) error {
	if err := dnsname.CheckCanonical(entry.Name); err != nil {
		return err
	}
	text := entry.Mark.String()
	if parsed, err := ownership.ParseMark(text); err != nil || !parsed.Equal(entry.Mark) || !isPrintable(text) {
		return fmt.Errorf("the ownership mark %q cannot be stored: its names must be printable ASCII without spaces", text)
	}
	for _, set := range entry.Records {
		for _, value := range set.Values {
			if set.Type.IsAddress() && !isAddress(set.Type, value) {
				return fmt.Errorf("%q is not an address for an %s record", value, set.Type)
			}
		}
	}
	return nil
}

func isAddress(kind record.Type, value string) bool {
	address, err := netip.ParseAddr(value)
	return err == nil && address.Zone() == "" && address.String() == value && address.Is4() == (kind == record.A)
}

// isPrintable reports whether a text is all printable ASCII.
func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' })
}

// Unrepairable are the names that stayed unserved after a repair. Asking for another would restart the service in a loop.
type Unrepairable []string

// Repairable returns the unserved names that are worth a repair.
func (u Unrepairable) Repairable(unserved []string) []string {
	return slices.DeleteFunc(slices.Clone(unserved), func(name string) bool { return slices.Contains(u, name) })
}

// Describe returns the text of backend.Snapshot's Unrepaired.
func (u Unrepairable) Describe(service string) string {
	if len(u) == 0 {
		return ""
	}
	return fmt.Sprintf("%s does not serve what is saved for %s, even after a repair: look on the firewall for a DHCP name, "+
		"a custom option or a file with that name", service, reconcile.Abbreviate(u, 3))
}

// Retain forgets the names that have been served since, so that they are repaired if they fail again.
func (u *Unrepairable) Retain(unserved []string) {
	*u = slices.DeleteFunc(*u, func(name string) bool { return !slices.Contains(unserved, name) })
}

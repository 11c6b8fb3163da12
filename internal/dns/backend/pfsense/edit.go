package pfsense

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/overrides"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// slot is a row that a change may rewrite, with its position among the rows that give the name.
type slot struct {
	row
	position int
}

// plan turns a change into row edits, or says why this name cannot be written.
func (t table) plan(change record.Write, service v1alpha1.RouterService) (edit, error) {
	name, before, after := change.Name(), change.Before, change.After
	held := t.entry(name)
	if change.AdoptsKPC() && !held.KPC.Equal(before.KPC) {
		return edit{}, backend.ErrChanged
	}
	if err := overrides.CheckUnchanged(held, before); err != nil {
		return edit{}, err
	}
	wanted, err := ipFields(after, service)
	if err != nil {
		return edit{}, err
	}
	slots, parents, err := t.slots(change)
	if err != nil {
		return edit{}, err
	}
	if len(wanted) == 0 && slices.ContainsFunc(slots, slot.hasAliases) {
		if before.Pinned == "" && held.Pinned != "" {
			return edit{}, backend.ErrChanged
		}
		return edit{}, errors.New(overrides.HasAliases + "; remove them on the firewall first")
	}

	planned := edit{Name: name, Seen: []string{}, Parents: parents}
	for _, r := range t.rows[name] {
		planned.Seen = append(planned.Seen, r.Hash)
	}
	fields, unplaced := place(slots, wanted, len(parents) == 0 && change.Replaced().Equal(after.Records))
	for i, s := range slots {
		descr := overrides.Describe(s.Descr, after.Mark)
		if fields[i] == "" {
			planned.Removals = append(planned.Removals, s.position)
		} else if fields[i] != s.IP || descr != s.Descr {
			planned.Updates = append(planned.Updates, update{Position: s.position, IP: fields[i], Descr: descr})
		}
	}
	for _, field := range unplaced {
		planned.Additions = append(planned.Additions, addition{IP: field, Descr: after.Mark.String()})
	}
	return planned, nil
}

func (s slot) hasAliases() bool { return len(s.Aliases) > 0 }

// slots returns the marked rows of a name and those that the change adopts, and the positions of the rows whose alias it adopts.
func (t table) slots(change record.Write) (slots []slot, parents []int, err error) {
	name := change.Name()
	for position, r := range t.rows[name] {
		if _, err := r.markAt(name); err != nil {
			sets := r.addTo(nil)
			staying := sets.Filter(func(set record.Set) bool { return change.After.Unmarked.Has(set.Type) })
			switch {
			case len(staying) == len(sets):
				continue
			case r.Name != name && len(staying) == 0 && change.AdoptsKPC() && r.fromKPC(name):
				parents = append(parents, position)
				continue
			case r.Name != name:
				return nil, nil, fmt.Errorf("it is an alias of %s, which cannot be adopted; remove the alias on the firewall", r.Name)
			case len(staying) > 0:
				return nil, nil, fmt.Errorf("its row also holds %s, which is not being adopted; split the row on the firewall", staying)
			}
		}
		slots = append(slots, slot{row: r, position: position})
	}
	return slots, parents, nil
}

// place gives each slot its ip field, or "" if it is to go, and returns the fields that need new rows.
// When the addresses stay the same, so does the way that they are spread over the rows.
func place(slots []slot, wanted []string, sameAddresses bool) (fields, unplaced []string) {
	fields, unplaced = make([]string, len(slots)), slices.Clone(wanted)
	if sameAddresses && len(wanted) > 0 && !slices.ContainsFunc(slots, func(s slot) bool { return s.IP == "" }) {
		for i, s := range slots {
			fields[i] = s.IP
		}
		return fields, nil
	}
	preferences := []func(s slot, field string) bool{
		func(s slot, field string) bool { return field == s.IP },
		func(s slot, field string) bool {
			return overrides.AddressSet(field).Type == overrides.AddressSet(s.IP).Type
		},
		func(slot, string) bool { return true },
	}
	// Rows with aliases must stay, so they choose first.
	for _, withAliases := range []bool{true, false} {
		for _, suits := range preferences {
			for i, s := range slots {
				choice := slices.IndexFunc(unplaced, func(field string) bool { return suits(s, field) })
				if fields[i] == "" && s.hasAliases() == withAliases && choice >= 0 {
					fields[i] = unplaced[choice]
					unplaced = slices.Delete(unplaced, choice, choice+1)
				}
			}
		}
	}
	for i, s := range slots {
		if fields[i] == "" && s.hasAliases() {
			fields[i] = wanted[0]
		}
	}
	return fields, unplaced
}

// ipFields checks an entry and returns the ip field of each row that it needs: none if it is being removed.
// pfSense validates nothing that arrives by XML-RPC.
func ipFields(entry record.Entry, service v1alpha1.RouterService) ([]string, error) {
	if entry.Mark.IsZero() && len(entry.Records) == 0 {
		return nil, nil
	}
	switch err := overrides.CheckEntry(entry); {
	case err != nil:
		return nil, err
	case dnsname.IsWildcard(entry.Name):
		return nil, errors.New("pfSense host overrides cannot hold wildcards; list the names instead")
	case strings.HasPrefix(entry.Name, "localhost."):
		return nil, errors.New("pfSense also writes a name's first label to /etc/hosts, so this one would redefine localhost; use another")
	}
	var addresses []string
	for _, set := range entry.Records {
		if !set.Type.IsAddress() {
			return nil, fmt.Errorf("pfSense host overrides hold only A and AAAA records, not %s", set.Type)
		}
		addresses = append(addresses, set.Values...)
	}
	if len(addresses) == 0 {
		return nil, errors.New("a pfSense host override needs at least one address")
	}
	if service == v1alpha1.RouterServiceForwarder { // Its form takes one address.
		return addresses, nil
	}
	return []string{strings.Join(addresses, ",")}, nil
}

package opnsense

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/overrides"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/reconcile"
	opnsenseapi "github.com/portico-k8s/portico/internal/remote/opnsense"
)

const (
	// maxText is the limit of a description, and of a TXT row's data.
	maxText = 255
	// takesWord follows a mark while other rows are being taken over, and lists the start of each one's id.
	takesWord = " takes="
	shortID   = 8
)

// edit is the row writes that make one change.
type edit struct {
	change record.Write
	steps  []step
	// done are the steps that may have been saved.
	done []step
	// renumbered are the planned ids of new rows that went in a shared call, in which the firewall chooses others.
	renumbered []string
}

func (e *edit) replaceID(planned, actual string) {
	for _, s := range e.steps {
		for _, r := range []*row{s.before, s.after} {
			if r != nil && r.id == planned {
				r.id = actual
			}
		}
	}
}

// step adds a row if before is nil, and deletes one if after is nil.
type step struct {
	before, after *row
	// restore is what undoes an update or a deletion. It is set when the step is made.
	restore opnsenseapi.Fields
}

func (s step) id() string {
	if s.before != nil {
		return s.before.id
	}
	return s.after.id
}

// altersAnswers is false for an edit that only writes marks, and so needs no restart.
func (e *edit) altersAnswers() bool {
	return slices.ContainsFunc(e.steps, func(s step) bool {
		return s.before == nil || s.after == nil || !s.before.records.Equal(s.after.records)
	})
}

// plan turns a change into row writes, or says why this name cannot be written.
func (v *view) plan(change record.Write, d daemon) (*edit, error) {
	before, after, held := change.Before, change.After, v.entry(change.Name())
	removes := change.Action() == reconcile.Remove
	switch err := overrides.CheckUnchanged(held, before); {
	case removes && held.Pinned != "" && before.Pinned == "":
		return nil, backend.ErrChanged
	case err != nil:
		return nil, err
	case removes && held.Pinned != "":
		return nil, fmt.Errorf("%s; undo that on the firewall first", held.Pinned)
	case !removes:
		if err := checkEntry(after, d.capabilities(v.form, v.release)); err != nil {
			return nil, err
		}
		if err := d.check(after); err != nil {
			return nil, err
		}
	}
	slots, err := v.slots(change)
	if err != nil {
		return nil, err
	}
	steps, err := v.place(slots, after)
	if err != nil {
		return nil, err
	}
	return &edit{change: change, steps: v.announceTakeover(steps, after.Mark)}, nil
}

// slots returns the marked rows of a name and those that the change adopts, pinned ones first.
func (t table) slots(change record.Write) ([]row, error) {
	adopted := func(set record.Set) bool { return !change.After.Unmarked.Has(set.Type) }
	for _, given := range t.aliased[change.Name()] {
		if slices.ContainsFunc(given.records, adopted) {
			return nil, fmt.Errorf("it is an alias of %s, which cannot be adopted; remove the alias on the firewall", given.name())
		}
	}
	var pinned, free []row
	for _, r := range t.rows[change.Name()] {
		if _, err := t.markOf(r); err != nil {
			taken := len(r.records.Filter(adopted))
			if taken == 0 {
				continue
			}
			if taken < len(r.records) {
				return nil, fmt.Errorf("only a part of its row, %s, is being adopted; split the row on the firewall", r.records)
			}
		}
		if r.pin() != "" {
			pinned = append(pinned, r)
		} else {
			free = append(free, r)
		}
	}
	return append(pinned, free...), nil
}

// singles splits sets into one set for each value.
func singles(sets record.Sets) []record.Set {
	var all []record.Set
	for _, set := range sets {
		for _, value := range set.Values {
			all = append(all, record.Set{Type: set.Type, Values: []string{value}, TTL: set.TTL})
		}
	}
	return all
}

func holds(sets record.Sets, single record.Set) bool {
	return sets.Contains(single.Type, single.Values[0])
}

// place spreads the wanted records over the slots and new rows. Deletions come last, so the name is never without a row.
func (t table) place(slots []row, wanted record.Entry) ([]step, error) {
	unplaced, filled := singles(wanted.Records), make([]record.Sets, len(slots))
	fill := func(i int, suits func(record.Set) bool) bool {
		choice := slices.IndexFunc(unplaced, suits)
		if choice >= 0 {
			filled[i] = filled[i].With(unplaced[choice])
			unplaced = slices.Delete(unplaced, choice, choice+1)
		}
		return choice >= 0
	}
	// Rows that must stay choose first. Each keeps its values if it can, or else at least its types.
	for _, pinned := range []bool{true, false} {
		for i, slot := range slots {
			for (slot.pin() != "") == pinned && fill(i, func(single record.Set) bool { return holds(slot.records, single) }) {
			}
		}
		for i, slot := range slots {
			for _, set := range slot.records {
				if (slot.pin() != "") == pinned && !filled[i].Has(set.Type) {
					fill(i, func(single record.Set) bool { return single.Type == set.Type })
				}
			}
		}
	}

	var steps, deletions []step
	for i, slot := range slots {
		if len(filled[i]) == 0 && slot.pin() != "" && !fill(i, func(single record.Set) bool { return single.Type.IsAddress() }) {
			addresses := singles(wanted.Records.Filter(func(set record.Set) bool { return set.Type.IsAddress() }))
			if len(addresses) == 0 {
				return nil, fmt.Errorf("%s, which would be left without an address; undo that on the firewall first", slot.pin())
			}
			filled[i] = addresses[:1] // A second row with this address changes no answer.
		}
		updated := slot
		updated.records, updated.description = filled[i], describe(slot.description, wanted.Mark)
		if len(filled[i]) == 0 {
			deletions = append(deletions, step{before: &slot})
		} else if !updated.sameAs(slot) {
			steps = append(steps, step{before: &slot, after: &updated})
		}
	}
	for _, single := range unplaced {
		added := row{id: t.freeID(wanted, single), description: wanted.Mark.String(), records: record.Sets{single}}
		added.host, added.domain = splitName(wanted.Name)
		steps = append(steps, step{after: &added})
	}
	return append(steps, deletions...), nil
}

// describe drops the list that announceTakeover put in a description.
func describe(description string, mark ownership.Mark) string {
	description = strings.Replace(description, takesWord+takenList(description), "", 1)
	return fitted(mark.String(), overrides.Describe(description, mark))
}

// fitted cuts off as much of the remark after a mark as does not fit.
func fitted(mark, text string) string {
	if runes := []rune(text); len(runes) > maxText && len(mark) <= maxText {
		return strings.TrimSpace(string(runes[:maxText]))
	}
	return text
}

// announceTakeover has the first write claim the rows that later ones take over.
// Otherwise an interruption would leave a name that is half ours, which nobody may touch.
func (t table) announceTakeover(steps []step, mark ownership.Mark) []step {
	if len(steps) < 2 || steps[0].after == nil {
		return steps
	}
	var ids []string
	for _, s := range steps[1:] {
		if s.before == nil || len(s.before.id) < shortID {
			continue
		}
		if present, _ := ownership.ParseMark(s.before.description); present.Owner != mark.Owner {
			ids = append(ids, s.before.id[:shortID])
		}
	}
	first, announced := *steps[0].after, mark.String()+takesWord+strings.Join(ids, ",")
	if len(ids) == 0 || len(announced) > maxText {
		return steps
	}
	first.description = fitted(announced, strings.TrimSpace(announced+" "+mark.Remark(first.description)))
	return slices.Concat([]step{{before: steps[0].before, after: &first}}, steps[1:], []step{{before: &first, after: steps[0].after}})
}

func takes(description, id string) bool {
	return len(id) >= shortID && slices.Contains(strings.Split(takenList(description), ","), id[:shortID])
}

func takenList(description string) string {
	_, rest, _ := strings.Cut(description, takesWord)
	list, _, _ := strings.Cut(rest, " ")
	return list
}

// freeID gives the same id to the same new row, so that a write which lands late cannot make a second one.
func (t table) freeID(entry record.Entry, single record.Set) string {
	for attempt := 0; ; attempt++ {
		sum := sha256.Sum256(fmt.Appendln(nil, entry.Mark.Owner, entry.Name, single.Type, single.Values[0], attempt))
		sum[6], sum[8] = sum[6]&0x0f|0x40, sum[8]&0x3f|0x80 // OPNsense takes only the form of version 4.
		if id := fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16]); !t.ids[id] {
			return id
		}
	}
}

// splitName makes the first label the host, and with it all up to the last underscore, which a domain cannot hold.
func splitName(name string) (host, domain string) {
	from := 0
	if !dnsname.IsWildcard(name) {
		from = max(0, strings.LastIndex(name, "_"))
	}
	dot := strings.Index(name[from:], ".")
	if dot < 0 {
		return "", name
	}
	return name[:from+dot], name[from+dot+1:]
}

// checkEntry refuses what the service of this release cannot hold.
func checkEntry(entry record.Entry, can record.Capabilities) error {
	switch err := overrides.CheckEntry(entry); {
	case err != nil:
		return err
	case len(entry.Records) == 0:
		return errors.New("a host override needs at least one record")
	case dnsname.IsWildcard(entry.Name) && !can.Wildcards:
		return errors.New("this release of OPNsense holds no wildcards here; update to 25.1.8 or later, or list the names instead")
	}
	for _, set := range entry.Records {
		switch {
		case !slices.Contains(can.Types, set.Type):
			return fmt.Errorf("these host overrides hold only the types %s, not %s", can.Types, set.Type)
		case set.TTL < can.MinTTL || set.TTL > can.MaxTTL:
			return fmt.Errorf("these host overrides cannot hold a TTL of %d", set.TTL)
		}
		if err := can.Exclusions.Check(entry.Name, set); err != nil {
			return err
		}
	}
	return nil
}

package ledger

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/ownership"
)

// line is what the ledger says of one name. The zero line says nothing.
type line struct {
	Mark string `json:"mark,omitempty"`
	// Records are as they were sent, with digests for the values of properties.
	Records record.Sets `json:"records,omitempty"`
	// ListedTTL has the TTLs that the backend made of those sent, where they differ.
	ListedTTL map[record.Type]uint32 `json:"listedTTL,omitempty"`
	// Pending is a write that may or may not have been made, wholly or in part.
	Pending *pending `json:"pending,omitempty"`
}

type pending struct {
	Mark    string      `json:"mark"`
	Records record.Sets `json:"records"`
}

func (l line) isZero() bool { return l.Mark == "" && l.Pending == nil }

// markOf takes text that was checked when its document was read.
func markOf(text string) ownership.Mark {
	mark, _ := ownership.ParseMark(text)
	return mark
}

func (l line) check() (err error) {
	if l.Mark != "" || l.Pending == nil {
		_, err = ownership.ParseMark(l.Mark)
	}
	if err == nil && l.Pending != nil {
		_, err = ownership.ParseMark(l.Pending.Mark)
	}
	return err
}

// awaits reports whether a DNSTarget has begun a write, and not recorded its outcome.
func (l line) awaits(target string) bool {
	return l.Pending != nil && markOf(l.Pending.Mark).Target == target
}

func (l line) covers(kind record.Type, value string) bool {
	return l.Records.Contains(kind, value) || (l.Pending != nil && l.Pending.Records.Contains(kind, value))
}

// marked gives what a backend lists at the line's name its mark, and moves the records that the line covers under it.
// A mark that the backend stores itself comes first.
func (l line) marked(listed record.Entry) record.Entry {
	if l.isZero() || !listed.Mark.IsZero() {
		return listed
	}
	entry := listed
	entry.Mark, entry.Unmarked = markOf(l.Mark), nil
	for _, set := range listed.Unmarked {
		own, foreign := l.asSent(set), set
		own.Values = slices.DeleteFunc(slices.Clone(set.Values), func(value string) bool { return !l.covers(set.Type, value) })
		foreign.Values = slices.DeleteFunc(slices.Clone(set.Values), func(value string) bool { return l.covers(set.Type, value) })
		if len(own.Values) > 0 {
			entry.Records = entry.Records.With(own)
		}
		if len(foreign.Values) > 0 {
			entry.Unmarked = entry.Unmarked.With(foreign)
		}
	}
	if l.Pending != nil && len(entry.Records) > 0 && (l.Mark == "" || entry.Records.SameValues(l.Pending.Records)) {
		entry.Mark = markOf(l.Pending.Mark)
	}
	entry.Edited = l.Pending == nil && len(entry.Unmarked) > 0 && entry.Records.Count() < l.Records.Count()
	return entry
}

// asSent gives a listed set the settings that were sent, so that a backend that alters them causes no endless updates.
// A TTL that has changed since then stays as it is listed, and so is repaired.
func (l line) asSent(listed record.Set) record.Set {
	sent, _ := l.Records.Get(listed.Type)
	if ttl, altered := l.ListedTTL[listed.Type]; altered && ttl == listed.TTL {
		listed.TTL = sent.TTL
	}
	listed.Properties = sent.Properties
	return listed
}

// settled replaces a pending write by as much of it as the backend lists.
func (l line) settled(listed record.Entry) line {
	if l.Pending == nil {
		return l
	}
	entry := l.marked(listed)
	next := lineOf(entry, listed)
	if !next.isZero() && !entry.Records.SameValues(l.Pending.Records) {
		next.Records = l.withRecords(next.Records)
	}
	return next
}

// withRecords adds the line's values. They stay until a write has succeeded, since a backend that fails may also list too little.
func (l line) withRecords(records record.Sets) record.Sets {
	for _, set := range l.Records {
		records = records.With(set)
	}
	return records
}

// before returns the line that must be stored before a change is sent. One that adds no value needs no other than l.
func (l line) before(change record.Write) line {
	adds := func(set record.Set) bool {
		return slices.ContainsFunc(set.Values, func(value string) bool { return !change.Before.Records.Contains(set.Type, value) })
	}
	if !slices.ContainsFunc(change.After.Records, adds) {
		return l
	}
	next := line{
		Records: l.withRecords(digested(change.Replaced())), ListedTTL: l.ListedTTL,
		Pending: &pending{Mark: change.After.Mark.String(), Records: digested(change.After.Records)},
	}
	if !change.Before.Mark.IsZero() {
		next.Mark = change.Before.Mark.String()
	}
	return next
}

// lineOf returns the line of an entry that is written, given what the backend lists for it.
func lineOf(entry, listed record.Entry) line {
	if entry.Mark.IsZero() || !listed.Mark.IsZero() {
		return line{}
	}
	made := line{Mark: entry.Mark.String(), Records: digested(entry.Records)}
	for _, set := range entry.Records {
		if found, _ := listed.Unmarked.Get(set.Type); found.TTL != set.TTL {
			if made.ListedTTL == nil {
				made.ListedTTL = map[record.Type]uint32{}
			}
			made.ListedTTL[set.Type] = found.TTL
		}
	}
	return made
}

func digested(records record.Sets) record.Sets {
	records = slices.Clone(records)
	for i := range records {
		records[i].Properties = record.DigestProperties(records[i].Properties)
	}
	return records
}

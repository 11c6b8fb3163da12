package rfc2136

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// maxBatchSize leaves room in a TCP message for the header, the zone and the signature.
const maxBatchSize = dns.MaxMsgSize - 1024

// update is one name's part of an UPDATE message. It is written whole or not at all.
type update struct {
	zone   *zone
	change *record.Write
	marks  txtmark.Edit

	prerequisites, deletions, additions []dns.RR
	// size is in bytes, without compression.
	size int
	// err is the first value that could not be encoded.
	err error
}

// cnameConflicts are all the types beside which a server ignores a new CNAME.
var cnameConflicts = slices.DeleteFunc(slices.Sorted(maps.Keys(dns.TypeToString)), func(rrtype uint16) bool {
	isMeta := rrtype == dns.TypeNone || rrtype == dns.TypeOPT || rrtype == dns.TypeReserved || (128 <= rrtype && rrtype <= 255)
	return isMeta || isDNSSEC(rrtype)
})

// newUpdate says in the terms of RFC 2136 what a change does and what it relies on.
func newUpdate(z *zone, change *record.Write) (*update, error) {
	marks, err := z.marks.Edit(*change)
	if err != nil {
		return nil, err
	}
	name, after, replaced := change.Name(), change.After.Records, change.Replaced()
	kept := change.Before.Unmarked.Filter(func(set record.Set) bool { return !replaced.Has(set.Type) })
	if err := cmp.Or(rdata.CheckAlias(after, kept), rdata.CheckUnmarked(*change)); err != nil {
		return nil, err
	}
	u := &update{zone: z, change: change, marks: marks}
	for _, set := range replaced {
		u.require(name, set)
		if next, _ := after.Get(set.Type); !next.Equal(set) {
			u.deletions = append(u.deletions, bare(name, dns.StringToType[string(set.Type)], dns.ClassANY))
		}
	}
	for _, set := range after {
		if old, _ := replaced.Get(set.Type); !old.Equal(set) {
			u.additions = append(u.additions, u.encode(name, set)...)
		}
	}
	u.forbidConflicts(replaced, kept)
	u.editMarks()

	for _, section := range [][]dns.RR{u.prerequisites, u.deletions, u.additions} {
		for _, rr := range section {
			u.size += dns.Len(rr)
		}
	}
	if u.err == nil && u.size > maxBatchSize {
		u.err = errors.New("its old and new records do not fit one DNS message; use fewer or shorter values")
	}
	return u, u.err
}

// forbidConflicts demands that nothing has appeared at the name that the new records would join or be hidden by.
// A server that finds a CNAME beside other data drops the addition and still reports success.
func (u *update) forbidConflicts(replaced, kept record.Sets) {
	name, after := u.change.Name(), u.change.After.Records
	conflicts := []uint16{dns.TypeA, dns.TypeAAAA, dns.TypeCNAME, dns.TypeNS}
	switch {
	case len(after) == 0 || replaced.Has(record.CNAME):
		return // A CNAME that is still there is alone.
	case len(replaced) == 0 && (after.Has(record.CNAME) || (len(kept) == 0 && !u.zone.signed)):
		conflicts = []uint16{dns.TypeANY} // One prerequisite costs the server less than one for each type.
	case after.Has(record.CNAME):
		conflicts = cnameConflicts // No prerequisite says "nothing but these".
	default:
		for _, set := range after {
			if !set.Type.IsAddress() {
				conflicts = append(conflicts, dns.StringToType[string(set.Type)])
			}
		}
	}
	for _, rrtype := range conflicts {
		if kind := record.Type(dns.TypeToString[rrtype]); !replaced.Has(kind) && !kept.Has(kind) {
			u.forbid(name, rrtype)
		}
	}
}

func (u *update) editMarks() {
	for _, old := range u.marks.Old {
		u.require(old.Name, markSet(old))
		if !u.marks.Unchanged() {
			u.deletions = append(u.deletions, bare(old.Name, dns.TypeTXT, dns.ClassANY))
		}
	}
	mark := u.marks.New
	if mark.Name == "" || u.marks.Unchanged() {
		return
	}
	if len(u.marks.Old) == 0 {
		u.forbid(mark.Name, dns.TypeANY)
	}
	u.additions = append(u.additions, u.encode(mark.Name, markSet(mark))...)
}

func markSet(mark txtmark.Stored) record.Set {
	return record.Set{Type: record.TXT, Values: []string{mark.Text}, TTL: txtmark.TTL}
}

// require demands that a set is stored with exactly these values (RFC 2136, section 2.4.2).
func (u *update) require(name string, set record.Set) {
	set.TTL = 0
	for i, rr := range u.encode(name, set) {
		if text, isText := rr.(*dns.TXT); isText {
			for _, odd := range u.zone.unusualTXT[name] {
				if rdata.Value(odd) == set.Values[i] {
					text.Txt = odd.Txt
				}
			}
		}
		u.prerequisites = append(u.prerequisites, rr)
	}
}

// forbid demands that a name has no records of a type, or none at all for ANY (sections 2.4.3 and 2.4.5).
func (u *update) forbid(name string, rrtype uint16) {
	u.prerequisites = append(u.prerequisites, bare(name, rrtype, dns.ClassNONE))
}

func (u *update) encode(name string, set record.Set) []dns.RR {
	records, err := rdata.New(name, set)
	if u.err == nil {
		u.err = err
	}
	return records
}

// bare returns a record without data, whose class says what is meant.
func bare(name string, rrtype, class uint16) dns.RR {
	return &dns.ANY{Hdr: dns.RR_Header{Name: name + ".", Rrtype: rrtype, Class: class}}
}

// commit notes that the server has made the update.
func (u *update) commit() {
	u.zone.marks.Commit(*u.change, u.marks)
	if u.change.Before.IsEmpty() {
		u.zone.names++
	}
	for _, rr := range u.deletions {
		if rr.Header().Rrtype == dns.TypeTXT {
			delete(u.zone.unusualTXT, dnsname.Fold(rr.Header().Name))
		}
	}
}

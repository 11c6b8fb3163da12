// Package record holds the record sets that claims, plans and backends exchange. Every name in it is canonical.
package record

import (
	"slices"

	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// Entry is everything that a backend holds at one name.
type Entry struct {
	Name string
	// Mark is the ownership mark at this name, whoever wrote it.
	Mark ownership.Mark
	// Records are those that Mark covers. There may be none, if someone removed them and left the mark.
	Records Sets
	// Unmarked are the other records at this name.
	Unmarked Sets
	// Edited is true if a value that a ledger has for this name is gone, so that Unmarked may hold what someone put in its place.
	Edited bool
	// Reserved, when set, says why nothing at this name may be written,
	// such as "it is the firewall's own name".
	Reserved string
	// Pinned, when set, says why Records may be changed but not removed,
	// such as "someone added aliases to its row".
	Pinned string
	// KPC, when set, is the part of Unmarked that carries the description of kubernetes-pfsense-controller.
	KPC *KPCRows
}

// KPCRows are host overrides and aliases that some installation of kubernetes-pfsense-controller made.
type KPCRows struct {
	// Types are those of the unmarked sets to which nothing else adds.
	Types []Type
	// Names are those of the rows: the entry's own, or for an alias that of its parent.
	Names []string
}

// Equal also takes nil.
func (r *KPCRows) Equal(other *KPCRows) bool {
	if r == nil || other == nil {
		return r == other
	}
	return slices.Equal(r.Types, other.Types) && slices.Equal(r.Names, other.Names)
}

// SameContent reports whether two entries have the same mark and records.
func SameContent(a, b Entry) bool {
	return a.Mark.Equal(b.Mark) && a.Records.Equal(b.Records) && a.Unmarked.Equal(b.Unmarked)
}

// IsEmpty reports whether the backend holds nothing at this name.
func (e Entry) IsEmpty() bool {
	return e.Mark.IsZero() && len(e.Records) == 0 && len(e.Unmarked) == 0 && e.Reserved == ""
}

// All returns the records at this name, marked or not.
func (e Entry) All() Sets {
	all := e.Records
	for _, set := range e.Unmarked {
		all = all.With(set)
	}
	return all
}

// Write turns one name from Before, as last read or written, into After.
//
// After has a zero Mark and no Records when the name is to be removed. A set that is in Before.Unmarked
// and missing from After.Unmarked is being adopted: it is treated as if it were in Before.Records.
// All other unmarked records stay exactly as they are.
type Write struct {
	Before, After Entry
}

// Name returns the name that changes.
func (w Write) Name() string { return w.After.Name }

// AdoptsKPC reports whether what is being adopted is Before.KPC, which After then lacks.
func (w Write) AdoptsKPC() bool {
	return w.Before.KPC != nil && w.After.KPC == nil && !w.After.Mark.IsZero()
}

// Action returns what the write does to the name.
func (w Write) Action() reconcile.Action {
	switch {
	case w.After.Mark.IsZero():
		return reconcile.Remove
	case w.Before.Mark.IsZero() && len(w.Replaced()) == 0:
		return reconcile.Create
	}
	return reconcile.Update
}

// Replaced returns the records that After.Records takes the place of: the marked ones and those being adopted.
func (w Write) Replaced() Sets {
	replaced := w.Before.Records
	for _, set := range w.Before.Unmarked {
		if !w.After.Unmarked.Has(set.Type) {
			replaced = replaced.With(set)
		}
	}
	return replaced
}

// Capabilities says what a backend can store. Plans hold, and compare, nothing else.
type Capabilities struct {
	Types     []Type
	Wildcards bool
	// NoWildcardAlias means that a wildcard cannot be a CNAME, and OneWildcardAddress that it answers with one address of each family.
	NoWildcardAlias, OneWildcardAddress bool
	// NamesHideWildcards means that a wildcard does not answer for a name with any record at or below it, as in RFC 4592.
	NamesHideWildcards bool
	TTL                bool
	// TTLOnlyPointing means that only addresses and aliases have one.
	TTLOnlyPointing bool
	// MinTTL and MaxTTL bound the TTL, unless they are 0.
	MinTTL, MaxTTL uint32
	// AutomaticTTL, unless 0, is a value outside those bounds that leaves the TTL to the backend. Proxied records have it.
	AutomaticTTL uint32
	// Proxy and Properties say whether Set.Proxied and Set.Properties are stored.
	Proxy, Properties bool
	// AliasBesideOthers means that a CNAME can share its name with MX, TXT and the like.
	AliasBesideOthers bool
	// AliasRecords, unless empty, says that Set.AliasRecord is stored. It lists the domains of the hosts that get alias records unasked.
	AliasRecords []string `json:",omitempty"`
	// Exclusions are the records that it cannot store although it has their type.
	Exclusions Exclusions
	// SetLimits bound what the claims on one name may add up to. One claim with too many addresses gets the first.
	SetLimits SetLimits
	// MaxMark, unless 0, is the length of the longest mark that it stores.
	MaxMark int
}

// StoresTTL reports whether records of a type have a TTL.
func (c Capabilities) StoresTTL(t Type) bool { return c.TTL && (t.Points() || !c.TTLOnlyPointing) }

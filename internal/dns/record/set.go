package record

import (
	"cmp"
	"slices"
	"strings"
)

// Type is a record type in its usual spelling. A backend may report any; Portico writes those below.
type Type string

// The types that Portico writes, and the canonical form of their values.
const (
	A     Type = "A"     // as netip.Addr prints it
	AAAA  Type = "AAAA"  // as netip.Addr prints it
	CNAME Type = "CNAME" // a canonical name
	MX    Type = "MX"    // "10 mail.example"
	SRV   Type = "SRV"   // "0 5 443 host.example"; the root is "."
	TXT   Type = "TXT"   // the text itself: unquoted, unescaped, its strings joined
)

// Types lists them.
var Types = []Type{A, AAAA, CNAME, MX, SRV, TXT}

// IsAddress reports whether the type is A or AAAA.
func (t Type) IsAddress() bool { return t == A || t == AAAA }

// Points reports whether the type says where a name's traffic goes: an address or an alias.
func (t Type) Points() bool { return t.IsAddress() || t == CNAME }

// Set is all records of one type at one name.
type Set struct {
	Type Type `json:"type"`
	// Values are sorted and distinct.
	Values []string `json:"values"`
	// TTL is in seconds, and 0 on a backend that stores none.
	TTL uint32 `json:"ttl,omitempty"`
	// Proxied is true if the backend answers with its own addresses and passes the traffic on.
	Proxied bool `json:"proxied,omitempty"`
	// AliasRecord is true for a CNAME that Route 53 stores as alias records, which answer with the target's addresses. It has no TTL.
	AliasRecord bool `json:"aliasRecord,omitempty"`
	// Properties are settings for a webhook provider, as url.Values encodes them. In a set that was read, digests may stand for their values.
	Properties string `json:"properties,omitempty"`
}

// Equal reports whether both sets say the same.
func (s Set) Equal(other Set) bool {
	return s.Type == other.Type && s.TTL == other.TTL && s.Proxied == other.Proxied && s.AliasRecord == other.AliasRecord &&
		sameProperties(s.Properties, other.Properties) && slices.Equal(s.Values, other.Values)
}

// Sets is the records of one name, sorted by type. Its methods never change the receiver, so values can be shared.
type Sets []Set

// Get returns the set of one type.
func (s Sets) Get(t Type) (Set, bool) {
	for _, set := range s {
		if set.Type == t {
			return set, true
		}
	}
	return Set{}, false
}

// Has reports whether there is a set of this type.
func (s Sets) Has(t Type) bool {
	_, ok := s.Get(t)
	return ok
}

// Contains reports whether the set of a type has a value.
func (s Sets) Contains(t Type, value string) bool {
	set, _ := s.Get(t)
	return slices.Contains(set.Values, value)
}

// SameValues is Equal without the TTLs and settings.
func (s Sets) SameValues(other Sets) bool {
	return slices.EqualFunc(s, other, func(a, b Set) bool { return a.Type == b.Type && slices.Equal(a.Values, b.Values) })
}

// With returns the sets with more values merged in. Of two TTLs the shorter wins, and of other settings the earlier.
func (s Sets) With(added Set) Sets {
	i, found := slices.BinarySearchFunc(s, added.Type, func(set Set, t Type) int { return cmp.Compare(set.Type, t) })
	rest := s[i:]
	if len(added.Values) > 1 {
		added.Values = slices.Compact(slices.Sorted(slices.Values(added.Values)))
	}
	if found {
		added.Values = union(s[i].Values, added.Values)
		if added.AliasRecord != s[i].AliasRecord {
			added.TTL, added.AliasRecord = s[i].TTL, s[i].AliasRecord
		}
		added.TTL, added.Proxied, added.Properties = min(added.TTL, s[i].TTL), s[i].Proxied, s[i].Properties
		rest = s[i+1:]
	}
	return slices.Concat(s[:i], Sets{added}, rest)
}

// union merges two lists that are sorted and distinct. Sorting again would make a name that grows value by value costly.
func union(values, more []string) []string {
	if len(more) == 0 {
		return values
	}
	merged := make([]string, 0, len(values)+len(more))
	for _, value := range more {
		i, found := slices.BinarySearch(values, value)
		merged, values = append(merged, values[:i]...), values[i:]
		if !found {
			merged = append(merged, value)
		}
	}
	return append(merged, values...)
}

// Count returns the number of records.
func (s Sets) Count() (count int) {
	for _, set := range s {
		count += len(set.Values)
	}
	return count
}

// Filter returns the sets that pass keep.
func (s Sets) Filter(keep func(Set) bool) Sets {
	drop := func(set Set) bool { return !keep(set) }
	if !slices.ContainsFunc(s, drop) {
		return s
	}
	return slices.DeleteFunc(slices.Clone(s), drop)
}

// Equal reports whether both say the same.
func (s Sets) Equal(other Sets) bool {
	return slices.EqualFunc(s, other, Set.Equal)
}

// String returns text such as "A 192.0.2.1,192.0.2.2 AAAA 2001:db8::1".
func (s Sets) String() string {
	words := make([]string, 0, 2*len(s))
	for _, set := range s {
		words = append(words, string(set.Type), strings.Join(set.Values, ","))
		if set.Proxied {
			words = append(words, "(proxied)")
		}
		if set.AliasRecord {
			words = append(words, "(alias record)")
		}
	}
	return strings.Join(words, " ")
}

package builtin

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/portico-k8s/portico/internal/dns/backend/builtin/authority"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/ownership"
)

// storedName is everything that a shard holds at one name.
type storedName struct {
	Mark    string      `json:"mark,omitempty"`
	Records record.Sets `json:"records,omitempty"`
	// Unmarked records were added by hand.
	Unmarked record.Sets `json:"unmarked,omitempty"`
}

// member returns the stored form, which has no value if there is nothing to store.
func (s storedName) member(name string) member {
	if s.Mark == "" && len(s.Records)+len(s.Unmarked) == 0 {
		return member{name: name}
	}
	return member{name, marshal(s)}
}

func (s storedName) entry(name string) record.Entry {
	if s.Mark == "" {
		return record.Entry{Name: name, Unmarked: merge(s.Records, s.Unmarked)}
	}
	mark, err := ownership.ParseMark(s.Mark)
	if err != nil {
		return record.Entry{Name: name, Unmarked: merge(s.Records, s.Unmarked), Reserved: ownership.ErrUnreadableMark.Error()}
	}
	return record.Entry{Name: name, Mark: mark, Records: merge(s.Records, nil), Unmarked: merge(s.Unmarked, nil)}
}

// merge also sorts the sets and their values, since a document may have been edited by hand.
func merge(some, more record.Sets) record.Sets {
	var merged record.Sets
	for _, set := range slices.Concat(some, more) {
		merged = merged.With(set)
	}
	return merged
}

// compile checks that the name can be stored and served.
func (s storedName) compile(name string) (authority.Name, error) {
	if err := errors.Join(dnsname.CheckCanonical(name), rdata.CheckAlias(s.Records, s.Unmarked)); err != nil {
		return authority.Name{}, err
	}
	sets := slices.Concat(s.Records, s.Unmarked)
	for i, set := range sets {
		switch {
		case sets[:i].Has(set.Type):
			return authority.Name{}, fmt.Errorf("it would have two sets of %s records; remove one", set.Type)
		case slices.ContainsFunc(set.Values, func(value string) bool { return !utf8.ValidString(value) }):
			return authority.Name{}, fmt.Errorf("a %s value is not UTF-8, which JSON cannot hold", set.Type)
		}
	}
	return authority.Compile(name, sets)
}

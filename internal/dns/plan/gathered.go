package plan

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dns/record"
)

// gathered holds addresses that join their sets at the end of a merge. Adding thousands one by one would copy the set each time.
type gathered map[string]record.Type

// split takes from more the addresses of the families that records has. It returns those that are new, and the rest of more.
func (g gathered) split(records, more record.Sets) (fresh, rest record.Sets) {
	if len(records) == 0 {
		return nil, more
	}
	rest = slices.Clone(more)
	for i, set := range more {
		present, found := records.Get(set.Type)
		if !found || !set.Type.IsAddress() {
			continue
		}
		rest[i].Values = nil
		set.Values = slices.DeleteFunc(slices.Clone(set.Values), func(value string) bool {
			_, found := slices.BinarySearch(present.Values, value)
			return found || g[value] != ""
		})
		if len(set.Values) > 0 {
			fresh = append(fresh, set)
		}
	}
	return fresh, rest
}

func (g gathered) add(fresh record.Sets) {
	for _, set := range fresh {
		for _, value := range set.Values {
			g[value] = set.Type
		}
	}
}

// moveInto returns records with the addresses, and forgets them.
func (g gathered) moveInto(records record.Sets) record.Sets {
	for _, set := range records {
		set.Values = nil
		for value, family := range g {
			if family == set.Type {
				set.Values = append(set.Values, value)
			}
		}
		if len(set.Values) > 0 {
			records = records.With(set)
		}
	}
	clear(g)
	return records
}

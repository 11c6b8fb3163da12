package claim

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/source"
)

// DeferTo has Claims set Elsewhere on what these selectors claim too. It is for a backend that passes on the queries it has no record for.
func (s *Selector) DeferTo(authorities []*Selector) { s.authorities = authorities }

// markElsewhere passes over an object that has only addresses, which every backend stores.
func (s *Selector) markElsewhere(one source.Object, objects source.Objects, result *Result) {
	hasOtherTypes := func(c Claim) bool {
		return slices.ContainsFunc(c.Records, func(set record.Set) bool { return !set.Type.IsAddress() })
	}
	if len(s.authorities) == 0 || !slices.ContainsFunc(result.Claims, hasOtherTypes) {
		return
	}
	for _, authority := range s.authorities {
		theirs, published := authority.ownClaims(one, objects), map[string]record.Sets{}
		result.Read = append(result.Read, theirs.Read...)
		for _, c := range theirs.Claims {
			if _, covered := dnsname.Enclosing(c.Name, authority.domains); covered && len(c.Records) > 0 {
				published[c.Name] = c.Records
			}
		}
		for i, c := range result.Claims {
			if records, found := published[c.Name]; found && records.SameValues(c.Records) {
				result.Claims[i].Elsewhere = true
			}
		}
	}
}

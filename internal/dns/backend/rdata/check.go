package rdata

import (
	"errors"
	"fmt"

	"github.com/portico-k8s/portico/internal/dns/record"
)

// CheckAlias says why one name cannot hold both groups of records, if it cannot (RFC 2181, section 10.1).
func CheckAlias(records, others record.Sets) error {
	alias, found := records.Get(record.CNAME)
	if !found {
		alias, found = others.Get(record.CNAME)
	}
	if alias.AliasRecord { // It takes the place of addresses only.
		points := func(set record.Set) bool { return set.Type.Points() }
		records, others = records.Filter(points), others.Filter(points)
	}
	if found && (len(alias.Values) > 1 || len(records)+len(others) > 1) {
		return errors.New("a CNAME cannot share its name with another record; remove one of them or use another name")
	}
	return nil
}

// CheckUnmarked says why a change would add to a set that stays somebody else's, if it would.
func CheckUnmarked(change record.Write) error {
	for _, set := range change.After.Records {
		if change.After.Unmarked.Has(set.Type) {
			return fmt.Errorf("it already has %s records that are not Portico's; remove or adopt them", set.Type)
		}
	}
	return nil
}

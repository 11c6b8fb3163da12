package opnsense

import (
	"errors"
	"math"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

var (
	errCulprit = errors.New("the DNS service did not start with this change, so it was undone; " +
		"mend the cause, which is in the service's log on the firewall, then restart Portico or change the record")
	errSuspect = errors.New("the DNS service did not start with a batch that held this change; it waits to be tried in a smaller one")
)

// suspects are the changes of batches that stopped the service, by name. Sending the same batch again would stop
// it again, so they go in ever smaller ones until the culprit stands alone, and that is not sent again.
type suspects map[string]suspect

type suspect struct {
	records record.Sets
	// batchLimit is the size of the largest batch that the change may be in.
	batchLimit int
}

func (s suspects) accuse(edits []*edit) {
	limit := len(edits) / 2
	// A wildcard is by far the likeliest cause, so the others get one more try together.
	wildcards := slices.DeleteFunc(slices.Clone(edits), func(e *edit) bool { return !dnsname.IsWildcard(e.change.Name()) })
	if len(wildcards) > 0 && len(wildcards) < len(edits) {
		edits, limit = wildcards, len(wildcards)
	}
	for _, e := range edits {
		s[e.change.Name()] = suspect{records: e.change.After.Records, batchLimit: limit}
	}
}

func (s suspects) clear(e *edit) { delete(s, e.change.Name()) }

func (s suspects) limit(e *edit) int {
	if known, found := s[e.change.Name()]; found && known.records.Equal(e.change.After.Records) {
		return known.batchLimit
	}
	return math.MaxInt
}

// admit returns the least suspected edits that may share a batch, and refuses the rest.
func (s suspects) admit(edits []*edit, refusals backend.Refusals) []*edit {
	highest := 0
	for _, e := range edits {
		highest = max(highest, s.limit(e))
	}
	var admitted []*edit
	for _, e := range edits {
		switch limit := s.limit(e); {
		case limit == 0:
			refusals[e.change.Name()] = errCulprit
		case limit < highest || len(admitted) == highest:
			refusals[e.change.Name()] = errSuspect
		default:
			admitted = append(admitted, e)
		}
	}
	return admitted
}

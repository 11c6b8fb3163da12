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
	errStopsService = errors.New("the DNS service did not start with this change, so it was undone; " +
		"mend the cause, which is in the service's log on the firewall, then restart Portico or change the record")
	errQuarantined = errors.New("the DNS service did not start with a batch that held this change; it waits to be tried in a smaller one")
)

// quarantine holds, by name, the changes of batches that stopped the service. They go in ever smaller batches until the
// faulty one is alone, and that is not sent again. Each try takes DNS down, so unlike batcher.Bisect an Apply makes only one.
type quarantine map[string]quarantined

type quarantined struct {
	records record.Sets
	// batchLimit is the size of the largest batch that the change may be in.
	batchLimit int
}

func (q quarantine) add(edits []*edit) {
	limit := len(edits) / 2
	// A wildcard is by far the likeliest cause, so the others get one more try together.
	wildcards := slices.DeleteFunc(slices.Clone(edits), func(e *edit) bool { return !dnsname.IsWildcard(e.change.Name()) })
	if len(wildcards) > 0 && len(wildcards) < len(edits) {
		edits, limit = wildcards, len(wildcards)
	}
	for _, e := range edits {
		q[e.change.Name()] = quarantined{records: e.change.After.Records, batchLimit: limit}
	}
}

func (q quarantine) remove(e *edit) { delete(q, e.change.Name()) }

func (q quarantine) limit(e *edit) int {
	if known, found := q[e.change.Name()]; found && known.records.Equal(e.change.After.Records) {
		return known.batchLimit
	}
	return math.MaxInt
}

// admit returns the least restricted edits that may share a batch, and refuses the rest.
func (q quarantine) admit(edits []*edit, refusals backend.Refusals) []*edit {
	highest := 0
	for _, e := range edits {
		highest = max(highest, q.limit(e))
	}
	var admitted []*edit
	for _, e := range edits {
		switch limit := q.limit(e); {
		case limit == 0:
			refusals[e.change.Name()] = errStopsService
		case limit < highest || len(admitted) == highest:
			refusals[e.change.Name()] = errQuarantined
		default:
			admitted = append(admitted, e)
		}
	}
	return admitted
}

package google

import (
	"fmt"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend/hosted"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// The quotas that a project starts with. Additions and deletions each have maxSetsPerChange.
const (
	maxSetsPerChange = 1000
	maxDataPerChange = 100_000
	maxRecordsPerSet = 100
)

// maxText lets one change delete a TXT set and add the next, with room for the mark.
const maxText = 45_000

// recordSet is kept as it was read, since a deletion must repeat it exactly.
type recordSet struct {
	Name          string      `json:"name"`
	Type          record.Type `json:"type"`
	TTL           uint32      `json:"ttl"`
	RRDatas       []string    `json:"rrdatas"`
	RoutingPolicy *struct{}   `json:"routingPolicy,omitempty"`
}

type change struct {
	Additions []recordSet `json:"additions,omitempty"`
	Deletions []recordSet `json:"deletions,omitempty"`
}

func decode(sets []recordSet) []hosted.RecordSet[recordSet] {
	decoded := make([]hosted.RecordSet[recordSet], len(sets))
	for i, set := range sets {
		stored := hosted.RecordSet[recordSet]{Name: dnsname.Fold(set.Name), Set: record.Set{Type: set.Type, TTL: set.TTL}, Native: set}
		for _, text := range set.RRDatas {
			stored.Set.Values = append(stored.Set.Values, rdata.Canonical(set.Type, text))
		}
		if set.RoutingPolicy != nil {
			stored.Reserved = fmt.Sprintf("its %s records have a routing policy; delete that record set, or use another name", set.Type)
		}
		decoded[i] = stored
	}
	return decoded
}

// add puts an edit into the change. A set that stays is deleted and added as it is, which makes it a condition.
func (c *change) add(edit hosted.Edit[recordSet]) {
	for _, old := range edit.Old {
		c.Deletions = append(c.Deletions, old.Native)
	}
	switch {
	case edit.Keeps():
		c.Additions = append(c.Additions, edit.Old[0].Native)
	case !edit.Deletes():
		c.Additions = append(c.Additions, encode(edit.Name, edit.New))
	}
}

func encode(name string, set record.Set) recordSet {
	encoded := recordSet{Name: name + ".", Type: set.Type, TTL: set.TTL}
	for _, value := range set.Values {
		switch {
		case set.Type == record.TXT:
			value = rdata.Quote(value)
		case !set.Type.IsAddress():
			value = strings.TrimSuffix(value, ".") + "."
		}
		encoded.RRDatas = append(encoded.RRDatas, value)
	}
	return encoded
}

// size is an edit's bytes of data. It is never so small that more than maxSetsPerChange edits would fit.
func size(edit hosted.Edit[recordSet]) (bytes int) {
	var alone change
	alone.add(edit)
	for _, set := range slices.Concat(alone.Additions, alone.Deletions) {
		bytes += len(strings.Join(set.RRDatas, ""))
	}
	return max(bytes, maxDataPerChange/maxSetsPerChange)
}

package ledger

import (
	"bytes"
	"encoding/json"
	"maps"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/state"
)

// A document that opens is written back whole, and gives Portico no record that it does not name.
func FuzzLedgerDocument(f *testing.F) {
	const host, mark = "app.example", "portico/v1 owner=home target=lan for=Ingress/shop/web"
	records := record.Sets{{Type: record.A, TTL: 60, Values: []string{"192.0.2.1"}}}
	for _, seed := range []line{{Mark: mark, Records: records, ListedTTL: map[record.Type]uint32{record.A: 0}}, {Pending: &pending{mark, records}}} {
		f.Add(encode(content{formatVersion, map[string]line{host: seed}}), "192.0.2.2")
	}
	d := &documents{}
	f.Fuzz(func(t *testing.T, data []byte, value string) {
		names, err := d.decode(state.Document{Name: d.nameFor(host), Data: data})
		if err != nil {
			return
		}
		written := encode(content{formatVersion, names})
		again, err := d.decode(state.Document{Name: d.nameFor(host), Data: written})
		if err != nil || !maps.EqualFunc(names, again, sameLine) {
			t.Fatalf("it was written back as %s: %v", written, err)
		}
		entry := names[host].marked(record.Entry{Unmarked: record.Sets{{Type: record.A, Values: []string{value}}}})
		quoted, _ := json.Marshal(value) // A string always encodes.
		own := entry.Records.Contains(record.A, value)
		if own == entry.Unmarked.Contains(record.A, value) || (own && (entry.Mark.IsZero() || !bytes.Contains(written, quoted))) {
			t.Errorf("the listed value %q became %+v", value, entry)
		}
	})
}

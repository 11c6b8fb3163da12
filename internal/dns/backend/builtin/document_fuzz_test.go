package builtin

import (
	"encoding/json"
	"testing"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// A document that someone edited is either refused as damaged, or loses nothing when Portico writes it again.
func FuzzDocument(f *testing.F) {
	f.Add(`{"version":1,"serial":7,"names":{"` + app + `":{"mark":"portico/v1 owner=a target=b for=Ingress/c/d",` +
		`"records":[{"type":"A","values":["192.0.2.1"],"ttl":60}],"unmarked":[{"type":"TXT","values":["a,\n\"b\""]}]}}}`)
	f.Add("\uFEFF" + `{"version":1,"names":{}}`)
	document := shardOf(app)
	f.Fuzz(func(t *testing.T, text string) {
		first, served, err := decode(state.Document{Name: document, Data: []byte(text), Version: "1"})
		if err != nil {
			if fault.ReasonOf(err) != fault.StateUnreadable {
				t.Errorf("%q: %v", text, err)
			}
			return
		}
		shard := membersOf(first.Names)
		written := shard.encode(document, first.Serial, first.Upstreams)
		second, servedAgain, err := decode(state.Document{Name: document, Data: written})
		if err != nil || len(servedAgain) != len(served) || second.Serial != first.Serial {
			t.Fatalf("%q is written as %q: %v", text, written, err)
		}
		for name, stored := range first.Names {
			_, inMember, err := shard.get(name)
			got, _ := json.Marshal([]storedName{inMember, second.Names[name]})
			want, _ := json.Marshal([]storedName{stored, stored})
			if err != nil || string(got) != string(want) {
				t.Errorf("%s was %s, and is now %s: %v", name, want, got, err)
			}
		}
	})
}

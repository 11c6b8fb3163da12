package kpc_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/portico-k8s/portico/internal/ownership/kpc"
)

// The store says what may be adopted, so it gives exactly the hosts that a plain decoding finds, or nothing at all.
func FuzzParseStore(f *testing.F) {
	f.Add(`{"managed_hosts": {"app.home.example": {"resource": {"namespace": "a", "name": "b"}}}}`)
	f.Add(`{"managed_hosts": [ ]}`)
	f.Add(`[]`)
	f.Fuzz(func(t *testing.T, text string) {
		store, err := kpc.ParseStore(map[string]string{kpc.PluginIngresses: text})
		if err != nil {
			if store != nil {
				t.Errorf("%q gave both a store and %v", text, err)
			}
			return
		}
		var top, hosts map[string]json.RawMessage
		_ = json.Unmarshal([]byte(text), &top) // Each fails on [], which is how PHP writes an empty map.
		_ = json.Unmarshal(top["managed_hosts"], &hosts)
		got, want := slices.Sorted(maps.Keys(store.IngressHosts)), slices.Sorted(maps.Keys(hosts))
		if !slices.Equal(got, want) || len(store.ServiceHosts) > 0 {
			t.Errorf("%q gave the hosts %q, want %q", text, got, want)
		}
	})
}

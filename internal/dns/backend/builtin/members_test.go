package builtin

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

func TestEditingMembersEqualsEncodingAnew(t *testing.T) {
	names, document := neighbours(6), shardOf(app)
	rapid.Check(t, func(t *rapid.T) {
		want := map[string]storedName{}
		var shard members
		for range 20 {
			name, stored := rapid.SampledFrom(names).Draw(t, "name"), storedName{}
			delete(want, name)
			if rapid.Bool().Draw(t, "stays") {
				stored.Records = dnsdriver.Sets("TXT " + rapid.StringOf(rapid.SampledFrom([]rune("a,\n\"}:\\é"))).Draw(t, "text"))
				want[name] = stored
			}
			shard = shard.with(stored.member(name))
			text := shard.encode(document, 1, nil)
			if len(text) > shard.size() {
				t.Fatalf("%d bytes are counted for:\n%s", shard.size(), text)
			}

			decoded, _, err := decode(state.Document{Name: document, Data: text})
			if err != nil || string(text) != string(membersOf(want).encode(document, 1, nil)) || !decoded.Names[name].Records.Equal(stored.Records) {
				t.Fatalf("%v; want %v in:\n%s", err, want, text)
			}
		}
	})
}

package unifi

import (
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend/rows"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/test/fixtures/fuzzed"
)

func FuzzUniFiRow(f *testing.F) {
	fuzzed.Records(f, func(t *testing.T, set record.Set) []string {
		if set.Type == record.TXT { // The device gets none.
			return set.Values
		}
		sent := entryOf(rows.Row{Name: "a.example", Type: set.Type, Value: set.Values[0], TTL: set.TTL})
		return []string{fuzzed.ViaJSON[entry](t, sent).row().Value}
	})
}

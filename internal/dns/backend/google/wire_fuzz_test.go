package google

import (
	"testing"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/test/fixtures/fuzzed"
)

func FuzzGoogleRecord(f *testing.F) {
	fuzzed.Records(f, func(t *testing.T, set record.Set) []string {
		return decode([]recordSet{fuzzed.ViaJSON[recordSet](t, encode("a.example", set))})[0].Set.Values
	})
}

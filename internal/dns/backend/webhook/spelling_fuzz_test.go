package webhook

import (
	"testing"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/test/fixtures/fuzzed"
)

func FuzzSpellings(f *testing.F) {
	fuzzed.Records(f, func(t *testing.T, set record.Set) []string {
		listed := endpoint{Name: "a.example", Type: set.Type}
		for how := range spellings {
			listed.Targets = append(listed.Targets, how.target(set.Type, set.Values[0]))
		}
		return fuzzed.ViaJSON[endpoint](t, listed).values()
	})
}

package azure

import (
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/test/fixtures/fuzzed"
)

func FuzzAzureRecord(f *testing.F) {
	fuzzed.Records(f, func(t *testing.T, set record.Set) []string {
		body, err := dialectOf(v1alpha1.AzureBackend{Private: len(set.Values[0])%2 == 0}).encode("a.example", set, nil)
		if err != nil {
			t.Fatal(err)
		}
		listed := fuzzed.ViaJSON[recordSet](t, body)
		listed.Type = "Microsoft.Network/dnszones/" + string(set.Type)
		return listed.decode("example").Set.Values
	})
}

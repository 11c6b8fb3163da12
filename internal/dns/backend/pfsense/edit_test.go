package pfsense

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/golden"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// editCase is a firewall's rows, and changes that are each planned against them.
type editCase struct {
	Service v1alpha1.RouterService
	// State has OURS in place of the mark of package dnsdriver.
	State   response
	Changes []struct {
		Name string
		// Records are such as "A 192.0.2.1". There are none in a removal.
		Records []string
		// Adopt is the type whose unmarked records are taken over, and KPC says that they are kpc's.
		Adopt record.Type
		KPC   bool
		// Stale plans from a read that found nothing at the name.
		Stale bool
	}
}

func TestEdits(t *testing.T) {
	golden.Each(t, "testdata/*.yaml", func(t *testing.T, input string) string {
		text, err := os.ReadFile(input)
		program.Must(t, err)
		var test editCase
		program.Must(t, yaml.UnmarshalStrict([]byte(strings.ReplaceAll(string(text), "OURS", dnsdriver.Mark.String())), &test))
		rows := newTable(&test.State)

		var got strings.Builder
		for _, wanted := range test.Changes {
			var before record.Entry
			if !wanted.Stale {
				before = rows.entry(wanted.Name)
			}
			change := changeFor(before, wanted.Name, wanted.Records...)
			change.After.Unmarked = change.Before.Unmarked.Filter(func(set record.Set) bool { return set.Type != wanted.Adopt })
			if wanted.KPC {
				change.After.KPC = nil
			}
			fmt.Fprintf(&got, "%q: marked [%s] unmarked [%s] -> %q\n", wanted.Name, change.Before.Records, change.Before.Unmarked, wanted.Records)
			if planned, err := rows.plan(change, test.Service); err != nil {
				fmt.Fprintf(&got, "  refused: %v\n", err)
			} else {
				encoded, err := json.Marshal(planned)
				program.Must(t, err)
				fmt.Fprintf(&got, "  %s\n", encoded)
			}
		}
		return strings.ReplaceAll(got.String(), dnsdriver.Mark.String(), "OURS")
	})
}

func changeFor(before record.Entry, name string, records ...string) record.Write {
	before.Name = name
	after := record.Entry{Name: name, Records: dnsdriver.Sets(records...), Unmarked: before.Unmarked, KPC: before.KPC}
	for i := range after.Records {
		after.Mark, after.Records[i].TTL = dnsdriver.Mark, 0
	}
	return record.Write{Before: before, After: after}
}

package item_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/test/fixtures/golden"
)

// scenario is one element of a file in testdata: a user's definition of the backend shop, and what the firewall has by that name.
type scenario struct {
	Name            string
	Definition      item.Definition
	Stored          item.Row
	AdoptsIdentical bool
}

// decide returns the fields that would be written, or why none is.
func (s scenario) decide(t *testing.T) string {
	row, wereTrue, err := s.Definition.Row()
	if err != nil {
		return "invalid: " + err.Error()
	}
	key := item.Key{Kind: item.Backend, Name: "shop"}
	firewall := item.Firewall{Items: map[item.Key]*item.Stored{}, AdoptsIdentical: s.AdoptsIdentical}
	if s.Stored != nil {
		stored := &item.Stored{Key: key, Row: s.Stored}
		if mark, marked := stored.Mark(); marked && mark.Owner == "lab" {
			stored.Ownership = item.Own
		}
		firewall.Items[key] = stored
	}
	if _, taken := firewall.Taken(key, row); taken != "" {
		return "taken: " + taken
	}
	wanted := item.Wanted{Key: key, Object: object.Ref{Kind: object.ConfigMap, Namespace: "infra", Name: "web"}, Row: row}
	marked := wanted.Marked(ownership.Mark{Owner: "lab", Target: "firewall"}, s.Stored)
	var lines []string
	for _, field := range marked.Differences(s.Stored) {
		value, err := json.Marshal(marked[field])
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, fmt.Sprintf("%s = %s", field, value))
	}
	if len(wereTrue) > 0 {
		lines = append(lines, fmt.Sprint("were true: ", wereTrue))
	}
	return cmp.Or(strings.Join(lines, "\n"), "no change")
}

func TestFieldsToWrite(t *testing.T) {
	golden.EachYAML(t, "testdata/*.yaml", func(t *testing.T, scenarios []scenario) string {
		var out strings.Builder
		for _, s := range scenarios {
			fmt.Fprintf(&out, "# %s\n%s\n", s.Name, s.decide(t))
		}
		return out.String()
	})
}

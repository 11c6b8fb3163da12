package item_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/router/item"
)

// No description that an object gives changes whose its item is, and a copy under another name is nobody's.
func FuzzItemMark(f *testing.F) {
	f.Add("the shop")
	f.Add("portico/v1 owner=rival target=other for=Ingress/a/b item=copy -- owner=rival")
	f.Add("-- item=copy")
	key, ref := item.Key{Kind: item.Backend, Name: "shop"}, object.Ref{Kind: object.ConfigMap, Namespace: "infra", Name: "backends"}
	f.Fuzz(func(t *testing.T, description string) {
		written := item.RowOf(map[string]string{"descr": description})
		if _, marked := (&item.Stored{Key: key, Row: written}).Mark(); marked && !strings.Contains(description, "item=shop") {
			t.Errorf("%q passes for the item's mark", description)
		}
		stored := item.Stored{Key: key, Row: item.Wanted{Key: key, Object: ref, Row: written}.Marked(ownership.Mark{Owner: "homelab", Target: "firewall"}, nil)}
		if mark, marked := stored.Mark(); !marked || mark.String() != "portico/v1 owner=homelab target=firewall for="+ref.String() {
			t.Errorf("with the description %q the mark is %v, %t", description, mark, marked)
		}
		stored.Name = "copy"
		if mark, marked := stored.Mark(); marked {
			t.Errorf("with the description %q a copy has the mark %v", description, mark)
		}
	})
}

// A definition that is accepted must read back as it was sent, or it would be written for ever.
func FuzzDefinition(f *testing.F) {
	f.Add(`{"Name": "shop", "retries": 3, "log": true, "descr": "é\n", "ha_servers": {"item": [{"name": "a", "ssl": false}, {}]}}`)
	f.Add(`{"a": [ ], "b": {"item": [{"c": {"item": [{"d": null, "e": 1e3}]}}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var definition item.Definition
		if json.Unmarshal([]byte(text), &definition) != nil {
			return
		}
		row, _, err := definition.Row()
		if err != nil {
			return
		}
		var stored item.Row
		sent, err := json.Marshal(row)
		if err == nil {
			err = json.Unmarshal(sent, &stored)
		}
		if differences := row.Differences(stored); err != nil || len(differences) > 0 {
			t.Errorf("%q is sent as %s, and then differs in %q: %v", text, sent, differences, err)
		}
	})
}

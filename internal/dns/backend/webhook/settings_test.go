package webhook

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	standin "github.com/portico-k8s/portico/test/fixtures/webhook"
)

func noted(d *dnsdriver.Driver) record.Write {
	change := d.Change(app, "A 192.0.2.1")
	change.After.Records[0].Properties = "webhook%2Fnote=private"
	return change
}

// address returns the one endpoint at app.
func address(provider *standin.Provider) standin.Endpoint {
	all := provider.Endpoints()
	return all[slices.IndexFunc(all, func(one standin.Endpoint) bool { return one.Name == app })]
}

func TestSettingsChangedByHandAreRepaired(t *testing.T) {
	for name, edit := range map[string]func(*standin.Endpoint){
		"TTL": func(endpoint *standin.Endpoint) { endpoint.TTL = 86400 },
		"property": func(endpoint *standin.Endpoint) {
			endpoint.Properties = []standin.Property{{Name: "webhook/note", Value: "other"}}
		},
		"deleted": func(endpoint *standin.Endpoint) { endpoint.Properties = nil },
	} {
		provider, d := start(t, standin.Quirks{Adjust: func(endpoint *standin.Endpoint) { endpoint.TTL = 600 }})
		d.Apply(noted(d))
		d.WantSettled()
		written, edited := address(provider), address(provider)
		edit(&edited)
		provider.Put(edited)
		d = dnsdriver.Drive(t, open(t, provider.URL))
		if change := noted(d); change.Before.Records.Equal(change.After.Records) {
			t.Errorf("%s: the edit is not seen", name)
		}
		d.Apply(noted(d))
		d.WantSettled()
		if got := address(provider); fmt.Sprint(got) != fmt.Sprint(written) {
			t.Errorf("%s: got %v, want %v", name, got, written)
		}
	}
}

func TestRecordsThatWereReadKeepTheirProperties(t *testing.T) {
	provider, d := start(t, standin.Quirks{})
	d.Apply(noted(d))
	d.Read()
	change := d.Change(app, "A 192.0.2.2")
	change.After.Records[0].Properties = change.Before.Records[0].Properties
	d.Apply(change)
	d.WantSettled()
	if all := fmt.Sprint(provider.Endpoints()); strings.Count(all, "private") != 1 || address(provider).Properties[0].Value != "private" {
		t.Errorf("the value should be in the property and not in the mark: %s", all)
	}
}

func TestAMarkWithPlainSettingsNeedsNoWrite(t *testing.T) {
	_, d := start(t, standin.Quirks{}, byHand(app, "A 192.0.2.1"), byHand("old._portico."+home,
		`TXT "portico/v1 owner=homelab target=lan for=Ingress/default/app name=app.home.example types=A A=60,webhook%2Fnote=private"`))
	if change := noted(d); !record.SameContent(change.Before, change.After) {
		t.Errorf("read %+v", change.Before)
	}
}

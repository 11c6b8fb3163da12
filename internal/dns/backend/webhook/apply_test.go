package webhook

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	standin "github.com/portico-k8s/portico/test/fixtures/webhook"
)

func TestLifecycle(t *testing.T) {
	for name, quirks := range map[string]standin.Quirks{
		"plain":       {},
		"splits":      {Splits: true},
		"drops TTLs":  {Store: func(endpoint *standin.Endpoint) { endpoint.TTL = 0 }},
		"raises TTLs": {Adjust: func(endpoint *standin.Endpoint) { endpoint.TTL = 7200 }},
		"respells": {Store: func(endpoint *standin.Endpoint) {
			endpoint.Name = strings.ToUpper(endpoint.Name) + "."
			if endpoint.Type == "CNAME" {
				endpoint.Targets[0] = strings.ToUpper(endpoint.Targets[0]) + "."
			}
		}},
		"trims quotes": {Store: func(endpoint *standin.Endpoint) {
			if strings.Contains(endpoint.Name, "_portico") {
				endpoint.Targets[0] = strings.Trim(endpoint.Targets[0], `"`)
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			provider, d := start(t, quirks, byHand(home, "NS ns.example"))
			d.Lifecycle(provider.Address)
			wantEndpoints(t, provider, 1)
		})
	}
}

func TestPropertiesAndWhatTheProviderAdds(t *testing.T) {
	old := byHand(app, "A 192.0.2.1")
	old.Labels, old.Properties = map[string]string{"id": "7"}, []standin.Property{{Name: "proxied", Value: "true"}}
	provider, d := start(t, standin.Quirks{Adjust: func(endpoint *standin.Endpoint) { endpoint.TTL = 600 }}, old)

	change := d.Adopt(app, record.A, "A 192.0.2.1")
	change.After.Records[0].Properties = "webhook%2Fnote=a+b"
	d.Apply(change)
	d.WantSettled()
	want := old
	want.TTL, want.Properties = 600, []standin.Property{{Name: "webhook/note", Value: "a b"}, old.Properties[0]}
	if diff := cmp.Diff(want, provider.Endpoints()[0]); diff != "" {
		t.Error(diff)
	}
	const mark = `"portico/v1 owner=homelab target=lan for=Ingress/default/app name=app.home.example types=A ` +
		`A=60,webhook%2Fnote=sha256.c8687a08aa5d6ed2 listed-A=c0d12f6c"`
	if got := provider.Endpoints()[1].Targets; !slices.Equal(got, []string{mark}) {
		t.Errorf("the mark is %s", got)
	}

	d.Set(app, "A 192.0.2.1")
	want.Properties = old.Properties
	if diff := cmp.Diff(want, provider.Endpoints()[0]); diff != "" {
		t.Error(diff)
	}
}

func TestForeignRecordsStay(t *testing.T) {
	routed := byHand("routed."+home, "A 192.0.2.9")
	routed.SetIdentifier = "blue"
	foreign := []standin.Endpoint{byHand(app, "TXT v=spf1 -all"), routed, byHand("a-app.elsewhere.example", `TXT "heritage=external-dns"`)}
	provider, d := start(t, standin.Quirks{}, foreign...)
	if got := d.Entries["a-app.elsewhere.example"].Unmarked.String(); got != "TXT heritage=external-dns" {
		t.Errorf("outside the domains, read %q", got)
	}
	d.Set(app, "A 192.0.2.1")
	d.WantRefused(d.Change(app, "TXT ours"), "not Portico's")
	d.WantRefused(d.Adopt(routed.Name, record.A, "A 192.0.2.9"), "set identifier")
	d.Set(app)

	foreign = append(foreign, byHand("late."+home, "A 192.0.2.8"))
	provider.Put(foreign[3])
	d.WantStale(d.Change("late."+home, "A 192.0.2.1"))
	if diff := cmp.Diff(foreign, provider.Endpoints()); diff != "" {
		t.Error(diff)
	}
}

func TestRefusedNameHoldsUpNoOtherAndLeavesNoMark(t *testing.T) {
	provider, d := start(t, standin.Quirks{Refuses: refusing("AAAA")})
	refusals := d.Try(slices.Insert(d.Many(40), 13, d.Change(app, "AAAA 2001:db8::1"))...)
	if len(refusals) != 1 || refusals[app] == nil {
		t.Errorf("got %v", refusals)
	}
	d.WantSettled()
	wantEndpoints(t, provider, 80)

	d.WantRefused(d.Change("host0."+home, "A 192.0.2.1", "AAAA 2001:db8::1"), "HTTP 500")
	provider.Put(byHand("host0."+home, "AAAA 2001:db8::9"))
	d.Read()
	if !d.Entries["host0."+home].Unmarked.Has(record.AAAA) {
		t.Errorf("the mark lays claim to a record made by hand: %+v", d.Entries["host0."+home])
	}
}

func TestValuesThatTheProviderDrops(t *testing.T) {
	provider, d := start(t, standin.Quirks{Adjust: dropping("AAAA"), Store: dropping("SRV")})
	d.WantRefused(d.Change(app, "A 192.0.2.1", "AAAA 2001:db8::1"), "cannot store AAAA")
	wantEndpoints(t, provider, 0)

	records := []string{"A 192.0.2.1", "SRV 0 5 443 host.example"}
	if err := d.Try(d.Change(app, records...))[app]; !errors.Is(err, backend.ErrChanged) {
		t.Errorf("half of a change was made, and the refusal is %v", err)
	}
	d.Read()
	d.WantRefused(d.Change(app, records...), "then listed A 192.0.2.1")
	writes := provider.Writes()
	d.WantRefused(d.Change(app, records...), "then listed A 192.0.2.1")
	if provider.Writes() != writes {
		t.Error("the same change was written again")
	}
	d.Set(app)
	wantEndpoints(t, provider, 0)
}

// TestInterruptedChangeLeavesNoRecordUnmarked cuts off a change at each of its writes.
func TestInterruptedChangeLeavesNoRecordUnmarked(t *testing.T) {
	for _, records := range [][]string{{"CNAME lb.example"}, {"A 192.0.2.1", "AAAA 2001:db8::1"}, {}} {
		for allowed := range 3 {
			provider, d := start(t, standin.Quirks{})
			d.Set(app, "A 192.0.2.1")
			provider.SetQuirks(standin.Quirks{Status: func(r *http.Request) int {
				if r.Method == http.MethodPost && r.URL.Path == "/records" {
					allowed--
					if allowed < 0 {
						return http.StatusGatewayTimeout
					}
				}
				return 0
			}})
			_, err := d.Backend.Apply(t.Context(), []record.Write{d.Change(app, records...)})
			provider.SetQuirks(standin.Quirks{})
			d = dnsdriver.Drive(t, open(t, provider.URL))
			if len(d.Entries[app].Unmarked) > 0 || (err == nil) != (allowed >= 0) {
				t.Errorf("%v left %+v", err, d.Entries[app])
			}
			d.Set(app, records...)
			d.WantSettled()
		}
	}
}

func TestNoRecordWithoutItsMark(t *testing.T) {
	long := func(endpoint standin.Endpoint) bool { return len(endpoint.Targets[0]) > 255 }
	for words, quirks := range map[string]standin.Quirks{
		"HTTP 500": {Refuses: long},
		"does not list it": {Store: func(endpoint *standin.Endpoint) {
			if long(*endpoint) {
				endpoint.Targets = nil
			}
		}},
	} {
		provider, d := start(t, quirks)
		d.WantRefused(d.Change(dnsdriver.LongestName, "A 192.0.2.1"), words)
		wantEndpoints(t, provider, 0)
	}
}

func TestPassingFailureLosesNoMark(t *testing.T) {
	for failures := range 6 {
		_, d := start(t, standin.Quirks{Refuses: func(standin.Endpoint) bool {
			failures--
			return failures >= 0
		}})
		d.Try(d.Many(2)...)
		d.Read()
		d.Apply(d.Many(2)...)
		d.WantSettled()
	}
}

func TestRecordMadeBetweenBatchesStays(t *testing.T) {
	provider, d := start(t, standin.Quirks{})
	// A name of the first batch is stored as that of the second, where it is nobody's.
	provider.SetQuirks(standin.Quirks{Store: func(endpoint *standin.Endpoint) {
		if endpoint.Name == "host0."+home {
			*endpoint = byHand(app, "A 192.0.2.9")
		}
	}})
	if err := d.Try(append(d.Many(namesPerBatch), d.Change(app, "A 192.0.2.1"))...)[app]; !errors.Is(err, backend.ErrChanged) {
		t.Errorf("got %v", err)
	}
	dnsdriver.WantServed(t, provider.Address, app, "A", "192.0.2.9")
}

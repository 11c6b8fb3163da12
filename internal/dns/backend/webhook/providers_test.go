package webhook

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
	standin "github.com/portico-k8s/portico/test/fixtures/webhook"
)

func TestAProviderWithoutMarksUsesTheLedger(t *testing.T) {
	for name, quirks := range map[string]standin.Quirks{"drops": {Store: dropping("TXT")}, "refuses": standin.WithoutTXT()} {
		t.Run(name, func(t *testing.T) {
			provider, ledgers := standin.Start(t, home, quirks), state.Folder(t.TempDir())
			provider.Put(byHand("nas."+home, "A 192.0.2.9"), byHand(home, "TXT by hand"))
			d := dnsdriver.Drive(t, openWith(t, provider.URL, ledgers))
			d.Apply(noted(d), d.Adopt("nas."+home, record.A, "A 192.0.2.9"))
			d.WantSettled()

			d.Backend = openWith(t, provider.URL, ledgers)
			d.WantSettled()
			d.Set(app, "A 192.0.2.2")
			d.Set("nas." + home)
			d.WantSettled()
			if got := address(provider); len(got.Properties) > 0 || got.Targets[0] != "192.0.2.2" {
				t.Errorf("got %+v", got)
			}

			provider.SetQuirks(standin.Quirks{}) // It learns to store marks, and somebody adds an address.
			provider.Put(standin.Endpoint{Name: app, Type: "A", Targets: []string{"192.0.2.2", "192.0.2.8"}})
			d.Read()
			d.Set(app)
			dnsdriver.WantServed(t, provider.Address, app, "A", "192.0.2.8")
			wantEndpoints(t, provider, 2)
		})
	}
}

func TestAnUnreadableLedgerHoldsUpOnlyNamesWithoutAMark(t *testing.T) {
	provider, d := start(t, standin.Quirks{}, byHand("nas."+home, "A 192.0.2.9"))
	notAFolder := filepath.Join(t.TempDir(), "file")
	program.Must(t, os.WriteFile(notAFolder, nil, 0o600))
	broken := openWith(t, provider.URL, state.Folder(notAFolder))
	_, err := broken.Read(t.Context())
	program.WantFault(t, err, fault.StateUnreadable, "ledger")

	d.Set(app, "A 192.0.2.1")
	d = dnsdriver.Drive(t, broken)
	d.Set(app, "A 192.0.2.2")
	if d.Entries["nas."+home].Reserved == "" {
		t.Error("a record is taken for foreign, although the ledger may have it")
	}
}

func TestUniFi(t *testing.T) {
	provider, d := start(t, standin.UniFi(), byHand(home, "MX 10 by-hand.example"))
	d.Set(app, "A 192.0.2.1", "TXT v=spf1 -all")
	d.WantSettled()
	wantEndpoints(t, provider, 4)
	for range 3 {
		d.WantRefused(d.Change(home, "MX 10 mail.example"), "does not list MX")
	}
	wantEndpoints(t, provider, 4)
	dnsdriver.WantServed(t, provider.Address, home, "MX", "10 by-hand.example")
}

func TestMikroTik(t *testing.T) {
	provider, d := start(t, standin.MikroTik())
	for properties, want := range map[string]string{
		"webhook%2Flist=vpn&webhook%2Fmatch=true": "[{list vpn} {match true}]", "webhook%2Flist=guest": "[{list guest}]", "": "[]",
	} {
		change := d.Change(app, "A 192.0.2.1")
		change.After.Records[0].Properties = properties
		d.Apply(change)
		d.WantSettled()
		if got := fmt.Sprint(address(provider).Properties); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	d.Apply(d.Change("_sip._tcp."+home, "SRV 0 5 443 host.example"), d.Change(home, "TXT v=spf1 mx -all"))
	d.WantSettled()
	dnsdriver.WantServed(t, provider.Address, "_sip._tcp."+home, "SRV", "0 5 443 host.example")
	dnsdriver.WantServed(t, provider.Address, home, "TXT", "v=spf1 mx -all")
}

func TestWhatAnEarlierReleaseMiswroteIsWrittenOnceMore(t *testing.T) {
	old := byHand(app, "A 192.0.2.1")
	old.Properties = []standin.Property{{Name: "note", Value: "former"}}
	provider, d := start(t, standin.MikroTik(), old, byHand(app, `TXT "v=spf1 -all"`), byHand("old._portico."+home,
		`TXT "portico/v1 owner=homelab target=lan for=Ingress/default/app name=app.home.example types=A,TXT A=60,webhook%2Fnote=private TXT=60"`))
	change := noted(d)
	change.After.Records = change.After.Records.With(dnsdriver.Sets("TXT v=spf1 -all")[0])
	d.Apply(change)
	d.WantSettled()
	dnsdriver.WantServed(t, provider.Address, app, "TXT", "v=spf1 -all")
	if got := fmt.Sprint(address(provider).Properties); got != "[{note private}]" {
		t.Errorf("got %s", got)
	}
}

func TestAdGuardWithANarrowerFilter(t *testing.T) {
	provider, d := start(t, standin.AdGuard("lab."+home))
	for range 3 {
		d.WantRefused(d.Change(app, "A 192.0.2.1"), "domain filter")
		wantEndpoints(t, provider, 0)
	}
	d.Set("app.lab."+home, "A 192.0.2.1", "TXT v=spf1 -all")
	d.WantSettled()
	dnsdriver.WantServed(t, provider.Address, "app.lab."+home, "TXT", "v=spf1 -all")
	d.Set("app.lab." + home)
	wantEndpoints(t, provider, 0)
}

func TestAProviderThatWantsQuotesGetsThem(t *testing.T) {
	bare := func(endpoint standin.Endpoint) bool {
		return endpoint.Type == "TXT" && !strings.HasPrefix(endpoint.Targets[0], `"`)
	}
	for _, quirks := range []standin.Quirks{{Refuses: bare}, {Store: func(endpoint *standin.Endpoint) {
		if bare(*endpoint) {
			endpoint.Targets[0] = `"` + strings.ReplaceAll(endpoint.Targets[0], " ", `" "`) + `"`
		}
	}}} {
		provider, d := start(t, quirks)
		d.Apply(append(d.Many(2), d.Change(app, "TXT v=spf1 -all"))...)
		d.WantSettled()
		dnsdriver.WantServed(t, provider.Address, app, "TXT", "v=spf1 -all")
	}
}

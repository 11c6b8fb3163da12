package unifi

import (
	"slices"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend/rows"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
	standin "github.com/portico-k8s/portico/test/fixtures/unifi"
)

const (
	home = dnsdriver.Zone
	app  = "app." + home
)

func start(t *testing.T) (*standin.Server, Config) {
	server := standin.Start(t, home)
	return server, Config{Device: rows.Device{URL: server.URL, TLS: remote.TLS{InsecureSkipVerify: true}}, Site: defaultSite, APIKey: server.APIKey}
}

func TestRecordsMadeByHandStayAsTheyAre(t *testing.T) {
	server, config := start(t)
	server.Set("paused."+home, standin.Record{Type: "A", Value: "192.0.2.9"})
	server.Set(app, standin.Record{Enabled: true, Type: "MX", Priority: 10, Value: "mail.example"})
	server.Set("a-home.example", standin.Record{Enabled: true, Type: "TXT", Value: `"heritage=external-dns"`})
	byHand := server.Records()
	d := dnsdriver.Drive(t, dnsdriver.Open(t, config))
	if got := d.Entries["a-home.example"].Unmarked.String(); got != "TXT heritage=external-dns" {
		t.Errorf("external-dns's mark is read as %q", got)
	}
	d.WantRefused(d.Change("paused."+home, "A 192.0.2.9"), "paused")
	if d.Entries[server.ClientName].Reserved == "" {
		t.Error("a client device's name is not reserved")
	}
	if refusals := d.Try(d.Change(server.ClientName, "A 192.0.2.1"), d.Change(app, "A 192.0.2.1")); len(refusals) != 1 || refusals[app] != nil {
		t.Errorf("got %v", refusals)
	}
	d.WantSettled()
	d.Set(app)
	if got := server.Records(); !slices.Equal(got, byHand) {
		t.Errorf("got %v", got)
	}
}

func TestRecordsChangeInPlace(t *testing.T) {
	server, config := start(t)
	server.Set(app, standin.Record{Enabled: true, Type: "A", Value: "192.0.2.2"}, standin.Record{Enabled: true, Type: "A", Value: "192.0.2.3"})
	want := server.Records()
	d := dnsdriver.Drive(t, dnsdriver.Open(t, config))
	d.Apply(d.Adopt(app, record.A, "A 192.0.2.1", "A 192.0.2.2"))
	want[0].TTL, want[1].TTL, want[1].Value = 60, 60, "192.0.2.1"
	if got := server.Records(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAWrongKeyOrSiteIsNamed(t *testing.T) {
	_, config := start(t)
	wrongKey, wrongSite := config, config
	wrongKey.APIKey, wrongSite.Site = "wrong", "other"
	_, err := dnsdriver.Open(t, wrongKey).Read(t.Context())
	program.WantFault(t, err, fault.AuthenticationFailed, "apiKey")
	_, err = dnsdriver.Open(t, wrongSite).Read(t.Context())
	program.WantFault(t, err, fault.BadReply, "unifi.site")
}

func TestAValueThatAHandChangedIsToldFromOneThatItAdded(t *testing.T) {
	server, config := start(t)
	d := dnsdriver.Drive(t, dnsdriver.Open(t, config))
	d.Set(app, "A 192.0.2.1")
	other := standin.Record{Enabled: true, Type: "A", Value: "192.0.2.2", TTL: 60}
	for edited, records := range map[bool][]standin.Record{false: append(server.Records(), other), true: {other}} {
		server.Set(app, records...)
		if d.Read(); d.Entries[app].Edited != edited {
			t.Errorf("got %+v", d.Entries[app])
		}
	}
}

func TestATTLOfOneSecondIsLeftToTheDevice(t *testing.T) {
	server, config := start(t)
	server.Set(app, standin.Record{Enabled: true, Type: "A", Value: "192.0.2.1"})
	d := dnsdriver.Drive(t, dnsdriver.Open(t, config))
	adoption := d.Adopt(app, record.A, "A 192.0.2.1", "A 192.0.2.2")
	adoption.After.Records[0].TTL = adoption.Before.Unmarked[0].TTL
	d.Apply(adoption)
	if got := server.Records(); adoption.After.Records[0].TTL != 1 || server.Writes() != 1 || got[0].TTL+got[1].TTL != 0 {
		t.Errorf("got %v after %d writes, for %v", got, server.Writes(), adoption)
	}
}

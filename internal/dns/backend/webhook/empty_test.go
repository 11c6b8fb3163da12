package webhook

import (
	"sync/atomic"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
	standin "github.com/portico-k8s/portico/test/fixtures/webhook"
)

func TestAnEmptyListDuringAnOutageIsNotBelieved(t *testing.T) {
	provider, d := start(t, standin.Quirks{}, byHand("nas."+home, "A 192.0.2.9"))
	d.Set(app, "A 192.0.2.1")
	provider.SetQuirks(standin.Quirks{ListsNothing: true})
	for range 2 {
		d.Read()
		_, err := d.Backend.Apply(t.Context(), []record.Write{d.Change("nas."+home, "A 192.0.2.1"), d.Change("new."+home, "A 192.0.2.1")})
		if d.Repair == "" || err == nil || fault.ReasonOf(err) != fault.BadReply {
			t.Errorf("the repair is %q, and the error %v", d.Repair, err)
		}
	}
	provider.SetQuirks(standin.Quirks{})
	d.Read()
	d.Apply()
	wantEndpoints(t, provider, 3)
	dnsdriver.WantServed(t, provider.Address, "nas."+home, "A", "192.0.2.9")
}

func TestAProviderThatLostItsRecordsIsFilledAgain(t *testing.T) {
	provider, d := start(t, standin.Quirks{})
	d.Set(app, "A 192.0.2.1")
	for _, lost := range provider.Endpoints() {
		lost.Targets = nil
		provider.Put(lost)
	}
	d.Read()
	d.Set(app, "A 192.0.2.1")
	d.WantSettled()
	wantEndpoints(t, provider, 2)
	d.Set(app)
	d.WantSettled()
}

func TestAnEmptyListDuringAnOutageTakesNothingFromTheLedger(t *testing.T) {
	provider, d := start(t, standin.WithoutTXT(), byHand("nas."+home, "A 192.0.2.9"))
	d.Set(app, "A 192.0.2.1")
	provider.SetQuirks(standin.Quirks{ListsNothing: true})
	d.Read()
	for _, changes := range [][]record.Write{{d.Change(app)}, {d.Change("nas."+home, "A 192.0.2.1"), d.Change(app, "A 192.0.2.1")}} {
		_, err := d.Backend.Apply(t.Context(), changes)
		program.WantFault(t, err, fault.BadReply, "stopped listing")
	}
	provider.SetQuirks(standin.WithoutTXT())
	d.Read()
	d.Set(app)
	d.WantSettled()
	wantEndpoints(t, provider, 1)
	dnsdriver.WantServed(t, provider.Address, "nas."+home, "A", "192.0.2.9")
}

func TestAnOutageAfterAWriteLeavesItsValueInTheLedger(t *testing.T) {
	provider, d := start(t, standin.WithoutTXT())
	d.Set(app, "A 192.0.2.1")
	var written atomic.Bool
	provider.SetQuirks(standin.Quirks{Store: func(*standin.Endpoint) { written.Store(true) }, Hides: func(standin.Endpoint) bool { return written.Load() }})
	_, err := d.Backend.Apply(t.Context(), []record.Write{d.Change(app, "A 192.0.2.2")})
	program.WantFault(t, err, fault.BadReply, "stopped listing")
	provider.SetQuirks(standin.WithoutTXT())
	d.Read()
	if entry := d.Entries[app]; entry.Records.String() != "A 192.0.2.2" {
		t.Errorf("read %+v", entry)
	}
}

func TestAProviderWithoutMarksThatLostItsRecordsIsFilledAgain(t *testing.T) {
	provider, d := start(t, standin.WithoutTXT())
	for _, records := range [][]string{{"A 192.0.2.1"}, {"A 192.0.2.1"}, nil} {
		provider.Put(standin.Endpoint{Name: app, Type: "A"})
		d.Read()
		d.Set(app, records...)
		d.WantSettled()
		wantEndpoints(t, provider, len(records))
	}
}

//go:build integration

package pfsense_test

import (
	"testing"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
	standin "github.com/portico-k8s/portico/test/fixtures/pfsense"
)

func TestAnUnappliedEditIsWaitedFor(t *testing.T) {
	eachService(t, func(t *testing.T, f *fixture) {
		other := map[standin.Service]standin.Service{standin.Resolver: standin.Forwarder, standin.Forwarder: standin.Resolver}[f.service]
		f.SaveHost(other, standin.Row{Host: "draft", Domain: home, IP: "192.0.2.6"})
		f.read()
		f.apply(f.set("first."+home, "192.0.2.9"))
		wantEqual(t, "the other service's edit", f.Lookup(other, "draft."+home), nil)

		f.SaveHost(f.service, standin.Row{Host: "nas", Domain: home, IP: "192.0.2.5"})
		f.wantFault(fault.EditPending, f.set(app, "192.0.2.10"))
		f.read()
		wantText(t, "the wait", f.waiting, "Services > DNS "+string(f.service))
		wantEqual(t, "saves", f.Saves(), 1)
		f.wantServed("nas." + home)

		f.ApplyChanges(f.service)
		f.read()
		wantEqual(t, "the wait", f.waiting, "")
		f.apply(f.set(app, "192.0.2.10"))
		f.wantServed(app, "192.0.2.10")
	})
}

func TestAnEditRightAfterTheSaveStopsTheUpdateAndItsRepair(t *testing.T) {
	eachService(t, func(t *testing.T, f *fixture) {
		f.read()
		f.InjectFault(standin.EditMeanwhile)
		f.wantFault(fault.EditPending, f.set(app, "192.0.2.10"))
		f.connect(0)
		wantText(t, "the repair", f.read(), app)
		f.wantFault(fault.EditPending)
		f.wantServed(app)

		f.ApplyChanges(f.service)
		f.read()
		f.apply()
		f.wantSettled()
		f.wantServed(app, "192.0.2.10")
	})
}

func TestAnUnappliedDeletionOfAStaticMappingIsWaitedFor(t *testing.T) {
	t.Parallel()
	for _, flavour := range []standin.Flavour{standin.CE26, standin.CE28} {
		t.Run(string(flavour), func(t *testing.T) {
			f := start(t, standin.Resolver, standin.Options{Flavour: flavour})
			f.AddStaticMapping("printer", "192.0.2.6")
			f.read()
			f.DeleteStaticMappings()
			f.wantFault(fault.EditPending, f.set(app, "192.0.2.10"))
			f.wantServed("printer."+home, "192.0.2.6")
			f.ApplyDHCP()
			f.apply(f.set(app, "192.0.2.10"))
		})
	}
}

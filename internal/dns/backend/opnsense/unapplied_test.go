package opnsense_test

import (
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	standin "github.com/portico-k8s/portico/test/fixtures/opnsense"
)

func TestAnUnappliedEditIsWaitedFor(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]func(f *fixture, id string){
		"added":            func(f *fixture, _ string) { f.AddHost("new.home.example", "192.0.2.6", "") },
		"changed":          func(f *fixture, id string) { f.EditHost(id, f.AddressFields("192.0.2.6")) },
		"ttl":              func(f *fixture, id string) { f.EditHost(id, standin.Row{"ttl": "5"}) },
		"disabled":         func(f *fixture, id string) { f.EditHost(id, standin.Row{"enabled": "0"}) },
		"deleted":          func(f *fixture, id string) { f.RemoveHost(id) },
		"alias":            func(f *fixture, id string) { f.AddAlias(id, "files.home.example") },
		"alias of our row": func(f *fixture, _ string) { f.AddAlias(f.Named(web)[0].ID(), "www.home.example") },
	} {
		t.Run(name, func(t *testing.T) {
			on(t, unbound, func(f *fixture) {
				id := f.byHand(nas, "192.0.2.5")
				f.apply(f.set(web, "192.0.2.11"))
				edit(f, id)
				before := f.Counts()
				for range 2 {
					f.wantApplyFault(fault.EditPending, "press Apply", f.set(app, "192.0.2.10"))
					f.read()
					f.contains("the wait", f.waiting, ".home.example on the firewall")
				}
				f.equal("the counts", f.Counts(), before)
				f.wantServed(nas, "192.0.2.5")

				f.Apply()
				f.apply(f.set(app, "192.0.2.10"))
				f.equal("the wait", f.waiting, "")
			}, standin.Current)
		})
	}
}

func TestAnEditDuringABatchStopsItsReconfigureAndItsRepair(t *testing.T) {
	onModel(t, unbound, func(f *fixture) {
		f.Inject("set_host", standin.Pass, standin.Meanwhile(func() { f.AddHost(nas, "192.0.2.5", "") }))
		f.wantApplyFault(fault.EditPending, nas, f.set(app, "192.0.2.10"))
		f.connect(remote.Endpoint{})
		f.read()
		f.wantApplyFault(fault.EditPending, nas)
		f.equal("reconfigures", f.Counts().Reconfigures, 0)

		f.RemoveHost(f.Named(nas)[0].ID())
		f.apply()
		f.wantServed(app, "192.0.2.10")
	})
}

func TestAnUnfinishedChangeOfPorticosIsNoEdit(t *testing.T) {
	onModel(t, unbound, func(f *fixture) {
		f.byHand(nas, "192.0.2.5")
		f.apply(f.set(app, "192.0.2.10"), f.set(web, "192.0.2.11"))
		f.AddAlias(f.Named(app)[0].ID(), "www.home.example")
		f.Apply()
		f.read()
		f.Inject("reconfigure", standin.Drop)
		f.wantApplyFault(fault.Unreachable, "", f.set(app, "192.0.2.12"), f.set(web), f.adopt(nas, "192.0.2.6"), f.set("new.home.example", "192.0.2.13"))
		f.read()
		f.equal("the wait", f.waiting, "")
		f.connect(remote.Endpoint{})
		f.read()
		f.apply()
		f.wantServed("www.home.example", "192.0.2.12")
	})
}

func TestADifferenceThatOutlastsARestartIsNoEdit(t *testing.T) {
	onModel(t, unbound, func(f *fixture) {
		f.configure(standin.Settings{Leases: map[string]string{"nas": "192.0.2.5"}})
		f.RemoveHost(f.byHand(nas, "192.0.2.5"))
		f.wantApplyFault(fault.EditPending, nas, f.set(app, "192.0.2.10"))
		time.Sleep(time.Second)
		f.Apply()
		f.apply(f.set(app, "192.0.2.10"))
	})
}

package builtin

import (
	"bytes"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

func TestServfailUntilLoaded(t *testing.T) {
	r := startUnloaded(t, state.Folder(t.TempDir()), "127.0.0.1:0")
	r.target("lan", zone).Set(app, "A 192.0.2.1")
	r.wantRcode(app, dns.RcodeServerFailure)
	r.wantRcode("other.example", dns.RcodeServerFailure)
	if r.Loaded() {
		t.Error("loaded before Replace")
	}
	r.Replace(nil) // A list from before the write.
	r.wantAddress(app, "192.0.2.1")
	if !r.Loaded() {
		t.Error("not loaded after Replace")
	}
}

func TestLateWatchDoesNotUndoAWrite(t *testing.T) {
	r := newReplica(t)
	lan := r.target("lan", zone)
	lan.Set(app, "A 192.0.2.1")
	lan.Set(app, "A 192.0.2.2")
	r.Replace(r.store.puts[:2])
	r.wantAddress(app, "192.0.2.2")
	for _, doc := range r.store.puts {
		r.Update(doc)
		r.wantAddress(app, "192.0.2.2")
	}

	// Once the watch has caught up, an older document is a restored backup, which every replica serves.
	serial := r.serial()
	r.Update(r.store.puts[0])
	r.wantAddress(app, "192.0.2.1")
	r.Update(state.Document{Name: shardOf(app), Version: "last"})
	r.wantRcode(app, dns.RcodeNameError)
	if r.serial() != serial {
		t.Errorf("the serial went from %d to %d", serial, r.serial())
	}
}

func TestReadEndsTheWaitForAWriteThatTheWatchSkipped(t *testing.T) {
	r := newReplica(t)
	lan := r.target("lan", zone)
	lan.Set(app, "A 192.0.2.1")
	lan.Set(app, "A 192.0.2.2")
	must(t, r.store.Write(shardOf(app), r.store.puts[0].Data))
	r.relist()
	lan.Read()
	r.wantAddress(app, "192.0.2.1")
}

func TestReplicasAgreeOnARisingSerial(t *testing.T) {
	leader := newReplica(t)
	follower := startReplica(t, leader.store.Folder)
	var last uint32
	for _, address := range []string{"192.0.2.1", "192.0.2.2", "192.0.2.3"} {
		// Each round is a new leader's.
		leader.storage, leader.store.puts = NewStorage(leader.store, leader.Server), nil
		lan := leader.target("lan", zone)
		lan.Apply(lan.Change(app, "A "+address), lan.Change("other."+zone, "A "+address))
		for _, doc := range leader.store.puts {
			follower.Update(doc)
		}
		follower.wantAddress(app, address)
		serial, followed, restarted := leader.serial(), follower.serial(), startReplica(t, leader.store.Folder).serial()
		if serial <= last || followed != serial || restarted != serial {
			t.Errorf("after %d: the leader has %d, a follower %d, a new replica %d", last, serial, followed, restarted)
		}
		last = serial
	}
}

func TestDamagedShardIsUnknown(t *testing.T) {
	for name, text := range map[string]string{
		"cut":           `{"version":1,"serial":5,"names":{"app.ho`,
		"empty":         ``,
		"no names":      `{"version":1}`,
		"no version":    `{"names":{}}`,
		"later":         `{"version":2,"names":[]}`,
		"two texts":     `{"version":1,"names":{}} {}`,
		"unknown field": `{"version":1,"names":{"app.home.example":{"record":[]}}}`,
		"bad value":     `{"version":1,"names":{"app.home.example":{"records":[{"type":"A","values":["x"]}]}}}`,
		"wrong shard":   `{"version":1,"names":{"healthy.home.example":{}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newReplica(t)
			lan := r.target("lan", zone)
			lan.Apply(lan.Change(app, "A 192.0.2.1"), lan.Change("healthy."+zone, "A 192.0.2.2"), lan.Change("*.apps."+zone, "A 192.0.2.3"))
			r.relist()
			good, err := r.store.Get(shardOf(app))
			must(t, err)
			must(t, r.store.Write(good.Name, []byte(text)))
			r.relist()
			restarted := startReplica(t, r.store.Folder)

			r.wantAddress(app, "192.0.2.1")
			restarted.wantRcode(app, dns.RcodeServerFailure)
			for _, replica := range []*replica{r, restarted} {
				replica.wantRcode(neighbours(1)[0], dns.RcodeServerFailure)
				replica.wantAddress("healthy."+zone, "192.0.2.2")
				replica.wantAddress("x.apps."+zone, "192.0.2.3")
			}
			_, err = lan.Backend.Read(t.Context())
			if fault.ReasonOf(err) != fault.StateUnreadable || !strings.Contains(err.Error(), good.Name) {
				t.Errorf("Read: %v", err)
			}
			if _, err = lan.Backend.Apply(t.Context(), []record.Write{lan.Change(app)}); err == nil {
				t.Error("Apply succeeded")
			}
			must(t, r.storage.Forget(t.Context(), "lan"))
			if doc, _ := r.store.Get(good.Name); !bytes.Equal(doc.Data, []byte(text)) {
				t.Errorf("it was overwritten with %s", doc.Data)
			}

			must(t, r.store.Write(good.Name, good.Data))
			restarted.relist()
			restarted.wantAddress(app, "192.0.2.1")
			restarted.wantRcode("absent."+zone, dns.RcodeNameError)
		})
	}
}

func TestDamagedZonesAreUnknown(t *testing.T) {
	r := newReplica(t)
	r.target("lan", zone).Set(app, "A 192.0.2.1")
	r.relist()
	must(t, r.store.Write(zonesDocument, []byte(`{"version":3}`)))
	r.relist()
	r.wantAddress(app, "192.0.2.1")
	startReplica(t, r.store.Folder).wantRcode(app, dns.RcodeServerFailure)

	_, readErr := r.storage.Backend(backend.Scope{Target: "lan", Domains: []string{zone}}).Read(t.Context())
	for _, err := range []error{readErr, r.storage.Forget(t.Context(), "lan")} {
		if err == nil || !strings.Contains(err.Error(), `"zones" has format 3`) {
			t.Errorf("got %v", err)
		}
	}
}

func TestNoWildcardAnswersForTheNameServer(t *testing.T) {
	r := newReplica(t)
	lan := r.target("lan", zone)
	lan.Apply(lan.Change("*."+zone, "A 192.0.2.66"), lan.Change("*.sub."+zone, "A 192.0.2.66"))
	dnsdriver.WantServed(t, r.address, "ns."+zone, "A")
	r.wantAddress("ns.sub."+zone, "192.0.2.66")
	lan.Set("ns."+zone, "A 192.0.2.53")
	r.wantAddress("ns."+zone, "192.0.2.53")
}

package builtin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

const app = "app." + zone

func TestLifecycle(t *testing.T) {
	r := newReplica(t)
	r.target("lan", zone).Lifecycle(r.address)
}

func TestStoredFormat(t *testing.T) {
	r := newReplica(t)
	r.target("lan", zone).Set(app, "A 192.0.2.1")
	want := map[string]string{
		"names-24": `"names":{
"app.home.example":{"mark":"portico/v1 owner=homelab target=lan for=Ingress/default/app","records":[{"type":"A","values":["192.0.2.1"],"ttl":60}]}
}}
`,
		"zones": "\"zones\":{\n\"home.example\":[\"lan\"]\n}}\n",
	}
	for name, ending := range want {
		doc, err := r.store.Get(name)
		must(t, err)
		if text := string(doc.Data); !strings.HasPrefix(text, `{"version":1,"serial":`) || !strings.HasSuffix(text, ending) {
			t.Errorf("%s is:\n%s", name, text)
		}
	}
}

func TestOnlyChangedDocumentsAreWritten(t *testing.T) {
	r := newReplica(t)
	lan := r.target("lan", zone)
	lan.Apply(lan.Many(500)...)
	r.store.puts = nil
	lan.WantSettled()
	lan.Apply()
	lan.Apply(lan.Many(500)...)
	must(t, r.storage.Forget(t.Context(), "another"))
	lan.Set(app, "A 192.0.2.1")
	if len(r.store.puts) != 1 {
		t.Errorf("got %d writes, want 1", len(r.store.puts))
	}
}

func TestReadingNeedsNoServerAndWritesNothing(t *testing.T) {
	folder := t.TempDir() + "/state"
	lan := dnsdriver.Drive(t, NewStorage(state.Folder(folder), nil).Backend(backend.Scope{Target: "lan", Domains: []string{zone}}))
	if _, err := os.Stat(folder); !errors.Is(err, os.ErrNotExist) || lan.Repair == "" {
		t.Errorf("the folder: %v; repair %q", err, lan.Repair)
	}
}

func TestTargetsShareOneNameSpace(t *testing.T) {
	r := newReplica(t)
	first, second := r.target("first", zone), r.target("second", zone)
	first.Set(app, "A 192.0.2.1")
	sibling := neighbours(1)[0]
	second.WantStale(second.Change(app, "A 192.0.2.2"), second.Change(sibling, "A 192.0.2.2"))
	r.wantAddress(app, "192.0.2.1")
	r.wantAddress(sibling, "192.0.2.2")
}

func TestTargetsWriteAtTheSameTime(t *testing.T) {
	r := newReplica(t)
	const targets, names = 4, 20
	var (
		writers sync.WaitGroup
		watch   sync.Mutex
	)
	for i := range targets {
		target := r.target(fmt.Sprint("target", i), zone)
		writers.Go(func() {
			for j := range names {
				name := fmt.Sprintf("n%d.t%d.%s", j, i, zone)
				target.Set(name, "A 192.0.2.1")
				watch.Lock() // A follower is told of documents in order.
				r.relist()
				watch.Unlock()
				r.wantAddress(name, "192.0.2.1")
			}
		})
	}
	writers.Wait()
	if got := len(r.target("reader", zone).Entries); got != targets*names+1 {
		t.Errorf("got %d entries, want %d and the apex", got, targets*names)
	}
}

// hangingStore answers no list until its context ends.
type hangingStore struct{ state.Store }

func (hangingStore) List(ctx context.Context) ([]state.Document, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestWaitingForAnotherTargetCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		storage := NewStorage(hangingStore{}, nil)
		hanging := make(chan error, 1)
		go func() { hanging <- storage.Forget(t.Context(), "hanging") }()
		synctest.Wait()

		ctx, cancel := context.WithCancel(t.Context())
		waiting := storage.Backend(backend.Scope{Target: "waiting", Domains: []string{zone}})
		cancel()
		_, readErr := waiting.Read(ctx)
		_, applyErr := waiting.Apply(ctx, nil)
		for _, err := range []error{readErr, applyErr, storage.Forget(ctx, "waiting")} {
			if !errors.Is(err, context.Canceled) {
				t.Errorf("got %v, want the cancellation", err)
			}
		}
		if len(hanging) > 0 {
			t.Error("the cancelled calls waited until the hanging one had ended")
		}
	})
}

func TestAnotherWriterIsNotOverwritten(t *testing.T) {
	r := newReplica(t)
	lan := r.target("lan", zone)
	lan.Apply()
	startReplica(t, r.store.Folder).target("lan", zone).Set(app, "A 192.0.2.9")

	sibling := neighbours(1)[0]
	lan.WantStale(lan.Change(sibling, "A 192.0.2.1"), lan.Change("elsewhere."+zone, "A 192.0.2.1"))
	lan.Read()
	lan.Set(sibling, "A 192.0.2.1")
	r.wantAddress(app, "192.0.2.9")
}

func TestWhatCannotBeServedIsRefused(t *testing.T) {
	lan := newReplica(t).target("lan", zone)
	lan.Apply()
	for words, records := range map[string][]string{
		"cannot be written": {"A 2001:db8::1"},
		"type CAA":          {"CAA 0 issue x"},
		"CNAME cannot":      {"CNAME a.example", "TXT text"},
		"DNS answer holds":  {"TXT " + strings.Repeat("x", 70000)},
		"not UTF-8":         {"TXT \xff"},
	} {
		lan.WantRefused(lan.Change(app, records...), words)
	}
	lan.WantSettled()
}

func TestRecordsWrittenByHand(t *testing.T) {
	r := newReplica(t)
	later := neighbours(1)[0]
	must(t, r.store.Write(shardOf(app), fmt.Appendf([]byte("\uFEFF"), `{"version": 1, "names": {
		%q: {"records": [{"type": "TXT", "values": ["b", "a"], "ttl": 60}, {"type": "A", "values": ["192.0.2.9"], "ttl": 60}]},
		%q: {"mark": "portico/v2 ?", "records": [{"type": "A", "values": ["192.0.2.8"]}]}
	}}`, app, later)))
	lan := r.target("lan", zone)
	lan.WantRefused(lan.Change(app, "A 192.0.2.1"), "two sets")
	lan.WantRefused(lan.Change(later), "later Portico")

	lan.Apply(lan.Adopt(app, record.A, "A 192.0.2.1"))
	lan.WantSettled()
	r.wantAddress(app, "192.0.2.1")
	lan.Set(app)
	dnsdriver.WantServed(t, r.address, app, "TXT", "a", "b")
	r.wantAddress(later, "192.0.2.8")
}

func TestZonesOutliveTheirTargetWhileTheyHaveRecords(t *testing.T) {
	r := newReplica(t)
	const empty, shared, inner = "empty.example", "shared.example", "inner.empty.example"
	lan := r.target("lan", zone, empty, shared, inner)
	r.wantRcode("x."+empty, dns.RcodeRefused)
	lan.Apply(lan.Change(app, "A 192.0.2.1"), lan.Change("a."+inner, "A 192.0.2.2"))
	r.target("other", shared).Apply()
	r.wantRcode("x."+empty, dns.RcodeNameError)

	must(t, r.storage.Forget(t.Context(), "lan"))
	for _, replica := range []*replica{r, startReplica(t, r.store.Folder)} {
		replica.wantAddress(app, "192.0.2.1")
		replica.wantAddress("a."+inner, "192.0.2.2")
		replica.wantRcode("x."+shared, dns.RcodeNameError)
		replica.wantRcode("x."+empty, dns.RcodeRefused)
	}
}

func TestDroppedDomainIsReadAndServedButNotWritten(t *testing.T) {
	r := newReplica(t)
	r.target("lan", zone, "empty.example").Set(app, "A 192.0.2.1")
	lan := dnsdriver.Drive(t, r.storage.Backend(backend.Scope{Target: "lan", Domains: []string{"new.example"}, Dropped: []string{zone}}))
	if lan.Repair == "" || lan.Entries[app].Mark.IsZero() {
		t.Errorf("repair %q, entries %v", lan.Repair, lan.Entries)
	}
	lan.WantRefused(lan.Change(app), "outside")
	lan.WantSettled()
	r.wantAddress(app, "192.0.2.1")
	r.wantRcode("empty.example", dns.RcodeRefused)

	// Inside a live zone, a retired one is no zone of its own.
	r.target("wide", "example").Apply()
	r.wantAddress(app, "192.0.2.1")
	dnsdriver.WantServed(t, r.address, zone, "SOA")
}

package builtin

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/dnsquery"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const zone = dnsdriver.Zone

// recordingStore keeps every version that was put, as a watch would deliver them.
type recordingStore struct {
	state.Folder

	puts []state.Document
}

func (s *recordingStore) Put(ctx context.Context, doc state.Document) (string, error) {
	version, err := s.Folder.Put(ctx, doc)
	if err == nil {
		doc.Version = version
		s.puts = append(s.puts, doc)
	}
	return version, err
}

// replica is one process: a server on loopback and its Storage.
type replica struct {
	*Server

	t       testing.TB
	store   *recordingStore
	storage *Storage
	address string
}

func newReplica(t testing.TB) *replica {
	t.Helper()
	return startReplica(t, state.Folder(t.TempDir()))
}

func startReplica(t testing.TB, folder state.Folder) *replica {
	t.Helper()
	r := startUnloaded(t, folder, "127.0.0.1:0")
	r.relist()
	return r
}

// startUnloaded returns a replica that has not read the folder yet.
func startUnloaded(t testing.TB, folder state.Folder, address string) *replica {
	t.Helper()
	r := &replica{Server: NewServer(), t: t, store: &recordingStore{Folder: folder}}
	r.storage, r.address = NewStorage(r.store, r.Server), serve(t, r.Server, address)
	return r
}

func serve(t testing.TB, server *Server, address string) string {
	t.Helper()
	listener, err := Listen(address)
	must(t, err)
	done := make(chan error)
	go func() { done <- server.Serve(t.Context(), listener) }()
	t.Cleanup(func() { must(t, <-done) })
	return listener.Addr()
}

func (r *replica) relist() {
	r.t.Helper()
	docs, err := r.store.List(r.t.Context())
	must(r.t, err)
	r.Replace(docs)
}

func (r *replica) target(name string, domains ...string) *dnsdriver.Driver {
	r.t.Helper()
	return dnsdriver.Drive(r.t, r.storage.Backend(backend.Scope{Target: name, Domains: domains}))
}

func (r *replica) wantRcode(name string, want int) {
	r.t.Helper()
	reply, err := dnsquery.Ask(r.address, name, dns.TypeA)
	must(r.t, err)
	if reply.Rcode != want {
		r.t.Errorf("%s: got %s, want %s", name, dns.RcodeToString[reply.Rcode], dns.RcodeToString[want])
	}
}

func (r *replica) wantAddress(name, want string) {
	r.t.Helper()
	dnsdriver.WantServed(r.t, r.address, name, "A", want)
}

func (r *replica) serial() uint32 {
	r.t.Helper()
	reply, err := dnsquery.Ask(r.address, zone, dns.TypeSOA)
	must(r.t, err)
	soa, ok := reply.Answer[0].(*dns.SOA)
	if !ok {
		r.t.Fatalf("no SOA in %v", reply)
	}
	return soa.Serial
}

var transferKey = Key{Name: "transfer.", Algorithm: dns.HmacSHA256, Secret: base64.StdEncoding.EncodeToString([]byte("a key for the tests"))}

func (r *replica) offer(notify ...string) {
	r.SetTransfers([]Transfer{{Key: transferKey, Zones: []string{zone}, Notify: notify}})
}

func (r *replica) copyZone() (bind.Copy, error) {
	return bind.Transfer(r.address, zone, transferKey.Name, transferKey.Secret)
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("wanted (-) and transferred (+):\n%s", diff)
	}
}

// neighbours returns other names that are stored in the same shard as app.
func neighbours(count int) []string {
	var names []string
	for i := 0; len(names) < count; i++ {
		if candidate := fmt.Sprintf("n%d.%s", i, zone); shardOf(candidate) == shardOf(app) {
			names = append(names, candidate)
		}
	}
	return slices.Clip(names)
}

var must = program.Must

package builtin

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/test/fixtures/bind"
)

func (r *replica) wantNoTransfer() {
	r.t.Helper()
	if copied, err := r.copyZone(); err == nil || !strings.HasSuffix(err.Error(), "rcode: 2") {
		r.t.Errorf("got %v, %v; want SERVFAIL", copied, err)
	}
}

func (r *replica) mustCopy() bind.Copy {
	r.t.Helper()
	copied, err := r.copyZone()
	must(r.t, err)
	return copied
}

func TestNoTransferBeforeTheRecordsAreRead(t *testing.T) {
	r := startUnloaded(t, state.Folder(t.TempDir()), "127.0.0.1:0")
	r.offer()
	r.target("lan", zone).Set(app, "A 192.0.2.1")
	r.wantNoTransfer()
	r.relist()
	r.mustCopy()
}

func TestNoTransferWhileADocumentIsDamaged(t *testing.T) {
	for _, document := range []string{zonesDocument, shardOf(app), shardOf("unused." + zone)} {
		r := newReplica(t)
		r.offer()
		r.target("lan", zone).Set(app, "A 192.0.2.1")
		r.relist()
		good, err := r.store.Get(document)
		must(t, err)
		r.Update(state.Document{Name: document, Data: []byte("{"), Version: "damaged"})
		r.wantNoTransfer()
		r.Update(good)
		r.mustCopy()
	}
}

func TestAlteredDocumentsAreTransferredOnlyUnderANewSerial(t *testing.T) {
	const other = "other." + zone
	remove := func(r *replica, name string) error {
		return os.Remove(filepath.Join(string(r.store.Folder), shardOf(name)+".json"))
	}
	edit := func(r *replica, doc state.Document) error {
		return r.store.Write(doc.Name, bytes.ReplaceAll(doc.Data, []byte("192.0.2."), []byte("192.0.2.1")))
	}
	for name, alter := range map[string]func(r *replica, puts []state.Document) error{
		"older deleted":  func(r *replica, _ []state.Document) error { return remove(r, app) },
		"last deleted":   func(r *replica, _ []state.Document) error { return remove(r, other) },
		"older restored": func(r *replica, puts []state.Document) error { return r.store.Write(puts[0].Name, puts[0].Data) },
		"last restored":  func(r *replica, puts []state.Document) error { return r.store.Write(puts[3].Name, puts[3].Data) },
		"older edited":   func(r *replica, puts []state.Document) error { return edit(r, puts[2]) },
		"last edited":    func(r *replica, puts []state.Document) error { return edit(r, puts[4]) },
	} {
		t.Run(name, func(t *testing.T) {
			leader := newReplica(t)
			lan := leader.target("lan", zone)
			for i, name := range []string{app, app, other, other} {
				lan.Set(name, fmt.Sprint("A 192.0.2.", i))
			}
			follower := startReplica(t, leader.store.Folder)
			leader.relist()
			leader.offer()
			follower.offer()
			before := follower.mustCopy()

			must(t, alter(leader, leader.store.puts))
			for _, r := range []*replica{leader, follower} {
				r.relist()
				r.wantNoTransfer()
				if r.serial() != before.Serial {
					t.Errorf("the serial went from %d to %d", before.Serial, r.serial())
				}
			}
			// A new leader takes over.
			leader.storage = NewStorage(leader.store, leader.Server)
			lan = leader.target("lan", zone)
			if lan.Repair == "" {
				t.Error("Read asks for no repair")
			}
			lan.Apply()
			lan.WantSettled()
			follower.relist()
			restarted := startReplica(t, leader.store.Folder)
			restarted.offer()
			after := leader.mustCopy()
			if after.Serial <= before.Serial || slices.Equal(after.Lines, before.Lines) {
				t.Errorf("before: %v\nafter: %v", before, after)
			}
			for _, r := range []*replica{follower, restarted} {
				if got := r.mustCopy(); got.Serial != after.Serial || !slices.Equal(got.Lines, after.Lines) {
					t.Errorf("the leader has %v, another replica %v", after, got)
				}
			}
		})
	}
}

func TestASerialHasOneContentInWhateverOrderDocumentsArrive(t *testing.T) {
	leader := newReplica(t)
	leader.offer()
	lan := leader.target("lan", zone)
	contents := map[uint32][]string{}
	for i := range 8 {
		lan.Set(fmt.Sprintf("host%d.%s", i%4, zone), fmt.Sprint("A 192.0.2.", i))
		copied := leader.mustCopy()
		contents[copied.Serial] = copied.Lines
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		follower := newReplica(t)
		follower.offer()
		for _, i := range random.Perm(len(leader.store.puts)) {
			follower.Update(leader.store.puts[i])
			if copied, err := follower.copyZone(); err == nil {
				wantLines(t, copied.Lines, contents[copied.Serial]...)
			}
		}
		follower.store = leader.store
		follower.relist()
		wantLines(t, follower.mustCopy().Lines, contents[leader.serial()]...)
	}
}

package ledger

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	app   = "app." + dnsdriver.Zone
	place = "pihole http://192.0.2.2"
)

var errCut = errors.New("cut off")

// world is a backend of plain records that writes one value at a time, and the store of its ledger.
type world struct {
	t       *testing.T
	records map[string]record.Sets
	docs    map[string]state.Document
	// writes counts those to both. The one with the number cutAt fails, after it is made if lateCut is set.
	writes, cutAt int
	lateCut       bool
	unlisted      error
	// beforeApply and beforePut stand for another writer.
	beforeApply, beforePut func()
}

func newWorld(t *testing.T) *world {
	return &world{t: t, records: map[string]record.Sets{}, docs: map[string]state.Document{}}
}

func (w *world) open(place string) *Backend {
	return Wrap(w, backend.Env{Ledgers: w, Place: place}, backend.Scope{Target: dnsdriver.Mark.Target, Domains: []string{dnsdriver.Zone}})
}

func (w *world) drive() *dnsdriver.Driver { return dnsdriver.Drive(w.t, w.open(place)) }

func (w *world) write(do func()) error {
	if w.writes++; w.writes != w.cutAt || w.lateCut {
		do()
	}
	if w.writes == w.cutAt {
		return errCut
	}
	return nil
}

func once(hook *func()) {
	if run := *hook; run != nil {
		*hook = nil
		run()
	}
}

func (w *world) List(context.Context) ([]state.Document, error) {
	return slices.Collect(maps.Values(w.docs)), w.unlisted
}

func (w *world) Put(_ context.Context, doc state.Document) (string, error) {
	once(&w.beforePut)
	if w.docs[doc.Name].Version != doc.Version {
		return "", state.ErrConflict
	}
	if len(doc.Data) > state.MaxDocumentSize {
		w.t.Errorf("%s has %d bytes", doc.Name, len(doc.Data))
	}
	doc.Version = fmt.Sprint(w.writes + 1)
	return doc.Version, w.write(func() { w.docs[doc.Name] = doc })
}

func (*world) Traits() backend.Traits {
	return backend.Traits{Capabilities: record.Capabilities{Types: record.Types, TTL: true}}
}

func (w *world) Read(context.Context) (snapshot backend.Snapshot, _ error) {
	for name, sets := range w.records {
		snapshot.Entries = append(snapshot.Entries, record.Entry{Name: name, Unmarked: sets})
	}
	return snapshot, nil
}

func (w *world) Apply(_ context.Context, changes []record.Write) (backend.Refusals, error) {
	once(&w.beforeApply)
	refusals := backend.Refusals{}
	for _, change := range changes {
		name := change.Name()
		if !w.records[name].SameValues(change.Before.All()) {
			refusals[name] = backend.ErrChanged
			continue
		}
		for _, set := range change.After.Records {
			for _, value := range set.Values {
				one := record.Set{Type: set.Type, Values: []string{value}, TTL: set.TTL}
				if err := w.write(func() { w.records[name] = w.records[name].With(one) }); err != nil {
					return nil, err
				}
			}
		}
		if err := w.write(func() { w.records[name] = change.After.All() }); err != nil {
			return nil, err
		}
	}
	return refusals, nil
}

func (w *world) wantHeld(own, foreign string) {
	w.t.Helper()
	if entry := w.drive().Entries[app]; entry.Records.String() != own || entry.Unmarked.String() != foreign {
		w.t.Errorf("read %+v, want %q as Portico's and %q as foreign", entry, own, foreign)
	}
}

func TestACutAtAnyWriteConverges(t *testing.T) {
	states := [][]string{{}, {"A 192.0.2.1"}, {"A 192.0.2.2", "A 192.0.2.3"}, {"A 192.0.2.1", "AAAA 2001:db8::1"}}
	const byHand = "TXT by hand"
	for _, from := range states {
		for _, to := range states {
			for _, then := range states {
				for cut := range 12 {
					w := newWorld(t)
					w.records[app] = dnsdriver.Sets(byHand)
					d := w.drive()
					d.Set(app, from...)
					w.cutAt, w.lateCut = w.writes+1+cut/2, cut%2 == 1
					if _, err := d.Backend.Apply(t.Context(), []record.Write{d.Change(app, to...)}); (err != nil) != (w.writes >= w.cutAt) {
						t.Fatalf("the error is %v", err)
					}
					w.cutAt = 0
					d = w.drive()
					d.Set(app, then...)
					d.WantSettled()
					w.wantHeld(dnsdriver.Sets(then...).String(), byHand)
					if t.Failed() {
						t.Fatalf("from %q to %q, cut %d, then %q", from, to, cut, then)
					}
				}
			}
		}
	}
}

func TestAWriteThatWasNeverSentTakesNothing(t *testing.T) {
	w := newWorld(t)
	d := w.drive()
	w.cutAt = 2
	if _, err := d.Backend.Apply(t.Context(), []record.Write{d.Change(app, "A 192.0.2.1")}); !errors.Is(err, errCut) {
		t.Fatal(err)
	}
	w.records[app] = dnsdriver.Sets("A 192.0.2.9")
	w.wantHeld("", "A 192.0.2.9")
	if d = w.drive(); d.Repair == "" {
		t.Error("no repair is asked for")
	}
	d.Apply()
	w.records[app] = dnsdriver.Sets("A 192.0.2.1")
	w.wantHeld("", "A 192.0.2.1")
}

func TestARecordThatCameFirstStaysForeign(t *testing.T) {
	w := newWorld(t)
	d := w.drive()
	w.beforeApply = func() { w.records[app] = dnsdriver.Sets("A 192.0.2.1") }
	d.WantStale(d.Change(app, "A 192.0.2.1"))
	w.wantHeld("", "A 192.0.2.1")
}

func TestARecordThatDiffersIsForeign(t *testing.T) {
	w := newWorld(t)
	w.drive().Set(app, "A 192.0.2.1", "A 192.0.2.2")
	w.records[app] = dnsdriver.Sets("A 192.0.2.1", "A 192.0.2.9")
	w.wantHeld("A 192.0.2.1", "A 192.0.2.9")
	d := w.drive()
	d.WantRefused(d.Change(app, "A 192.0.2.1", "A 192.0.2.2"), "not Portico's")
	d.Set(app)
	w.wantHeld("", "A 192.0.2.9")
}

func TestALostLedgerAndAnotherPlaceOwnNothing(t *testing.T) {
	w := newWorld(t)
	w.drive().Set(app, "A 192.0.2.1")
	if entry := dnsdriver.Drive(t, w.open(place+"2")).Entries[app]; !entry.Mark.IsZero() || len(entry.Records) > 0 {
		t.Errorf("at another URL, read %+v", entry)
	}
	d := w.drive()
	clear(w.docs)
	d.WantStale(d.Change(app))
	w.wantHeld("", "A 192.0.2.1")
	d.Read()
	d.Apply(d.Adopt(app, record.A, "A 192.0.2.1"))
	w.wantHeld("A 192.0.2.1", "")
}

func TestAnUnreadableLedgerIsUnknown(t *testing.T) {
	for text, words := range map[string]string{
		"":                            "is damaged",
		`{"version":1}`:               "is damaged",
		`{"version":2,"names":["x"]}`: "a later Portico",
		`{"version":1,"names":{"app.home.example":{"mark":"portico/v1 owner=a"}}}`: "damaged at",
		"unlisted": "cut off",
	} {
		w := newWorld(t)
		d := w.drive()
		d.Set(app, "A 192.0.2.1")
		for name := range w.docs {
			w.docs[name] = state.Document{Name: name, Data: []byte(text), Version: "edited"}
		}
		if text == "unlisted" {
			w.unlisted = errCut
		}
		writes := w.writes
		_, err := d.Backend.Read(t.Context())
		program.WantFault(t, err, fault.StateUnreadable, words)
		_, err = d.Backend.Apply(t.Context(), d.Many(1))
		program.WantFault(t, err, fault.StateUnreadable, words)
		if w.writes != writes {
			t.Errorf("%q was written over", text)
		}
	}
}

func TestNoMarkMakesTheLedgerUnreadable(t *testing.T) {
	w := newWorld(t)
	d := w.drive()
	change := d.Change(app, "A 192.0.2.1")
	change.After.Mark.Holders = []object.Ref{{Kind: object.Ingress, Namespace: "default", Name: "a,b"}}
	d.WantRefused(change, "could not be read back")
	w.wantHeld("", "")
}

func TestItHoldsMoreThanOneDocumentDoes(t *testing.T) {
	w := newWorld(t)
	d := w.drive()
	changes := d.Many(400)
	for i := range changes {
		changes[i].After.Records = dnsdriver.Sets("TXT " + strings.Repeat("x", 4000))
	}
	d.Apply(changes...)
	d.WantSettled()

	huge := d.Change(app, "TXT "+strings.Repeat("x", fullAt))
	d.WantRefused(huge, "ledger is full")
	w.wantHeld("", "")
}

func TestTwoWritersShareADocument(t *testing.T) {
	w := newWorld(t)
	first, second := w.drive(), w.drive()
	changes := first.Many(64)
	w.beforePut = func() { second.Apply(changes[32:]...) }
	first.Apply(changes[:32]...)
	for name, entry := range w.drive().Entries {
		if len(entry.Records) != 1 {
			t.Errorf("%s is not marked", name)
		}
	}
}

// The files in testdata are what version 1 stored, and must always open.
func TestVersion1(t *testing.T) {
	w := newWorld(t)
	docs, err := state.Folder("testdata").List(t.Context())
	program.Must(t, err)
	w.docs[docs[0].Name] = docs[0]
	w.records[app] = record.Sets{{Type: record.A, Values: []string{"192.0.2.1", "192.0.2.2", "192.0.2.9"}, TTL: 600}}
	w.wantHeld("A 192.0.2.1,192.0.2.2", "A 192.0.2.9")
	d := w.drive()
	if entry := d.Entries[app]; !entry.Mark.Equal(dnsdriver.Mark) || entry.Records[0].TTL != 60 || d.Repair == "" {
		t.Errorf("read %+v, and the repair %q", entry, d.Repair)
	}
	stored, err := os.ReadFile(filepath.Join("testdata", docs[0].Name+".json"))
	program.Must(t, err)
	if again := encode(content{Version: 1, Names: d.Backend.(*Backend).docs.byName[docs[0].Name].names}); string(again)+"\n" != string(stored) {
		t.Errorf("it would be written as %s", again)
	}
}

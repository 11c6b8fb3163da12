package opnsense_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	standin "github.com/portico-k8s/portico/test/fixtures/opnsense"
)

func numbered(i int) string { return fmt.Sprint("n", i, ".home.example") }

// many returns one change for each of so many names.
func many(count int, change func(name string, addresses ...string) record.Write, addresses ...string) []record.Write {
	changes := make([]record.Write, count)
	for i := range changes {
		changes[i] = change(numbered(i), addresses...)
	}
	return changes
}

func TestALargeAdoptionLeavesTheHistory(t *testing.T) {
	onModel(t, both, func(f *fixture) {
		const count = 70
		for i := range count {
			f.AddHost(numbered(i), "192.0.2.10", "by hand")
			f.AddHost(numbered(i), "2001:db8::10", "by hand")
		}
		f.Apply()
		f.read()
		want := f.Rows()
		f.apply(many(count, f.adopt, "192.0.2.10", "2001:db8::10")...)
		f.equal("the counts", f.Counts(), standin.Counts{Saves: 3})
		f.equal("the first revision of Portico's", slices.Index(f.History(), standin.ByAPI), 97)
		for i, row := range f.Rows() {
			f.equal("the row", []string{row.ID(), row["ttl"], row.Description()}, []string{want[i].ID(), "", mark.String() + " by hand"})
		}
	}, standin.Oldest, standin.Old, standin.Current)
}

func TestManyNamesShareTheirSaves(t *testing.T) {
	onModel(t, both, func(f *fixture) {
		const count, pending = 120, 2
		wantSaves := func(want int, addresses ...string) {
			before := f.Counts().Saves
			f.apply(many(count, f.set, addresses...)...)
			f.wantServed(numbered(count-1), addresses...)
			f.equal("the saves", f.Counts().Saves-before, want+pending)
		}
		wantSaves(1, "192.0.2.10")
		wantSaves(1, "192.0.2.11")
		wantSaves(map[standin.Release]int{standin.Old: count, standin.Current: 2}[f.Release])
		f.equal("the rows", f.Rows(), []standin.Row{})
	})
}

func TestASharedSaveIsUndone(t *testing.T) {
	onModel(t, both, func(f *fixture) {
		f.apply(many(5, f.set, "192.0.2.10")...)
		rows := f.Rows()
		f.Inject("service/reconfigure", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			next.ServeHTTP(w, r)
			f.Stop()
		})
		f.wantApplyFault(fault.NotServed, "was undone, and it runs again", many(10, f.set, "192.0.2.11", "192.0.2.12")...)
		f.equal("the rows", f.Rows(), rows)
	})
}

func TestAnEditByHandJustBeforeASharedSaveStays(t *testing.T) {
	onModel(t, dnsmasq, func(f *fixture) {
		f.apply(many(5, f.set, "192.0.2.10")...)
		first, last := f.Named(numbered(0))[0].ID(), f.Named(numbered(4))[0].ID()
		f.Inject("get_host/"+last, standin.Meanwhile(func() { f.EditHost(first, standin.Row{"descr": "mine now"}) }))
		refusals := f.try(many(5, f.set, "192.0.2.11")...)
		if len(refusals) != 1 || !errors.Is(refusals[numbered(0)], backend.ErrChanged) {
			f.t.Errorf("the refusals are %v", refusals)
		}
		f.wantServed(numbered(0), "192.0.2.10")
		f.wantServed(numbered(1), "192.0.2.11")
	}, standin.Current)
}

func TestARejectedRowIsFoundAndNotSentAtEachRetry(t *testing.T) {
	onModel(t, dnsmasq, func(f *fixture) {
		const odd = "odd._host.home.example"
		// A release may reject more than Portico knows of: this one says that it is an earlier one.
		for range 20 {
			f.Inject("diagnostics/system", ok(`{"name":"fw.home.example","versions":["OPNsense 25.7.1-amd64"]}`))
		}
		refusals := f.try(append(many(20, f.set, "192.0.2.10"), f.set(odd, "192.0.2.10"))...)
		f.equal("the number of refusals", len(refusals), 1)
		f.contains("the refusal", refusals[odd], "rejected the row")
		f.equal("the number of rows", len(f.Rows()), 20)

		time.Sleep(time.Hour)
		f.wantRefused(f.set(odd, "192.0.2.10"), "rejected the row")
		time.Sleep(24 * time.Hour)
		saves := f.Counts().Saves
		f.try(f.set(odd, "192.0.2.10"))
		f.equal("the saves of a new try", f.Counts().Saves-saves, 2)
	}, standin.Current)
}

func TestWhatOPNsenseRejectsIsKnownBeforehand(t *testing.T) {
	onModel(t, both, func(f *fixture) {
		changes := map[string]record.Write{
			"priority 0":     f.change(app, record.Set{Type: record.MX, Values: []string{"0 mail.home.example"}}),
			`other than "0"`: f.change(app, record.Set{Type: record.TXT, Values: []string{"0"}}),
		}
		if f.Service == standin.Dnsmasq {
			changes = map[string]record.Write{"at the start": f.set("_a.home.example", "192.0.2.10"), "first label": f.set("a.b_c.home.example", "192.0.2.10")}
		}
		// A command plans with what the operator sends it.
		var can backend.Traits
		sent, err := json.Marshal(f.backend.Traits())
		f.check(err)
		f.check(json.Unmarshal(sent, &can))
		for words, change := range changes {
			f.wantRefused(change, words)
			f.contains("the exclusion", can.Exclusions.Check(change.Name(), change.After.Records[0]), words)
		}
	}, standin.Current)
}

func TestEarlierReleasesTakeAnUnderscoreInAnyDnsmasqLabel(t *testing.T) {
	onModel(t, dnsmasq, func(f *fixture) {
		f.apply(f.set("_a.b_c.home.example", "192.0.2.10"))
		f.wantServed("_a.b_c.home.example", "192.0.2.10")
	}, standin.Old)
}

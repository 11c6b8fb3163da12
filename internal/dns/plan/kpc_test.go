package plan_test

import (
	"testing"

	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
)

// byKPC gives a name an address through rows with kpc's description.
func (b *fixture) byKPC(name, address string, rows ...string) {
	b.put(name, func(entry *record.Entry) {
		entry.Unmarked, entry.KPC = sets(address), &record.KPCRows{Types: []record.Type{record.A}}
		for _, row := range rows {
			entry.KPC.Names = append(entry.KPC.Names, full(row))
		}
	})
}

// listing is a store that has app with these rows.
func listing(rows ...string) *plan.KPC {
	listed := &plan.KPC{Rows: map[string][]string{}, Expected: map[string]bool{full("app"): true}}
	for _, row := range rows {
		listed.Rows[full("app")] = append(listed.Rows[full("app")], full(row))
	}
	return listed
}

func TestKPCsNamesAreAdoptedOnceItHasStopped(t *testing.T) {
	b := newFixture(t, likeRouter, func(rules *plan.Rules) { rules.Adoption.IfIdentical = true })
	b.byKPC("app", "192.0.2.1", "app")
	b.ask("shop/web", "app", "192.0.2.1")

	b.SetKPC(&plan.KPC{WaitReason: "KPCUnreadable"})
	b.wantProblems("KPCUnreadable shop/web")
	running := listing("app")
	running.WaitReason = "KPCRunning"
	b.SetKPC(running)
	b.wantProblems("KPCRunning shop/web")
	b.wantNames(0)

	b.SetKPC(listing("app"))
	b.want("app", "192.0.2.1")
	b.wantProblems()
	if entry := b.backend[full("app")]; b.writes != 1 || len(entry.Unmarked) > 0 || entry.KPC != nil {
		t.Errorf("%d writes left %+v", b.writes, entry)
	}
}

func TestOnlyWhatKPCsStoreListsIsAdopted(t *testing.T) {
	for name, arrange := range map[string]func(*fixture){
		"not listed":                  func(b *fixture) { b.SetKPC(listing()); b.byKPC("app", "192.0.2.1", "app") },
		"listed under another parent": func(b *fixture) { b.SetKPC(listing("http")); b.byKPC("app", "192.0.2.1", "https") },
		"one of two rows listed":      func(b *fixture) { b.SetKPC(listing("app")); b.byKPC("app", "192.0.2.1", "app", "http") },
		"listed, but made by hand":    func(b *fixture) { b.SetKPC(listing("app")); b.byHand("app", "192.0.2.1") },
		"no adopt.kpc":                func(b *fixture) { b.byKPC("app", "192.0.2.1", "app") },
	} {
		t.Run(name, func(t *testing.T) {
			b := newFixture(t, likeRouter)
			arrange(b)
			b.ask("shop/web", "app", "192.0.2.1")
			b.wantProblems("ForeignRecord shop/web")
			b.wantNames(0)
		})
	}
}

func TestKPCsUnclaimedNamesStayAndAreReported(t *testing.T) {
	b := newFixture(t, likeRouter)
	b.SetKPC(listing("app"))
	b.byKPC("app", "192.0.2.1", "app")
	b.byKPC("other", "192.0.2.2", "other")
	b.wait(2 * delay)
	b.wantProblems("NotAdopted")
	if b.writes > 0 {
		t.Errorf("%d writes", b.writes)
	}
}

// That is what a second move finds, after a return to kpc.
func TestKPCsAliasBesideOurRowIsAdopted(t *testing.T) {
	b := newFixture(t, likeRouter)
	b.ask("shop/web", "app", "192.0.2.1")
	b.settle()
	b.byKPC("app", "192.0.2.1", "http")
	b.SetKPC(listing("http"))
	if b.want("app", "192.0.2.1"); len(b.backend[full("app")].Unmarked) > 0 {
		t.Errorf("the alias stays: %+v", b.backend[full("app")])
	}
}

package plan_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
)

// another starts a second installation with the same owner and target, on the same backend.
func (b *fixture) another() *fixture {
	other := newFixture(b.T, func(rules *plan.Rules) { rules.Installation = "0000000b" })
	other.backend = b.backend
	other.read()
	return other
}

func (b *fixture) read() { b.SetStored(slices.Collect(maps.Values(b.backend))) }

// takeTurns lets both read and write until they are at rest, and demands that no name goes.
func takeTurns(a, b *fixture) {
	a.Helper()
	for round := range 6 {
		writes := a.writes + b.writes
		for _, one := range []*fixture{a, b} {
			before := maps.Clone(one.backend)
			one.read()
			one.wait(time.Minute)
			for host, entry := range before {
				if len(entry.Records) > 0 && len(one.backend[host].Records) == 0 {
					a.Fatalf("%s removed %s", one.rules.Installation, host)
				}
			}
		}
		if round > 2 && a.writes+b.writes != writes {
			a.Fatal("they keep writing")
		}
	}
}

func (b *fixture) wantOthers(want ...ownership.Other) {
	b.Helper()
	if diff := cmp.Diff(want, b.Summary().Installations); diff != "" {
		b.Fatalf("other installations (-want +got):\n%s", diff)
	}
}

func TestTwinsKeepEachOthersNamesAndSaySo(t *testing.T) {
	for _, target := range []string{"lan", "other"} {
		a := newFixture(t)
		a.read()
		a.askMany(0, 5)
		b := a.another()
		b.edit(func(rules *plan.Rules) { rules.Target = target })
		b.askMany(5, 8)
		for range 2 {
			takeTurns(a, b)
			a.wantOthers(ownership.Other{ID: "0000000b", Marks: 3, Twin: true})
			b.wantOthers(ownership.Other{ID: "0000000a", Marks: 5, Twin: true})
			a.wantHeld(0)
			b.wantHeld(0)
			a.restart()
			b.restart()
		}
		b.ask("a/app0", "app0", "10.0.0.2")
		b.wantProblems("SharedOwner a/app0")
		b.edit(func(rules *plan.Rules) { rules.Teardown = true })
		b.wantNames(0)
		a.read()
		a.wantNames(5)
		a.wantOthers()
	}
}

func TestTheEarlierTwinKeepsANameThatBothClaim(t *testing.T) {
	a := newFixture(t)
	a.read()
	a.askMany(0, 1)
	b := a.another()
	b.ask("a/app0", "app0", "10.0.0.2")
	takeTurns(b, a)
	a.want("app0", "10.0.0.1")
	a.wantOthers(ownership.Other{ID: "0000000b", Twin: true})
	b.wantProblems("SharedOwner a/app0")
	b.withdraw("a/app0", true)
	takeTurns(b, a)

	b.ask("a/app0", "app0", "10.0.0.2")
	b.edit(func(rules *plan.Rules) { rules.Adoption.Owners = []string{rules.Owner} })
	takeTurns(b, a)
	b.want("app0", "10.0.0.2")
}

func TestARebuiltClusterGetsItsRecordsBack(t *testing.T) {
	old := newFixture(t)
	old.askMany(0, 10)
	b := old.another()
	b.wait(time.Hour)
	b.wantHeld(10)
	b.askMany(0, 7)
	b.ask("a/app7", "app7", "10.0.0.2")
	b.ask("Service/a/stranger", "app8", "10.0.0.2")
	b.wait(time.Hour)
	b.want("app7", "10.0.0.2")
	b.want("app8", "10.0.0.1")
	b.wantHeld(2)
	b.wantOthers(ownership.Other{ID: "0000000a", Marks: 2})

	b.withdraw("a/app0", true)
	b.wait(delay)
	b.want("app0")
	b.approve(b.Summary().HeldRemovals.ID)
	b.want("app8", "10.0.0.2")
	b.want("app9")
	b.wantOthers()
}

func TestMarksWithoutAnInstallation(t *testing.T) {
	a := newFixture(t, func(rules *plan.Rules) { rules.Installation = "" })
	a.askMany(0, 10)
	a.withdraw("a/app9", false)
	a.rules.Installation = "0000000a"
	a.restart()
	writes := a.writes
	a.wait(delay)
	if a.wantNames(9); a.writes != writes+1 {
		t.Fatalf("the upgrade caused %d writes", a.writes-writes)
	}

	a.withdrawMany(2, 9, true)
	a.settle()
	a.approve(a.Summary().HeldRemovals.ID)
	a.wantNames(2)
	b := a.another()
	b.edit(func(rules *plan.Rules) { rules.Limits.Deletion = new(int32(5)) })
	b.wait(time.Hour)
	b.wantHeld(2)
	b.askMany(10, 12)
	takeTurns(a, b)
	b.wantHeld(0)
}

func TestAPreviewWithoutStateTakesEveryMarkForItsOwn(t *testing.T) {
	a := newFixture(t)
	a.askMany(0, 3)
	a.rules.Installation = ""
	a.restart()
	if a.Advance(a.now); a.Pending() > 0 {
		t.Errorf("it plans %v", a.Changes())
	}
}

func TestARestartedTwinLeavesMarksWithoutAnInstallation(t *testing.T) {
	for _, seen := range []bool{true, false} {
		a := newFixture(t, func(rules *plan.Rules) { rules.Installation = "" })
		a.askMany(0, 3)
		a.rules.Installation = "0000000a"
		a.restart()
		b := a.another()
		if seen {
			b.askMany(10, 20)
			takeTurns(a, b)
		} else { // Its status is written before anything is held.
			b.lose(object.Service, plan.OutOfDate)
			b.askMany(10, 20)
		}
		b.wantNames(10)
		b.restart()
		b.wait(time.Hour)
		b.want("app1", "10.0.0.1")
		b.want("app2", "10.0.0.1")
	}
}

func TestARebuiltClusterGetsTheRecordsOfObjectsWithGeneratedNames(t *testing.T) {
	old := newFixture(t)
	old.ask("a/web-3f9c1a", "app", "10.0.0.1")
	old.settle()
	b := old.another()
	b.ask("a/web-7be02d", "app", "10.0.0.2")
	b.want("app", "10.0.0.2")
}

func TestAMarkThatIsFullGoesWithoutTheInstallation(t *testing.T) {
	b := newFixture(t)
	b.published("a/app", "app", "10.0.0.1")
	limit := len(b.backend[full("app")].Mark.String())
	b.edit(func(rules *plan.Rules) { rules.Capabilities.MaxMark = limit })
	b.ask("a/app", "app", "10.0.0.2")
	b.want("app", "10.0.0.2")
	if mark := b.backend[full("app")].Mark.String(); len(mark) > limit {
		t.Errorf("the backend would refuse %q", mark)
	}
}

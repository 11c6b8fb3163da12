package plan_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
)

func withStaleName(t *testing.T) *fixture {
	b := newFixture(t)
	b.ask("a/app", "app", "10.0.0.1")
	b.settle()
	b.ask("a/app", "app")
	b.settle()
	return b
}

// wantGoneAfter demands that the name's time runs out exactly then, unprompted.
func (b *fixture) wantGoneAfter(remaining time.Duration) {
	b.Helper()
	b.wait(remaining - time.Second)
	b.wantProblems("Stale a/app")
	if next := b.NextAdvance().Sub(b.now); next != time.Second {
		b.Fatalf("the next Advance is in %s", next)
	}
	b.wait(time.Second)
	b.want("app", "10.0.0.1")
	b.wantProblems("Stale a/app")
	b.wait(delay)
	b.want("app")
	b.wantProblems("NoAddress a/app")
	if stale := b.Summary().Stale; stale != nil {
		b.Errorf("the status keeps %+v", stale)
	}
}

func TestAStaleRecordGoesAlsoOverARestart(t *testing.T) {
	b := withStaleName(t)
	b.wait(10 * time.Hour)
	b.restart()
	b.wantGoneAfter(14 * time.Hour)
}

func TestTheStaleClockStandsStillWhileASourceIsUnknown(t *testing.T) {
	b := withStaleName(t)
	b.wait(10 * time.Hour)
	b.lose(object.Ingress, plan.OutOfDate)
	b.wait(50 * time.Hour)
	b.restart()
	b.lose(object.Ingress, plan.OutOfDate)
	b.wait(50 * time.Hour)
	b.SetGaps(plan.Gaps{}, b.now)
	b.wantGoneAfter(14 * time.Hour)
}

func TestAnAddressThatComesBackResetsTheStaleClock(t *testing.T) {
	b := withStaleName(t)
	b.wait(staleAfter)
	b.ask("a/app", "app", "10.0.0.1")
	b.wait(time.Hour)
	b.ask("a/app", "app")
	b.wantGoneAfter(staleAfter)
}

func TestAShorterStaleAfterAppliesToRunningClocks(t *testing.T) {
	b := withStaleName(t)
	b.edit(func(rules *plan.Rules) { rules.StaleAfter = time.Hour })
	b.wantGoneAfter(time.Hour)
}

func TestOnlyTheStaleAddressOfASharedNameGoes(t *testing.T) {
	b := newFixture(t)
	b.ask("a/one", "app", "10.0.0.1")
	b.ask("a/two", "app", "10.0.0.2")
	b.settle()
	b.ask("a/one", "app")
	b.wait(staleAfter)
	b.want("app", "10.0.0.2")
}

func TestAnObjectThatCannotBeReadKeepsItsRecord(t *testing.T) {
	b := withStaleName(t)
	b.askFor(claim.Claim{Object: ref("a/app"), Name: full("app")})
	b.wait(10 * staleAfter)
	b.wait(delay)
	b.want("app", "10.0.0.1")
}

func TestStaleRecordsPassTheGate(t *testing.T) {
	b := newFixture(t)
	b.askMany(0, 20)
	for i := range 20 {
		b.ask(fmt.Sprintf("a/app%d", i), fmt.Sprintf("app%d", i))
	}
	b.wait(staleAfter)
	b.wait(time.Hour)
	b.wantHeld(20)
	b.askMany(0, 20)
	b.wantHeld(0)

	b = withStaleName(t)
	b.ask("b/rival", "app", "10.0.0.2")
	b.wait(staleAfter)
	b.wait(time.Hour)
	b.wantHeld(1)
}

func TestAnInterruptedRemovalOfAStaleNameIsFinished(t *testing.T) {
	for rival, wantHeld := range map[bool]int{false: 0, true: 1} {
		b := withStaleName(t)
		if rival {
			b.ask("b/rival", "app", "10.0.0.2")
		}
		b.wait(staleAfter - time.Hour)
		b.put("app", func(entry *record.Entry) { entry.Records = nil })
		b.restart()
		b.wait(delay)
		b.wantNames(1)
		b.wantHeld(0)
		b.wait(time.Hour)
		b.wait(delay)
		b.wantNames(wantHeld)
		b.wantHeld(wantHeld)
	}
}

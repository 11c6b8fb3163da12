package plan_test

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership/removal"
)

func (b *fixture) askMany(from, to int) {
	for i := from; i < to; i++ {
		b.ask(fmt.Sprintf("a/app%d", i), fmt.Sprintf("app%d", i), "10.0.0.1")
	}
	b.settle()
}

func (b *fixture) withdrawMany(from, to int, observed bool) {
	for i := from; i < to; i++ {
		b.withdraw(fmt.Sprintf("a/app%d", i), observed)
	}
}

func (b *fixture) approve(id string) { b.edit(func(rules *plan.Rules) { rules.Approval = id }) }

func TestDeletionLimit(t *testing.T) {
	for _, test := range []struct {
		names, gone    int
		limit          *int32
		observed, held bool
	}{
		{names: 20, gone: 5, observed: true},
		{names: 20, gone: 6, observed: true, held: true},
		{names: 80, gone: 20, observed: true},
		{names: 1, gone: 1, observed: true},
		{names: 20, gone: 5},
		{names: 20, gone: 6, held: true},
		{names: 5, gone: 2},
		{names: 5, gone: 3, held: true},
		{names: 1, gone: 1, held: true},
		{names: 80, gone: 20, limit: new(int32(20))},
		{names: 20, gone: 20, limit: new(int32(20)), held: true},
		{names: 20, gone: 1, limit: new(int32(0)), held: true},
	} {
		t.Run(fmt.Sprintf("%d of %d", test.gone, test.names), func(t *testing.T) {
			b := newFixture(t, func(rules *plan.Rules) { rules.Limits.Deletion = test.limit })
			b.askMany(0, test.names)
			b.withdrawMany(0, test.gone, test.observed)
			b.wait(delay - time.Second)
			b.wantNames(test.names)
			if b.wait(time.Second); test.held {
				b.wantHeld(test.gone)
				b.wantNames(test.names)
			} else {
				b.wantNames(test.names - test.gone)
			}
		})
	}
}

func TestHoldLastsWhileObjectsComeBack(t *testing.T) {
	b := newFixture(t)
	b.askMany(0, 20)
	b.withdrawMany(0, 20, false)
	b.wait(time.Hour)
	b.askMany(0, 18)
	b.restart()
	b.wait(time.Hour)
	b.wantHeld(2)

	b.withdraw("a/app0", true)
	b.wait(delay)
	b.wantNames(19)

	b.askMany(18, 20)
	b.wantHeld(0)
}

func TestApprovalReleasesExactlyOneSetOnce(t *testing.T) {
	b := newFixture(t)
	b.askMany(0, 20)
	b.withdrawMany(0, 10, false)
	b.settle()
	shown := b.Summary().HeldRemovals.ID
	b.withdrawMany(10, 11, false)
	b.approve(shown)
	b.wantHeld(11)

	current := b.Summary().HeldRemovals.ID
	b.restart()
	b.approve(current)
	b.wantNames(9)

	b.askMany(0, 11)
	b.now = b.now.Add(time.Minute)
	b.withdrawMany(0, 11, false)
	b.wait(time.Hour)
	b.wantHeld(11)

	b.edit(func(rules *plan.Rules) {
		rules.Limits = removal.Limits{Deletion: new(int32(11)), Burst: new(intstr.FromInt(11))}
	})
	b.wantNames(9)
}

func TestNothingGoesWhileAKindIsUnknown(t *testing.T) {
	b := newFixture(t)
	b.askMany(0, 10)
	b.lose(object.Service, plan.OutOfDate)
	b.withdraw("a/app0", true)
	b.withdraw("a/app1", false)
	b.wait(time.Hour)
	b.wantNames(10)

	b.SetGaps(plan.Gaps{}, b.now)
	b.want("app0")
	b.want("app1", "10.0.0.1") // Its absence means something only from now on.
	b.wait(delay)
	b.want("app1")
}

func TestRemovalsOfAnUninstalledKindAreAlwaysHeld(t *testing.T) {
	b := newFixture(t, func(rules *plan.Rules) { rules.Limits.Deletion = new(int32(100)) })
	b.askMany(0, 10)
	b.withdraw("a/app0", false)
	b.SetGaps(plan.Gaps{Doubtful: []object.Kind{object.Ingress}}, b.now)
	b.wait(time.Hour)
	b.wantHeld(1)
}

func TestRivalsDeletionIsNoEvidence(t *testing.T) {
	b := newFixture(t)
	b.ask("a/app", "app", "10.0.0.1")
	b.ask("b/rival", "app", "10.0.0.2")
	b.settle()
	b.withdraw("a/app", false)
	b.wait(time.Hour)
	b.want("app", "10.0.0.1")
	b.withdraw("b/rival", true)
	b.wait(time.Hour)
	b.wantHeld(1)
}

func TestUpsertOnlyKeepsNamesAndForgetsWhyTheyWent(t *testing.T) {
	b := newFixture(t, func(rules *plan.Rules) { rules.UpsertOnly = true })
	b.askMany(0, 10)
	b.withdrawMany(0, 10, true)
	b.wait(time.Hour)
	b.wantNames(10)
	b.edit(func(rules *plan.Rules) { rules.UpsertOnly = false })
	b.wait(time.Hour)
	b.wantHeld(10)
}

func TestDroppedDomainStaysEvenThroughTeardown(t *testing.T) {
	b := newFixture(t, func(rules *plan.Rules) { rules.Domains = append(rules.Domains, "lab.example") })
	b.ask("a/lab", "x.lab.example.", "10.0.0.1")
	b.ask("a/pinned", "pinned", "10.0.0.1")
	b.askMany(0, 10)
	b.put("pinned", func(entry *record.Entry) { entry.Pinned = "it has aliases" })
	b.edit(func(rules *plan.Rules) { rules.Domains = []string{domain} })
	b.ask("a/lab", "x.lab.example.", "10.0.0.2")
	b.wantProblems("DomainDropped a/lab")

	b.edit(func(rules *plan.Rules) { rules.Teardown = true })
	b.wantNames(2)
	b.want("x.lab.example.", "10.0.0.1")
	b.want("pinned", "10.0.0.1")
}

func TestRecordsOfAnotherTargetWithTheSameOwner(t *testing.T) {
	b := newFixture(t, func(rules *plan.Rules) { rules.Target = "old" })
	b.askMany(0, 10)
	peer := plan.Peer{Identity: b.rules.Identity}
	b.rules.Target, b.rules.Peers = "new", []plan.Peer{peer}
	b.restart()
	b.withdrawMany(1, 10, false)
	b.ask("a/app0", "app0", "10.0.0.2")
	b.wait(time.Hour)
	b.wantProblems("OwnedByOther a/app0")
	b.wantHeld(0)

	b.askMany(1, 9)
	b.edit(func(rules *plan.Rules) { rules.Peers = nil })
	b.wait(time.Hour)
	b.want("app0", "10.0.0.2")
	b.wantNames(9)
	b.wantHeld(1)
}

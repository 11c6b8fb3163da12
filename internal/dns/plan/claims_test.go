package plan_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
)

func TestNewNameGoesToOldestClaimWithAnAddress(t *testing.T) {
	b := newFixture(t)
	b.ask("z/broken", "app")
	b.ask("y/old", "app", "10.0.0.1")
	b.ask("x/young", "app", "10.0.0.2")
	b.ask("w/agrees", "app", "10.0.0.1")
	b.want("app", "10.0.0.1")
	b.wantProblems("NameHeld x/young", "NoAddress z/broken")

	b.ask("z/broken", "app", "10.0.0.3")
	b.restart()
	b.want("app", "10.0.0.1")
}

func TestClaimsOfOneNamespaceMerge(t *testing.T) {
	b := newFixture(t)
	b.ask("a/one", "app", "10.0.0.1")
	b.ask("a/two", "app", "10.0.0.2", "fd00::2")
	b.ask("a/alias", "app", "elsewhere.example.")
	b.want("app", "10.0.0.1", "10.0.0.2", "fd00::2")
	b.wantProblems("ConflictingClaims a/alias")

	writes := b.writes
	b.ask("a/copy", "app", "10.0.0.1")
	if b.settle(); b.writes != writes {
		t.Fatal("a claim that adds nothing caused a write")
	}
	b.withdraw("a/two", true)
	b.want("app", "10.0.0.1")
}

func TestStaleClaimKeepsOnlyItsOwnAddress(t *testing.T) {
	b := newFixture(t)
	b.ask("a/one", "app", "10.0.0.1")
	b.ask("a/two", "app", "10.0.0.2")
	b.settle()
	b.ask("a/one", "app")
	b.restart()
	b.want("app", "10.0.0.1", "10.0.0.2")
	b.wantProblems("Stale a/one")

	b.ask("a/two", "app", "10.0.0.3")
	b.want("app", "10.0.0.1", "10.0.0.3")
	b.withdraw("a/two", true)
	b.want("app", "10.0.0.1")
	b.ask("a/one", "app", "10.0.0.4")
	b.want("app", "10.0.0.4")
}

func TestARivalIsToldOfAHolderThatStillClaimsAStaleName(t *testing.T) {
	b := newFixture(t)
	b.ask("a/gone", "app", "10.0.0.1")
	b.ask("a/stays", "app", "10.0.0.2")
	b.settle()
	b.ask("a/stays", "app")
	b.ask("b/rival", "app", "10.0.0.3")
	b.put("app", func(entry *record.Entry) { entry.Records = sets("10.0.0.1") })
	b.settle()
	b.withdraw("a/gone", true)
	for _, when := range []string{"before a restart", "after it"} {
		b.want("app", "10.0.0.1")
		b.wantProblems("Stale a/stays", "NameHeld b/rival")
		if message := b.Summary().Problems[1].Message; !strings.HasPrefix(message, "Ingress/a/stays holds") {
			t.Errorf("%s: %s", when, message)
		}
		b.restart()
	}
}

func TestRecreatedObjectKeepsTheNameFromARival(t *testing.T) {
	b := newFixture(t)
	b.ask("a/app", "app", "10.0.0.1")
	b.ask("b/rival", "app", "10.0.0.2")
	b.settle()
	b.withdraw("a/app", true)
	b.wait(delay - time.Second)
	b.wantProblems("NameHeld b/rival")
	b.ask("a/renamed", "app")
	b.wait(time.Hour)
	b.want("app", "10.0.0.1")

	b.withdraw("a/renamed", true)
	b.wait(time.Hour)
	b.restart()
	b.wait(time.Hour)
	b.want("app", "10.0.0.1")
	b.wantHeld(1)
	b.ask("a/back", "app", "10.0.0.3")
	b.want("app", "10.0.0.3")
	b.wantHeld(0)

	b.withdraw("a/back", true)
	b.wait(delay)
	b.approve(b.Summary().HeldRemovals.ID)
	b.want("app", "10.0.0.2")
	b.wantProblems()
}

func TestAClaimThatComesAfterTheHolderWentNeedsNoApproval(t *testing.T) {
	b := newFixture(t)
	b.ask("a/app", "app", "10.0.0.1")
	b.settle()
	b.withdraw("a/app", true)
	b.wait(delay / 2)
	b.ask("b/app", "app", "10.0.0.2")
	b.wait(delay / 2)
	b.want("app", "10.0.0.2")
}

func TestAMoveWithTheSameTargetsNeedsNoApproval(t *testing.T) {
	b := newFixture(t)
	b.askMany(0, 20)
	for i := range 20 {
		b.ask(fmt.Sprintf("b/app%d", i), fmt.Sprintf("app%d", i), "10.0.0.1")
	}
	b.withdrawMany(0, 20, false)
	b.wait(delay)
	b.wantHeld(0)
	if holder := b.backend[full("app7")].Mark.Holders[0]; holder != ref("b/app7") {
		t.Errorf("%s holds the name", holder)
	}
}

func TestUnknownKindFreezesOnlyWhatItHolds(t *testing.T) {
	b := newFixture(t)
	b.ask("a/web", "shared", "10.0.0.1")
	b.ask("Service/a/lb", "shared", "10.0.0.2")
	b.ask("Service/a/own", "own", "10.0.0.3")
	b.settle()

	delete(b.claims, ref("a/web"))
	b.restart()
	b.lose(object.Ingress, plan.OutOfDate)
	b.ask("Service/a/own", "own", "10.0.0.4")
	b.ask("Service/a/new", "new", "10.0.0.5")
	b.wait(time.Hour)
	b.want("shared", "10.0.0.1", "10.0.0.2")
	b.want("own", "10.0.0.4")
	b.want("new", "10.0.0.5")

	b.SetGaps(plan.Gaps{}, b.now)
	b.want("shared", "10.0.0.2")
}

func TestIncompleteKindStillUpdatesWhatCanBeSeen(t *testing.T) {
	b := newFixture(t)
	b.ask("a/seen", "seen", "10.0.0.1")
	b.ask("a/hidden", "hidden", "10.0.0.2")
	b.settle()
	b.lose(object.Ingress, plan.Incomplete)
	b.withdraw("a/hidden", false)
	b.ask("a/other", "hidden", "10.0.0.9")
	b.ask("a/seen", "seen", "10.0.0.3")
	b.wait(time.Hour)
	b.want("seen", "10.0.0.3")
	b.want("hidden", "10.0.0.2")
}

func TestForeignRecords(t *testing.T) {
	for name, test := range map[string]struct {
		present, asked []string
		published      bool
	}{
		"same type":             {[]string{"10.0.0.9"}, []string{"10.0.0.1"}, false},
		"same value":            {[]string{"10.0.0.1"}, []string{"10.0.0.1"}, false},
		"other family":          {[]string{"fd00::9"}, []string{"10.0.0.1"}, false},
		"address beside alias":  {[]string{"other"}, []string{"10.0.0.1"}, false},
		"alias beside text":     {[]string{"TXT hello"}, []string{"other"}, false},
		"address beside others": {[]string{"TXT hello", "MX 10 mail.example"}, []string{"10.0.0.1"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			b := newFixture(t)
			b.byHand("@", test.present...)
			b.ask("a/app", "@", test.asked...)
			if test.published {
				b.want("@", test.asked...)
			} else {
				b.want("@")
				b.wantProblems("ForeignRecord a/app")
			}
			b.withdraw("a/app", true)
			b.wait(delay)
			if got := b.backend[domain]; !got.Unmarked.Equal(sets(test.present...)) || len(got.Records) > 0 {
				t.Fatalf("left %+v", got)
			}
		})
	}
}

func TestAllowedTargets(t *testing.T) {
	b := newFixture(t, allow(t, "10.0.0.0/24", "*.lb.example"))
	b.ask("a/dual", "dual", "10.0.0.1", "fd00::1")
	b.ask("a/lb", "lb", "x.lb.example.")
	b.ask("a/inside", "inside", "dual")
	b.ask("a/decoy", "evil.example.", "10.0.0.1")
	b.ask("a/outside", "outside", "evil.example.")
	b.ask("a/suffix", "suffix", "xlb.example.")
	b.want("dual", "10.0.0.1")
	b.want("lb", "x.lb.example.")
	b.want("inside", "dual")
	b.wantProblems("TargetNotAllowed a/dual", "TargetNotAllowed a/outside", "TargetNotAllowed a/suffix")

	b.ask("a/dual", "dual", "203.0.113.1")
	b.wait(time.Hour)
	b.want("dual", "10.0.0.1")
	b.want("inside", "dual")

	b.edit(allow(t, "10.0.0.0/24"))
	b.wait(delay)
	b.want("lb")
}

func TestAliasIsFlattenedAndFollowsItsHost(t *testing.T) {
	b := newFixture(t, likeRouter)
	b.byHand("nas", "10.0.0.9")
	b.ask("a/files", "files", "nas")
	b.ask("a/www", "www", "web")
	b.ask("a/web", "web", "lb")
	b.ask("a/wild", "*.apps", "10.0.0.7")
	b.ask("a/shop", "shop", "x.y.apps")
	b.wantProblems("Unsupported a/wild", "Unsupported a/web", "Unsupported a/www")
	b.want("files", "10.0.0.9")
	b.want("shop", "10.0.0.7")

	b.ask("b/lb", "lb", "10.0.0.1")
	b.want("www", "10.0.0.1")
	b.ask("b/lb", "lb", "10.0.0.2")
	b.want("www", "10.0.0.2")
	b.ask("a/wild", "*.apps", "10.0.0.8")
	b.want("shop", "10.0.0.8")
	b.byHand("nas", "10.0.0.10")
	b.want("files", "10.0.0.10")
}

func TestAliasLoopsAreRefused(t *testing.T) {
	b := newFixture(t)
	b.ask("a/self", "self", "self")
	b.ask("a/wild", "*.apps", "lb.apps")
	b.ask("a/one", "one", "two")
	b.want("one", "two")
	b.ask("a/two", "two", "one")
	b.byHand("theirs", "ours")
	b.ask("a/ours", "ours", "theirs")
	for _, name := range []string{"self", "*.apps", "two", "ours"} {
		b.want(name)
	}
	b.ask("a/lb", "lb.apps", "10.0.0.1")
	b.want("*.apps", "lb.apps")
}

func TestRejectedChangeIsRetriedLaterAndAlone(t *testing.T) {
	b := newFixture(t)
	b.ask("a/app", "app", "10.0.0.1")
	b.Advance(b.now)
	b.Rejected(b.Changes()[0], errors.New("REFUSED"), b.now)
	b.ask("a/other", "other", "10.0.0.2")
	b.want("other", "10.0.0.2")
	b.want("app")
	b.wantProblems("BackendRefused a/app")

	b.now = b.NextAdvance()
	b.want("app", "10.0.0.1")
	b.wantProblems()
}

func TestRecordsTakeTheFormThatTheBackendStores(t *testing.T) {
	for want, can := range map[uint32]record.Capabilities{
		0: {}, 60: {TTL: true}, 120: {TTL: true, MinTTL: 120}, 30: {TTL: true, MaxTTL: 30},
	} {
		b := newFixture(t, func(rules *plan.Rules) {
			can.Types, rules.Capabilities = rules.Capabilities.Types, can
			rules.Capabilities.Types = can.Types
		})
		b.ask("a/app", "app", "10.0.0.1")
		if b.settle(); b.backend[full("app")].Records[0].TTL != want {
			t.Errorf("with %+v the backend got %+v, want TTL %d", can, b.backend[full("app")].Records, want)
		}
	}
}

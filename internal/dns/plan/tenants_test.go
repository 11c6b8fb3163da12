package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/reconcile"
)

func trust(namespaces ...string) func(*plan.Rules) {
	return func(rules *plan.Rules) { rules.Trusted = namespaces }
}

// published puts a name on the backend as the first release did, and has its object claim it.
func (b *fixture) published(who, name string, targets ...string) {
	b.put(name, func(entry *record.Entry) {
		entry.Records, entry.Mark = sets(targets...), ownership.Mark{Owner: b.rules.Owner, Target: b.rules.Target, Holders: []object.Ref{ref(who)}}
	})
	b.ask(who, name, targets...)
}

func TestWhatANamespaceMayClaim(t *testing.T) {
	for _, test := range []struct{ namespace, name, target, refusal string }{
		{"tenant", "_acme-challenge.shop", "TXT token", "HostHeld"},
		{"tenant", "key._domainkey.shop", "TXT key", "HostHeld"},
		{"mail", "_acme-challenge.shop", "TXT token", "HostHeld"},
		{"shop", "_acme-challenge.shop", "TXT token", ""},
		{"tenant", "_acme-challenge.coming", "TXT token", "HostHeld"},
		{"tenant", "_acme-challenge.free", "TXT token", ""},
		{"tenant", "_acme-challenge.nas", "TXT token", "NotTrusted"},
		{"mail", "_acme-challenge.nas", "TXT token", ""},

		{"tenant", "_acme-challenge", "TXT token", "NotTrusted"},
		{"tenant", "_dmarc", "elsewhere.example.", "NotTrusted"},
		{"tenant", "@", "TXT v=spf1 +all", "NotTrusted"},
		{"tenant", "@", "MX 10 mx.example", "NotTrusted"},
		{"mail", "_dmarc", "TXT v=DMARC1", ""},
		{"mail", "@", "MX 10 mx.example", ""},

		{"tenant", "pay.apps", "10.0.0.66", "WildcardHeld"},
		{"tenant", "pay.apps", "TXT hello", "WildcardHeld"},
		{"tenant", "api.wiki.apps", "10.0.0.66", "WildcardHeld"},
		{"tenant", "*.wiki.apps", "10.0.0.66", "WildcardHeld"},
		{"tenant", "_acme-challenge.pay.apps", "TXT token", "HostHeld"},
		{"tenant", "_acme-challenge.apps", "TXT token", "HostHeld"},
		{"tenant", "pay.apps", "10.0.0.1", ""},
		{"shop", "pay.apps", "10.0.0.2", ""},
		{"shop", "_acme-challenge.apps", "TXT token", ""},
		{"tenant", "pay.open", "10.0.0.66", ""},
		{"tenant", "pay.edge", "10.0.0.66", ""},
		{"tenant", "_acme-challenge.edge", "TXT token", "NotTrusted"},

		{"tenant", strings.Repeat("x.", plan.MaxDepth) + "x", "10.0.0.66", "InvalidName"},
	} {
		for _, when := range []string{"at once", "later"} {
			t.Run(test.namespace+" "+test.name+" "+test.target+" "+when, func(t *testing.T) {
				b := newFixture(t, trust("mail"))
				who := test.namespace + "/asks"
				if when == "at once" {
					b.ask(who, test.name, test.target)
				}
				b.byHand("nas", "10.0.0.9")
				b.ask("shop/web", "shop", "10.0.0.1")
				b.ask("shop/wild", "*.apps", "10.0.0.1")
				b.ask("shop/coming", "coming")
				b.ask("mail/wild", "*.open", "10.0.0.3")
				b.askFor(claim.Claim{Object: object.Ref{Kind: object.IngressController, Name: "edge"}, Name: full("*.edge"), Records: sets("10.0.0.4")})
				b.settle()
				b.ask(who, test.name, test.target)
				if test.refusal == "" {
					b.want(test.name, test.target)
					return
				}
				b.want(test.name)
				if !slices.ContainsFunc(b.Summary().Problems, func(problem reconcile.Problem) bool {
					return string(problem.Reason) == test.refusal && problem.Object == ref(who)
				}) {
					t.Errorf("no %s among %v", test.refusal, b.Summary().Problems)
				}
			})
		}
	}
}

func TestRecordsThatANamespaceHasStayItsOwn(t *testing.T) {
	b := newFixture(t)
	b.published("shop/web", "shop", "10.0.0.1")
	b.published("shop/wild", "*.apps", "10.0.0.1")
	b.published("old/challenge", "_acme-challenge.shop", "TXT one")
	b.published("old/mx", "@", "MX 10 mx.example")
	b.published("old/pay", "pay.apps", "10.0.0.2")
	if b.wantProblems(); b.writes > 0 {
		t.Fatalf("%d names were written again", b.writes)
	}
	b.ask("old/challenge", "_acme-challenge.shop", "TXT two")
	b.ask("old/mx", "@", "MX 10 other.example", "TXT new")
	b.ask("old/pay", "pay.apps", "10.0.0.3")
	b.ask("old/api", "api.pay.apps", "10.0.0.3")
	b.want("_acme-challenge.shop", "TXT two")
	b.want("@", "MX 10 other.example")
	b.want("pay.apps", "10.0.0.3")
	b.want("api.pay.apps", "10.0.0.3")
	b.wantProblems("NotTrusted old/mx")
}

func TestANameThatCameInWithAWildcardsTargetsCannotLeaveThem(t *testing.T) {
	b := newFixture(t)
	b.ask("shop/wild", "*.apps", "10.0.0.1")
	b.ask("tenant/pay", "pay.apps", "10.0.0.1")
	b.settle()
	b.ask("shop/wild", "*.apps", "10.0.0.2")
	b.settle()
	b.restart()
	b.ask("tenant/pay", "pay.apps", "10.0.0.66")
	b.want("pay.apps", "10.0.0.1")
	b.ask("tenant/pay", "pay.apps", "10.0.0.2")
	b.want("pay.apps", "10.0.0.2")

	b.ask("tenant/pay", "pay.apps", "10.0.0.66")
	b.edit(trust("shop"))
	b.want("pay.apps", "10.0.0.66")
}

func TestWhatANameKeepsFromARivalDoesNotPassWhenItGoes(t *testing.T) {
	for _, test := range []struct{ held, wanted, target string }{
		{"*.apps", "pay.apps", "10.0.0.66"},
		{"*.apps", "_acme-challenge.apps", "TXT token"},
		{"shop", "_acme-challenge.shop", "TXT token"},
	} {
		t.Run(test.wanted, func(t *testing.T) {
			b := newFixture(t)
			b.ask("shop/web", test.held, "10.0.0.1")
			b.ask("tenant/rival", test.wanted, test.target)
			b.settle()
			b.withdraw("shop/web", true)
			b.wait(time.Hour)
			b.wantHeld(1)
			b.want(test.wanted)

			b.ask("shop/web", test.held, "10.0.0.2")
			b.want(test.held, "10.0.0.2")
			b.wantHeld(0)

			b.withdraw("shop/web", false)
			b.edit(func(rules *plan.Rules) { rules.Limits.Deletion = new(int32(5)) })
			b.restart()
			b.wait(time.Hour)
			b.wantHeld(1)
			b.approve(b.Summary().HeldRemovals.ID)
			b.want(test.wanted, test.target)
		})
	}
}

func TestAWildcardThatKeptNobodyOutGoesUnasked(t *testing.T) {
	b := newFixture(t)
	b.ask("shop/wild", "*.apps", "10.0.0.1")
	b.ask("tenant/same", "same.apps", "10.0.0.1")
	b.ask("other/challenge", "_acme-challenge.same.apps", "TXT token")
	b.settle()
	b.withdraw("shop/wild", true)
	b.wait(delay - time.Second)
	b.ask("tenant/late", "late.apps", "10.0.0.66")
	b.want("late.apps")
	b.wait(time.Second)
	b.want("late.apps", "10.0.0.66")
}

func TestAHostIsNotPublishedUnderAnothersChallenge(t *testing.T) {
	b := newFixture(t)
	b.ask("tenant/early", "_acme-challenge.shop", "TXT token")
	b.settle()
	b.ask("shop/web", "shop", "10.0.0.1")
	b.wantProblems("HostHeld shop/web")
	b.withdraw("tenant/early", true)
	b.want("shop", "10.0.0.1")
}

func TestAnApplicationMovesWithItsUnderscoreNames(t *testing.T) {
	b := newFixture(t)
	for _, namespace := range []string{"old", "new"} {
		b.ask(namespace+"/web", "shop", "10.0.0.1")
		b.ask(namespace+"/key", "_key.shop", "TXT key")
		b.settle()
	}
	b.withdraw("old/web", true)
	b.withdraw("old/key", true)
	b.wait(delay)
	b.want("_key.shop", "TXT key")
	b.wantProblems()
}

func TestTheApexIsSharedByItsAddressAndTheTrusted(t *testing.T) {
	for _, order := range [][]string{{"web", "mail"}, {"mail", "web"}} {
		b := newFixture(t, trust("mail"))
		targets := map[string][]string{"web": {"10.0.0.1", "TXT verification"}, "mail": {"MX 10 mx.example"}}
		for _, namespace := range order {
			b.ask(namespace+"/apex", "@", targets[namespace]...)
			b.settle()
		}
		b.ask("web/dmarc", "_dmarc", "TXT v=DMARC1")
		b.want("@", "10.0.0.1", "MX 10 mx.example", "TXT verification")
		b.want("_dmarc", "TXT v=DMARC1")

		b.ask("web/mx", "@", "MX 0 evil.example")
		b.ask("other/apex", "@", "10.0.0.66", "TXT evil")
		b.wantProblems("NameHeld other/apex", "NotTrusted web/mx")
		b.withdraw("other/apex", true)
		b.withdraw("web/mx", true)

		b.ask("mail/apex", "@", "MX 10 new.example")
		b.want("@", "10.0.0.1", "MX 10 new.example", "TXT verification")
		b.withdraw("web/apex", true)
		b.wait(delay)
		b.want("@", "MX 10 new.example")
		b.withdraw("mail/apex", true)
		b.wait(delay)
		b.want("@")
	}
}

func TestAnAddressThatCannotBeWrittenLeavesTheApexToTheTrusted(t *testing.T) {
	b := newFixture(t, trust("mail"))
	b.byHand("@", "10.0.0.9")
	b.ask("tenant/apex", "@", "10.0.0.66", "TXT evil")
	b.ask("mail/apex", "@", "MX 10 mx.example")
	b.want("@", "MX 10 mx.example")
	b.wantProblems("ForeignRecord tenant/apex")
}

func TestTheApexsAddressDoesNotPassToAGuestsStandingClaim(t *testing.T) {
	b := newFixture(t, trust("mail"))
	b.ask("web/apex", "@", "10.0.0.1")
	b.ask("mail/mx", "@", "MX 10 mx.example")
	b.settle()
	b.ask("mail/apex", "@", "10.0.0.2")
	b.settle()
	b.withdraw("web/apex", true)
	b.wait(time.Hour)
	b.wantHeld(1)
	b.want("@", "10.0.0.1", "MX 10 mx.example")
}

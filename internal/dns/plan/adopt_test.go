package plan_test

import (
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
)

func heritage(owner string) string { return "TXT heritage=external-dns,external-dns/owner=" + owner }

func adopting(adoption plan.Adoption) func(*plan.Rules) {
	return func(rules *plan.Rules) { rules.Adoption = adoption }
}

func TestAdoptionFromExternalDNS(t *testing.T) {
	b := newFixture(t, adopting(plan.Adoption{ExternalDNS: "default", IfIdentical: true}))
	for name, owner := range map[string]string{"ours": "default", "moved": "default", "forgotten": "default", "theirs": "prod"} {
		b.byHand(name, "10.0.0.1")
		b.byHand("a-"+name, heritage(owner))
	}
	b.ask("z/older", "ours", "10.0.0.9")
	b.ask("a/ours", "ours", "10.0.0.1")
	b.ask("a/moved", "moved", "lb.example.")
	b.ask("a/theirs", "theirs", "10.0.0.1")

	b.lose(object.Service, plan.OutOfDate)
	b.wantNames(0)
	b.SetGaps(plan.Gaps{}, b.now)
	b.want("ours", "10.0.0.1")
	b.want("moved", "lb.example.")
	b.wait(time.Hour)
	b.wantProblems("NotAdopted", "NameHeld z/older", "OwnedByOther a/theirs")
	for name, unmarked := range map[string]int{"ours": 0, "moved": 0, "forgotten": 1, "theirs": 1, "a-ours": 1} {
		if got := b.backend[full(name)].Unmarked; len(got) != unmarked {
			t.Errorf("%s is left with the unmarked records %v", name, got)
		}
	}
}

func TestAdoptionOfIdenticalRecords(t *testing.T) {
	b := newFixture(t, adopting(plan.Adoption{IfIdentical: true}))
	b.byHand("same", "10.0.0.1", "TXT note")
	b.byHand("more", "10.0.0.1", "10.0.0.2")
	b.ask("a/same", "same", "10.0.0.1")
	b.ask("a/more", "more", "10.0.0.1")
	b.want("same", "10.0.0.1")
	b.wantProblems("ForeignRecord a/more")
	if left := b.backend[full("same")].Unmarked; !left.Equal(sets("TXT note")) {
		t.Fatalf("unmarked after adoption: %v", left)
	}
}

func TestAdoptionFromAnEarlierOwner(t *testing.T) {
	b := newFixture(t, func(rules *plan.Rules) { rules.Owner = "old" })
	b.askMany(0, 10)
	b.rules.Owner = "new"
	b.withdraw("a/app0", false)
	b.restart()
	b.wantNames(0)
	b.edit(adopting(plan.Adoption{Owners: []string{"old"}}))
	b.wait(time.Hour)
	b.wantNames(9)
	b.wantHeld(1)
}

func TestProxying(t *testing.T) {
	b := newFixture(t, adopting(plan.Adoption{IfIdentical: true}), func(rules *plan.Rules) {
		can := &rules.Capabilities
		can.Proxy, can.AutomaticTTL, can.MinTTL, can.AliasBesideOthers = true, 1, 60, true
	})
	want := func(name string, proxied bool, ttl uint32) {
		t.Helper()
		b.settle()
		if got := b.backend[full(name)].Records[0]; got.Proxied != proxied || got.TTL != ttl {
			t.Fatalf("%s is %+v, want proxied %t with TTL %d", name, got, proxied, ttl)
		}
	}
	b.put("@", func(entry *record.Entry) {
		entry.Unmarked = sets("tunnel.example.", "MX 10 mail.example")
		entry.Unmarked[0].Proxied = true
	})
	b.ask("a/site", "@", "tunnel.example.")
	b.ask("a/new", "new", "10.0.0.1")
	want("@", true, 1)
	want("new", false, 60)

	b.restart()
	b.ask("a/site", "@", "10.0.0.2")
	want("@", true, 1)
	b.askFor(claim.Claim{Object: ref("a/site"), Name: domain, Records: sets("10.0.0.2"), Proxied: new(false)})
	want("@", false, 60)

	b.edit(func(rules *plan.Rules) { rules.Proxied = true })
	want("new", true, 1)
	want("@", false, 60)
}

func TestAnOriginIsNotRevealedByAccident(t *testing.T) {
	asks := func(who string, proxied *bool, targets ...string) claim.Claim {
		return claim.Claim{Object: ref(who), Name: full("app"), Records: sets(targets...), Proxied: proxied}
	}
	for name, mishap := range map[string]func(*fixture){
		"the annotation is mistyped": func(b *fixture) { b.askFor(asks("Service/a/annotated", nil)) },
		"its kind cannot be read": func(b *fixture) {
			b.lose(object.Service, plan.Incomplete)
			b.withdraw("Service/a/annotated", false)
		},
		"a refused claim asks otherwise": func(b *fixture) {
			b.edit(func(rules *plan.Rules) { rules.Proxied = true })
			b.askFor(asks("Service/a/annotated", new(false), "elsewhere.example."))
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newFixture(t, func(rules *plan.Rules) { rules.Capabilities.Proxy = true })
			b.askFor(asks("a/holder", nil, "10.0.0.1"))
			b.askFor(asks("Service/a/annotated", new(true), "10.0.0.1"))
			b.settle()
			mishap(b)
			if b.settle(); !b.backend[full("app")].Records[0].Proxied {
				t.Error("the record is no longer proxied")
			}
		})
	}
}

func TestARecordAddedAfterAdoptionIsNotAdopted(t *testing.T) {
	b := newFixture(t, adopting(plan.Adoption{ExternalDNS: "default"}))
	b.byHand("app", "10.0.0.1")
	b.byHand("a-app", heritage("default"))
	b.ask("a/app", "app", "10.0.0.1")
	b.want("app", "10.0.0.1")
	b.byHand("app", "10.0.0.9")
	if b.settle(); len(b.backend[full("app")].Unmarked) == 0 {
		t.Error("the record that was added by hand is gone")
	}
}

func TestAnAdoptedRecordThatWasEditedIsNotAdoptedAgain(t *testing.T) {
	b := newFixture(t, adopting(plan.Adoption{ExternalDNS: "default"}))
	b.byHand("app", "10.0.0.1")
	b.byHand("a-app", heritage("default"))
	b.ask("a/app", "app", "10.0.0.1")
	b.want("app", "10.0.0.1")
	edit := func(address string) {
		b.put("app", func(entry *record.Entry) { entry.Records, entry.Unmarked, entry.Edited = nil, sets(address), true })
	}
	edit("10.0.0.2")
	b.wait(time.Hour)
	b.wantProblems("ForeignRecord a/app")
	edit("10.0.0.1")
	b.want("app", "10.0.0.1")
	b.wantProblems()
}

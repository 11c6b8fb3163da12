package plan_test

import (
	"testing"

	"github.com/portico-k8s/portico/internal/dns/plan"
)

func TestAnExternalMarkWithoutItsRecordReservesTheName(t *testing.T) {
	for _, at := range []string{"a-app", "cname-app", "k8s.a-app", "edns-aaaa-app", "app"} {
		t.Run(at, func(t *testing.T) {
			b := newFixture(t)
			b.byHand(at, "TXT heritage=external-dns,external-dns/owner=other")
			b.ask("a/app", "app", "10.0.0.1")
			b.wantProblems("OwnedByOther a/app")
			b.edit(func(rules *plan.Rules) { rules.Adoption.ExternalDNS = "third" })
			b.want("app")
			b.edit(func(rules *plan.Rules) { rules.Adoption.ExternalDNS = "other" })
			b.want("app", "10.0.0.1")
		})
	}
}

func TestANameIsFreeOnceTheExternalMarkGoes(t *testing.T) {
	b := newFixture(t)
	b.byHand("a-app", "TXT heritage=external-dns,external-dns/owner=other")
	b.byHand("a-team", "10.0.0.9", "TXT heritage=external-dns,external-dns/owner=other")
	b.ask("a/app", "app", "10.0.0.1")
	b.ask("a/team", "team", "10.0.0.1")
	b.want("team", "10.0.0.1")
	b.want("app")
	b.byHand("a-app")
	b.want("app", "10.0.0.1")
}

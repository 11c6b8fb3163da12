package plan_test

import (
	"fmt"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/record"
)

// askAddresses makes an object claim the name app with count addresses, numbered from first.
func (b *fixture) askAddresses(who string, first, count int) {
	set := record.Set{Type: record.A, TTL: 60}
	for i := first; i < first+count; i++ {
		set.Values = append(set.Values, fmt.Sprintf("10.0.%d.%d", i/256, i%256))
	}
	b.askFor(claim.Claim{Object: ref(who), Name: full("app"), Records: record.Sets{}.With(set)})
}

func (b *fixture) wantCount(name string, want int) {
	b.Helper()
	if b.settle(); b.backend[full(name)].Records.Count() != want {
		b.Fatalf("%s has %d records, want %d", name, b.backend[full(name)].Records.Count(), want)
	}
}

func TestMergedTargetsAreBounded(t *testing.T) {
	b := newFixture(t)
	b.askAddresses("a/first", 0, 3000)
	b.askAddresses("a/large", 10_000, 3000)
	b.askAddresses("a/overlapping", 1000, 4000)
	b.wantCount("app", claim.MaxTargets)
	b.wantProblems("TooManyTargets a/large")

	b.withdraw("a/large", true)
	b.askAddresses("a/first", 20_000, 3000)
	writes := b.writes
	b.wait(2 * staleAfter)
	b.wait(delay)
	b.wantProblems("TooManyTargets a/overlapping")
	if b.writes != writes {
		t.Error("a name whose holder is refused did not stay as it was")
	}
	b.withdraw("a/overlapping", true)
	b.wantCount("app", 3000)
}

func TestAliasesDoNotMultiplyAddressesBeyondTheLimit(t *testing.T) {
	b := newFixture(t, likeRouter)
	aliases := func(count int) {
		var result claim.Result
		for i := range count {
			result.Claims = append(result.Claims, claim.Claim{Object: ref("a/aliases"), Name: full(fmt.Sprint("h", i)), Records: sets("app")})
		}
		b.SetClaims(ref("a/aliases"), result, true, b.now)
	}
	b.askAddresses("a/app", 0, 1000)
	aliases(1)
	b.wantNames(2)
	aliases(claim.MaxRecords/1000 + 1)
	b.wait(2 * staleAfter)
	b.wait(delay)
	b.wantNames(2)
	b.wantCount("h0", 1000)
}

func TestAnObjectThatIsRefusedWholeNeverGoesStale(t *testing.T) {
	b := newFixture(t)
	b.ask("a/app", "app", "192.0.2.1")
	b.settle()
	b.SetClaims(ref("a/app"), claim.Result{PartlyRead: true}, true, b.now)
	b.ask("b/rival", "app", "192.0.2.2")
	b.wait(2 * staleAfter)
	b.wait(delay)
	b.want("app", "192.0.2.1")
	b.wantHeld(0)
}

func TestAMarkNamesOnlyTheObjectsThatAddAnAddress(t *testing.T) {
	b := newFixture(t)
	b.ask("a/first", "app", "10.0.0.5")
	b.ask("a/second", "app", "10.0.0.3", "10.0.0.5")
	b.ask("a/same", "app", "10.0.0.3")
	b.ask("a/alias", "app", "other.example.")
	b.ask("a/both", "app", "10.0.0.1", "2001:db8::2")
	b.ask("a/six", "app", "10.0.0.3", "2001:db8::1")
	b.want("app", "10.0.0.1", "10.0.0.3", "10.0.0.5", "2001:db8::1", "2001:db8::2")
	b.wantProblems("ConflictingClaims a/alias")
	if got := fmt.Sprint(b.backend[full("app")].Mark.Holders); got != "[Ingress/a/both Ingress/a/first Ingress/a/second Ingress/a/six]" {
		t.Errorf("the holders are %s", got)
	}
}

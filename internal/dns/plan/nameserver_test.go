package plan_test

import (
	"testing"

	"github.com/portico-k8s/portico/internal/dns/plan"
)

func likeBuiltin(rules *plan.Rules) {
	rules.NameServers, rules.OperatorNamespace, rules.Trusted = []string{full("ns")}, "portico-system", []string{"dns"}
}

func TestOnlyTheAdministratorGivesTheNameServerAnAddress(t *testing.T) {
	for _, administrator := range []string{"Service/portico-system/portico-dns", "dns/ns"} {
		b := newFixture(t, likeBuiltin)
		b.ask("tenant/ns", "ns", "192.0.2.66")
		b.ask("tenant/challenge", "_acme-challenge.ns", "TXT token")
		b.ask("tenant/wildcard", "*", "192.0.2.66")
		b.ask("tenant/below", "x.ns", "192.0.2.66")
		b.want("ns")
		b.wantProblems("Reserved tenant/challenge", "Reserved tenant/ns")
		b.ask(administrator, "ns", "192.0.2.53")
		b.want("ns", "192.0.2.53")
	}
}

func TestAStoredAddressOfTheNameServerStays(t *testing.T) {
	b := newFixture(t)
	b.ask("infra/ns", "ns", "192.0.2.53")
	b.settle()
	b.edit(likeBuiltin)
	b.restart()
	b.wait(2 * staleAfter)
	b.want("ns", "192.0.2.53")
	b.wantProblems()
}

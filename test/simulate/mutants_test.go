//go:build simulate

package simulate

import (
	"cmp"
	"flag"
	"slices"
	"testing"

	"github.com/portico-k8s/portico/test/soak/model"
	"github.com/portico-k8s/portico/test/soak/mutant"
)

var runMutants = flag.Bool("mutants", false, "take out each guard in turn, and demand that some world breaks its rule")

// mostWorlds bounds the search for one that catches a mutant.
const mostWorlds = 300

// soaked returns one of the soak's mutants, with another rule if it breaks that here.
func soaked(name string, breaks model.Rule) mutant.Mutant {
	m := mutant.Soaked[slices.IndexFunc(mutant.Soaked, func(m mutant.Mutant) bool { return m.Name == name })]
	m.Breaks = cmp.Or(breaks, m.Breaks)
	return m
}

var mutants = []mutant.Mutant{
	soaked("ownership", ""), soaked("haproxy-ownership", ""), soaked("twins", model.ForeignRecords), soaked("unknown-is-not-empty", ""),
	soaked("allow-list", ""), soaked("credentials", ""), soaked("retry", ""), soaked("burst", ""), soaked("rival", ""),
	soaked("stale-early", ""), soaked("underscore", ""), soaked("apex", ""), soaked("apex-underscore", ""), soaked("under-wildcard", ""),
	soaked("name-server", ""), soaked("cluster-ip", ""), soaked("family-target", ""), soaked("pause", ""), soaked("lease", ""),
	{
		Name: "ledger", File: "internal/dns/backend/ledger/line.go", Breaks: model.ForeignRecords,
		Guard:   "return l.Records.Contains(kind, value) ||",
		Without: "return true ||",
	},
	{
		Name: "condition", File: "internal/dns/backend/route53/change.go", Breaks: model.ForeignRecords,
		Guard:   `change{"CREATE", set}`,
		Without: `change{"UPSERT", set}`,
	},
	{
		Name: "reserved-hosts", File: "internal/dns/claim/policies.go", Breaks: model.ReservedHosts,
		Guard:   "(len(policies.All) == 0 && !policies.Unread)",
		Without: "true",
	},
	{
		Name: "admission-ownership", File: "internal/policy/admission/changes.go", Breaks: model.PolicyStays,
		Guard:   "generated && owner == policy &&",
		Without: `generated && owner != "" &&`,
	},
	{
		Name: "canary", File: "internal/clusterdns/plan/plan.go", Breaks: model.Canaries,
		Guard:   "if d.Object.Spec.Rollout != v1alpha1.RolloutDirect {",
		Without: "if false {",
	},
	{
		Name: "corefile-version", File: "internal/clusterdns/controller/apply.go", Breaks: model.CorefileLines,
		Guard:   "part.GuardedPatch(live)",
		Without: "client.MergeFrom(live)",
	},
}

func TestEachMutantApplies(t *testing.T) {
	for _, m := range mutants {
		m.Source(t)
	}
}

func TestMutants(t *testing.T) {
	if !*runMutants {
		t.Skip("run `make simulate-mutants`")
	}
	binary, first := mutant.BuildAll(t, mutants, ".", "test", "-c", "-tags", "simulate"), firstSeed(t)
	for _, m := range mutants {
		t.Run(m.Name, func(t *testing.T) {
			t.Setenv(mutant.Variable, m.Name)
			caught := func(result outcome) bool { return result.Violation.Rule == m.Breaks }
			r := &run{binary: binary, first: first, enough: func(r *run) bool {
				return (slices.ContainsFunc(r.failures, caught) && r.started%*replays == 0) || r.started >= cmp.Or(*worlds, mostWorlds)
			}}
			r.complete(t)
			at := slices.IndexFunc(r.failures, caught)
			if at < 0 {
				t.Fatalf("no world broke the rule %q. These broke another: %v", m.Breaks, r.failures)
			}
			if t.Logf("SEED=%d VIOLATED: %v", r.failures[at].Seed, r.failures[at].Violation); *replays > 1 {
				t.Log(r.agreement())
			}
		})
	}
}

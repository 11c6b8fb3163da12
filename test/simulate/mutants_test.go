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
const mostWorlds = 60

// quarry is a mutant, with the traits of the worlds that are likely to catch it.
type quarry struct {
	mutant.Mutant

	needs traits
}

// soaked returns one of the soak's mutants.
func soaked(name string, needs ...trait) quarry {
	return quarry{mutant.Soaked[slices.IndexFunc(mutant.Soaked, func(m mutant.Mutant) bool { return m.Name == name })], needs}
}

func (q quarry) breaking(rule model.Rule) quarry {
	q.Breaks = rule
	return q
}

func without(name, file, guard, instead string, breaks model.Rule, needs ...trait) quarry {
	return quarry{mutant.Mutant{Name: name, File: "internal/" + file, Guard: guard, Without: instead, Breaks: breaks}, needs}
}

var quarries = []quarry{
	soaked("ownership", unlimited, otherOwners), soaked("haproxy-ownership", unlimited, alone, withRouter),
	soaked("twins", unlimited, twins).breaking(model.ForeignRecords), soaked("unknown-is-not-empty", unlimited, alone),
	soaked("allow-list", alone, withAllowList), soaked("credentials", alone), soaked("retry", alone),
	soaked("burst", dwindling, alone), soaked("slow-burst", dwindling, alone), soaked("rival", unlimited, alone),
	soaked("stale-early", unlimited, alone, staleSoon), soaked("stale-for-ever", alone, staleSoon),
	soaked("underscore", alone), soaked("apex", alone), soaked("apex-underscore", alone), soaked("under-wildcard", alone, "builtin", "route53", "google"),
	soaked("wildcard-copy", unlimited, alone, "route53"), soaked("external-mark", alone, "cloudflare"), soaked("name-server", alone, "builtin"),
	soaked("oversized", alone, crowded), soaked("share", alone, crowded), soaked("implied-kinds", unlimited, alone, pickedClass),
	soaked("cluster-ip", alone), soaked("route-target", alone, withRoutes), soaked("family-target", alone),
	soaked("pause", unlimited, alone), soaked("lease", alone), soaked("url-path", alone, tokenInURL), soaked("url-query", alone, tokenInURL),
	soaked("lost-term", alone), soaked("policy-gap", alone, withPolicies),
	soaked("reserved-mirror", alone, withRouter, withPolicies), soaked("hand-made-host", alone, withRouter),

	without("ledger", "dns/backend/ledger/line.go",
		"return l.Records.Contains(kind, value) ||", "return true ||", model.ForeignRecords, unlimited, alone, "adguard"),
	without("condition", "dns/backend/route53/change.go",
		`change{"CREATE", set}`, `change{"UPSERT", set}`, model.ForeignRecords, unlimited, alone, "route53"),
	without("prerequisites", "dns/backend/rfc2136/update.go",
		"u.forbidConflicts(replaced, kept)", "", model.ForeignRecords, unlimited, alone, "rfc2136"),
	without("serial", "dns/backend/rfc2136/serial.go",
		"read.version.serial != serial", "serial == 0", model.Converges, lateEdit, "rfc2136"),
	without("probe", "dns/backend/webhook/probe.go",
		"range p.probes.Among(listed)", "range listed", model.ForeignRecords, otherOwners, "webhook"),
	without("owed-restart", "dns/backend/pihole/aliases.go",
		"line, owed); err != nil", "line, false); err != nil", model.Converges, unlimited, alone, "pihole"),
	without("other-family", "source/targets.go",
		"slices.Concat(others, annotated)", "slices.Concat(others[:0], annotated)", model.Converges, alone),
	without("burst-resumed", "ownership/removal/status.go",
		"recent := status.RecentRemovals; recent != nil", "recent := status.RecentRemovals; false", model.Bursts, dwindling, alone),
	without("pending-edit", "dns/backend/opnsense/unapplied.go",
		"if len(names) == 0 {", "if true {", model.PendingEdits, unlimited, alone, "opnsense"),
	without("lockout", "remote/lockout.go",
		"len(counted) >= toleratedRefusals", "len(counted) > toleratedRefusals", model.NoLockout, alone, wrongPasswords),
	without("login-record", "remote/connection.go",
		"err = attempt.reserve(ctx)", "", model.NoLockout, alone, wrongPasswords),
	without("reserved-hosts", "dns/claim/policies.go",
		"(len(policies.All) == 0 && !policies.Unread)", "true", model.ReservedHosts, alone, withPolicies),
	without("mirror-holder", "router/haproxy/routes.go",
		"if holder == frontend.ingress.Namespace ||", "if frontend.age >= 0 ||", model.Rivals, alone, withRouter),
	without("mirror-takeover", "router/plan/handover.go",
		"case departed.unclaimed:", "case true:", model.Rivals, unlimited, alone, withRouter),
	without("mirror-unmirrored", "router/haproxy/mirror.go",
		"if len(asked) == 0 {", "if false {", model.ReservedHosts, alone, withRouter),
	without("admission-ownership", "policy/admission/changes.go",
		"generated && owner == policy &&", `generated && owner != "" &&`, model.PolicyStays, alone, withPolicies),
	without("canary", "clusterdns/plan/plan.go",
		"if d.Object.Spec.Rollout != v1alpha1.RolloutDirect {", "if false {", model.Canaries, alone, withCoreDNS),
	without("corefile-version", "clusterdns/controller/apply.go",
		"part.GuardedPatch(live)", "client.MergeFrom(live)", model.CorefileLines, alone, withCoreDNS),
}

func TestEachMutantApplies(t *testing.T) {
	for _, q := range quarries {
		q.Source(t)
	}
}

func TestMutants(t *testing.T) {
	if !*runMutants {
		t.Skip("run `make simulate-mutants`")
	}
	var mutants []mutant.Mutant
	for _, q := range quarries {
		mutants = append(mutants, q.Mutant)
	}
	binary, first := mutant.BuildAll(t, mutants, ".", "test", "-c", "-tags", "simulate"), firstSeed(t)
	for _, q := range quarries {
		t.Run(q.Name, func(t *testing.T) {
			t.Parallel()
			q.hunt(t, &run{binary: binary, env: []string{mutant.Variable + "=" + q.Name}, workers: 1, seed: first, needs: q.needs})
		})
	}
}

func (q quarry) hunt(t *testing.T, r *run) {
	caught := func(result outcome) bool { return result.Violation.Rule == q.Breaks }
	r.enough = func(r *run) bool {
		return (slices.ContainsFunc(r.failures, caught) && r.started%*replays == 0) || r.started >= cmp.Or(*worlds, mostWorlds)
	}
	r.complete(t)
	at := slices.IndexFunc(r.failures, caught)
	if at < 0 {
		t.Fatalf("none of %d worlds broke the rule %q. These broke another: %v", r.started, q.Breaks, r.failures)
	}
	t.Logf("After %d worlds and %.1f CPU seconds, SEED=%d VIOLATED: %.300v", r.started, r.cpu.Seconds(), r.failures[at].Seed, r.failures[at].Violation)
	if *replays > 1 {
		t.Log(r.agreement())
	}
}

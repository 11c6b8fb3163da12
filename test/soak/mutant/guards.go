package mutant

import "github.com/portico-k8s/portico/test/soak/model"

// Soaked are the mutants that the soak catches.
var Soaked = []Mutant{
	{
		Name: "ownership", File: "internal/dns/plan/rules.go", Breaks: model.ForeignRecords,
		Guard:   "return mark.Owner == i.Owner &&",
		Without: "return",
	},
	{
		Name: "haproxy-ownership", File: "internal/router/plan/ownership.go", Breaks: model.ForeignRecords,
		Guard:   "case marked && mark.Owner == string(in.Router.Spec.Owner) &&",
		Without: "case marked &&",
	},
	{
		Name: "unknown-is-not-empty", File: "internal/kube/store/watch.go", Breaks: model.ClaimedNames,
		Guard:   "w.eachTable(func(table *table) { table.setStatus(Status{Knowledge: Unknown, Err: err}) })",
		Without: `w.Replace(nil, "")`,
	},
	{
		Name: "allow-list", File: "internal/ingress/service/service.go", Breaks: model.AllowLists,
		Guard:   "case len(platform.SourceRanges(service, r.row)) == 0:\n\t\tservice.Spec.LoadBalancerSourceRanges = slices.Clone(memory.Ranges)",
		Without: "default:\n\t\tservice.Spec.LoadBalancerSourceRanges = nil",
	},
	{
		Name: "credentials", File: "internal/remote/errors.go", Breaks: model.NoCredential,
		Guard:   "return errNotHTTP",
		Without: "return err",
	},
	{
		Name: "retry", File: "internal/dns/controller/connection.go", Breaks: model.Converges,
		Guard:   "c.backoff.Next(err)",
		Without: "time.Now().Add(24 * time.Hour)",
	},
	{
		Name: "memory", File: "internal/dns/controller/connection.go", Breaks: model.NoGrowth,
		Guard:   "c.backoff.Next(err)",
		Without: "c.backoff.Next(err)\n\tkept := make([]byte, 128<<10)\n\ttime.AfterFunc(24*time.Hour, func() { clear(kept) })",
	},
	{
		Name: "goroutines", File: "internal/dns/controller/connection.go", Breaks: model.NoGrowth,
		Guard:   "c.backoff.Next(err)",
		Without: "c.backoff.Next(err)\n\tgo func() { select {} }()",
	},
	{
		Name: "lost-term", File: "internal/operator/election.go", Breaks: model.Leases,
		Guard:   "endingWith(term, lead)(fence.With(ctx, lease.heldDuring(term)))",
		Without: "lead(fence.With(ctx, func(context.Context) error { return nil }))",
	},
	{
		Name: "policy-gap", File: "internal/policy/controller/enforce.go", Breaks: model.PolicyStays,
		Guard:   "return writer.Update(ctx, subject)",
		Without: "return writer.Delete(ctx, subject)",
	},
	{
		Name: "reserved-mirror", File: "internal/router/haproxy/reserved.go", Breaks: model.ReservedHosts,
		Guard:   "return verdict == reserved.Refused",
		Without: "return false",
	},
	{
		Name: "hand-made-host", File: "internal/router/haproxy/mirror.go", Breaks: model.ForeignRecords,
		Guard:   "b.noteHandMadeHosts()",
		Without: "",
	},
	{
		Name: "burst", File: "internal/ownership/removal/burst.go", Breaks: model.Bursts, Episode: "Cluster/prune",
		Guard:   "return len(t.applications) > 1 &&",
		Without: "return false &&",
	},
	{
		Name: "slow-burst", File: "internal/ownership/removal/gate.go", Breaks: model.Bursts, Episode: "Cluster/slow-prune",
		Guard:   "g.window.add(p)",
		Without: "",
	},
	{
		Name: "rival", File: "internal/ownership/removal/hold.go", Breaks: model.Rivals, Episode: "Cluster/rival",
		Guard:   " || p.Handover == Takeover",
		Without: "",
	},
	{
		Name: "stale-early", File: "internal/dns/plan/stale.go", Breaks: model.StaleNames, Episode: "Cluster/stale",
		Guard:   "c.now.Add(time.Second-1).Truncate(time.Second)",
		Without: "c.now.Add(-24 * time.Hour)",
	},
	{
		Name: "stale-for-ever", File: "internal/dns/plan/decide.go", Breaks: model.StaleNames, Episode: "Cluster/stale",
		Guard:   "if d.addressless && p.stale.hasRunOut(",
		Without: "if false && p.stale.hasRunOut(",
	},
	{
		Name: "twins", File: "internal/ownership/twins.go", Breaks: model.Twins, Episode: "Files/twins",
		Guard:   `return self != "" && m.By != "" && m.By != self`,
		Without: "return false",
	},
	{
		Name: "underscore", File: "internal/dns/plan/tenants.go", Breaks: model.UnderscoreNames, Episode: "Files/tenants",
		Guard:   "return p.belongsTo(namespace, host)",
		Without: "return nil",
	},
	{
		Name: "apex", File: "internal/dns/plan/apex.go", Breaks: model.Apex, Episode: "Files/tenants",
		Guard:   "case set.Type.Points() || p.trusts(namespace) ||",
		Without: "case true ||",
	},
	{
		Name: "apex-underscore", File: "internal/dns/plan/tenants.go", Breaks: model.Apex, Episode: "Files/tenants",
		Guard:   `return notTrusted("this name", host, namespace)`,
		Without: "return nil",
	},
	{
		Name: "under-wildcard", File: "internal/dns/plan/tenants.go", Breaks: model.UnderWildcards, Episode: "Files/tenants",
		Guard:   "wildcard != nil && !sameTargets(c.records, wildcard.outlook().Records)",
		Without: "false",
	},
	{
		Name: "wildcard-copy", File: "internal/dns/plan/wildcard.go", Breaks: model.WildcardAnswers, Episode: "Files/tenants",
		Guard:   "hidden := p.hiddenBy(n, outlook)",
		Without: "var hidden record.Sets",
	},
	{
		Name: "external-mark", File: "internal/dns/plan/decide.go", Breaks: model.ExternalMarks, Episode: "Files/tenants",
		Guard:   "return p.reservedByExternalDNS(n)",
		Without: "return nil",
	},
	{
		Name: "name-server", File: "internal/dns/plan/nameserver.go", Breaks: model.NameServer, Episode: "Files/builtin",
		Guard:   "if p.trusts(namespace) ||",
		Without: "if true ||",
	},
	{
		Name: "oversized", File: "internal/dns/claim/limits.go", Breaks: model.Oversized, Episode: "Files/builtin",
		Guard:   "> MaxNames || r.records > MaxRecords",
		Without: "> MaxNames",
	},
	{
		Name: "share", File: "internal/dns/backend/builtin/share.go", Breaks: model.Shares, Episode: "Files/builtin",
		Guard:   "if u.byNamespace == nil {",
		Without: "if true {",
	},
	{
		Name: "implied-kinds", File: "internal/dns/claim/kinds.go", Breaks: model.ImpliedKinds, Episode: "Files/kinds",
		Guard:   "if len(implied) == 0 {",
		Without: "if true {",
	},
	{
		Name: "cluster-ip", File: "internal/source/service/claim.go", Breaks: model.ClusterIPs, Episode: "Files/annotations",
		Guard:   "annotated && !hostname.IsOwn():",
		Without: "annotated && false:",
	},
	{
		Name: "route-target", File: "internal/source/gatewayapi/claim.go", Breaks: model.TargetAnnotations, Episode: "Files/annotations",
		Guard:   "c.Targets(r.Annotations.Own(), parent.targets(c))",
		Without: "parent.targets(c)",
	},
	{
		Name: "family-target", File: "internal/source/targets.go", Breaks: model.TargetAnnotations, Episode: "Files/annotations",
		Guard:   "slices.Concat(others, annotated)",
		Without: "slices.Concat(addresses, others, annotated)",
	},
	{
		Name: "pause", File: "internal/reconcile/fence/pause.go", Breaks: model.Pauses, Episode: "Cluster/freeze",
		Guard:   "gap >= shortestPause",
		Without: "false",
	},
	{
		Name: "lease", File: "internal/operator/election.go", Breaks: model.Leases, Episode: "Cluster/lost-lease",
		Guard:   "lease.heldDuring(term)",
		Without: "func(context.Context) error { return nil }",
	},
	{
		Name: "cut-file", File: "internal/kube/workspace/file.go", Breaks: model.UnfinishedFiles, Episode: "Files/cut-file",
		Guard:   "case f.needsNoWait():",
		Without: "case true:",
	},
	{
		Name: "emptied-file", File: "internal/dns/controller/tracker.go", Breaks: model.UnfinishedFiles, Episode: "Files/emptied-file",
		Guard:   "t.planner.Doubts = t.emptied",
		Without: "",
	},
	{
		Name: "pending-edit", File: "internal/remote/pfsense/runner.php", Breaks: model.PendingEdits, Episode: "Files/pending-edit",
		Guard:   "clearstatcache();\n    return is_file(",
		Without: "return false && is_file(",
	},
	{
		Name: "lockout", File: "internal/remote/lockout.go", Breaks: model.NoLockout, Episode: "Files/passwords",
		Guard:   "toleratedRefusals = 2",
		Without: "toleratedRefusals = 3",
	},
	{
		Name: "url-path", File: "internal/remote/conceal.go", Breaks: model.NoCredential, Episode: "Files/urls",
		Guard:   "[]string{base.Path, base.EscapedPath()}",
		Without: "[]string{}",
	},
	{
		Name: "url-query", File: "internal/remote/redact/redact.go", Breaks: model.NoCredential, Episode: "Files/urls",
		Guard:   `if !strings.Contains(text, "://") && !strings.Contains(text, "?") {`,
		Without: "if true {",
	},
}

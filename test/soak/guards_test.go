//go:build soak

package soak

import "github.com/portico-k8s/portico/test/soak/model"

var mutants = []mutant{
	{
		name: "ownership", file: "internal/dns/plan/rules.go", breaks: model.ForeignRecords,
		guard:   "return mark.Owner == i.Owner &&",
		without: "return",
	},
	{
		name: "haproxy-ownership", file: "internal/router/plan/ownership.go", breaks: model.ForeignRecords,
		guard:   "case marked && mark.Owner == string(in.Router.Spec.Owner) &&",
		without: "case marked &&",
	},
	{
		name: "unknown-is-not-empty", file: "internal/kube/store/watch.go", breaks: model.ClaimedNames,
		guard:   "w.eachTable(func(table *table) { table.setStatus(Status{Knowledge: Unknown, Err: err}) })",
		without: `w.Replace(nil, "")`,
	},
	{
		name: "allow-list", file: "internal/ingress/service/service.go", breaks: model.AllowLists,
		guard:   "case len(platform.SourceRanges(service, r.row)) == 0:\n\t\tservice.Spec.LoadBalancerSourceRanges = slices.Clone(memory.Ranges)",
		without: "default:\n\t\tservice.Spec.LoadBalancerSourceRanges = nil",
	},
	{
		name: "credentials", file: "internal/remote/errors.go", breaks: model.NoCredential,
		guard:   "return errNotHTTP",
		without: "return err",
	},
	{
		name: "retry", file: "internal/dns/controller/connection.go", breaks: converges,
		guard:   "c.backoff.Next(err)",
		without: "time.Now().Add(24 * time.Hour)",
	},
	{
		name: "memory", file: "internal/dns/controller/connection.go", breaks: noGrowth,
		guard:   "c.backoff.Next(err)",
		without: "c.backoff.Next(err)\n\tkept := make([]byte, 128<<10)\n\ttime.AfterFunc(24*time.Hour, func() { clear(kept) })",
	},
	{
		name: "goroutines", file: "internal/dns/controller/connection.go", breaks: noGrowth,
		guard:   "c.backoff.Next(err)",
		without: "c.backoff.Next(err)\n\tgo func() { select {} }()",
	},
	{
		name: "burst", file: "internal/ownership/removal/burst.go", breaks: model.Bursts, episode: "Cluster/prune",
		guard:   "return len(t.applications) > 1 &&",
		without: "return false &&",
	},
	{
		name: "slow-burst", file: "internal/ownership/removal/gate.go", breaks: model.Bursts, episode: "Cluster/slow-prune",
		guard:   "g.window.add(p)",
		without: "",
	},
	{
		name: "rival", file: "internal/ownership/removal/hold.go", breaks: model.Rivals, episode: "Cluster/rival",
		guard:   " || p.Handover == Takeover",
		without: "",
	},
	{
		name: "stale-early", file: "internal/dns/plan/stale.go", breaks: model.StaleNames, episode: "Cluster/stale",
		guard:   "c.now.Add(time.Second-1).Truncate(time.Second)",
		without: "c.now.Add(-24 * time.Hour)",
	},
	{
		name: "stale-for-ever", file: "internal/dns/plan/decide.go", breaks: model.StaleNames, episode: "Cluster/stale",
		guard:   "if d.addressless && p.stale.hasRunOut(",
		without: "if false && p.stale.hasRunOut(",
	},
	{
		name: "twins", file: "internal/ownership/twins.go", breaks: model.Twins, episode: "Files/twins",
		guard:   `return self != "" && m.By != "" && m.By != self`,
		without: "return false",
	},
	{
		name: "underscore", file: "internal/dns/plan/tenants.go", breaks: model.UnderscoreNames, episode: "Files/tenants",
		guard:   "return p.belongsTo(namespace, host)",
		without: "return nil",
	},
	{
		name: "apex", file: "internal/dns/plan/apex.go", breaks: model.Apex, episode: "Files/tenants",
		guard:   "case set.Type.Points() || p.trusts(namespace) ||",
		without: "case true ||",
	},
	{
		name: "apex-underscore", file: "internal/dns/plan/tenants.go", breaks: model.Apex, episode: "Files/tenants",
		guard:   `return notTrusted("this name", host, namespace)`,
		without: "return nil",
	},
	{
		name: "under-wildcard", file: "internal/dns/plan/tenants.go", breaks: model.UnderWildcards, episode: "Files/tenants",
		guard:   "wildcard != nil && !sameTargets(c.records, wildcard.outlook().Records)",
		without: "false",
	},
	{
		name: "wildcard-copy", file: "internal/dns/plan/wildcard.go", breaks: model.WildcardAnswers, episode: "Files/tenants",
		guard:   "hidden := p.hiddenBy(n, outlook)",
		without: "var hidden record.Sets",
	},
	{
		name: "external-mark", file: "internal/dns/plan/decide.go", breaks: model.ExternalMarks, episode: "Files/tenants",
		guard:   "return p.reservedByExternalDNS(n)",
		without: "return nil",
	},
	{
		name: "name-server", file: "internal/dns/plan/nameserver.go", breaks: model.NameServer, episode: "Files/builtin",
		guard:   "if p.trusts(namespace) ||",
		without: "if true ||",
	},
	{
		name: "oversized", file: "internal/dns/claim/limits.go", breaks: model.Oversized, episode: "Files/builtin",
		guard:   "> MaxNames || r.records > MaxRecords",
		without: "> MaxNames",
	},
	{
		name: "share", file: "internal/dns/backend/builtin/share.go", breaks: model.Shares, episode: "Files/builtin",
		guard:   "if u.byNamespace == nil {",
		without: "if true {",
	},
	{
		name: "implied-kinds", file: "internal/dns/claim/kinds.go", breaks: model.ImpliedKinds, episode: "Files/kinds",
		guard:   "if len(implied) == 0 {",
		without: "if true {",
	},
	{
		name: "cluster-ip", file: "internal/source/service/claim.go", breaks: model.ClusterIPs, episode: "Files/annotations",
		guard:   "annotated && !hostname.IsOwn():",
		without: "annotated && false:",
	},
	{
		name: "route-target", file: "internal/source/gatewayapi/claim.go", breaks: model.TargetAnnotations, episode: "Files/annotations",
		guard:   "c.Targets(r.Annotations.Own(), parent.targets(c))",
		without: "parent.targets(c)",
	},
	{
		name: "family-target", file: "internal/source/targets.go", breaks: model.TargetAnnotations, episode: "Files/annotations",
		guard:   "slices.Concat(others, annotated)",
		without: "slices.Concat(addresses, others, annotated)",
	},
	{
		name: "pause", file: "internal/reconcile/fence/pause.go", breaks: model.Pauses, episode: "Cluster/freeze",
		guard:   "gap >= shortestPause",
		without: "false",
	},
	{
		name: "lease", file: "internal/operator/election.go", breaks: model.Leases, episode: "Cluster/lost-lease",
		guard:   "lease.heldDuring(term)",
		without: "func(context.Context) error { return nil }",
	},
	{
		name: "cut-file", file: "internal/kube/workspace/file.go", breaks: model.UnfinishedFiles, episode: "Files/cut-file",
		guard:   "case f.needsNoWait():",
		without: "case true:",
	},
	{
		name: "emptied-file", file: "internal/dns/controller/tracker.go", breaks: model.UnfinishedFiles, episode: "Files/emptied-file",
		guard:   "t.planner.Doubts = t.emptied",
		without: "",
	},
	{
		name: "pending-edit", file: "internal/remote/pfsense/runner.php", breaks: model.PendingEdits, episode: "Files/pending-edit",
		guard:   "clearstatcache();\n    return is_file(",
		without: "return false && is_file(",
	},
	{
		name: "lockout", file: "internal/remote/lockout.go", breaks: model.NoLockout, episode: "Files/passwords",
		guard:   "toleratedRefusals = 2",
		without: "toleratedRefusals = 3",
	},
	{
		name: "url-path", file: "internal/remote/conceal.go", breaks: model.NoCredential, episode: "Files/urls",
		guard:   "[]string{base.Path, base.EscapedPath()}",
		without: "[]string{}",
	},
	{
		name: "url-query", file: "internal/remote/redact/redact.go", breaks: model.NoCredential, episode: "Files/urls",
		guard:   `if !strings.Contains(text, "://") && !strings.Contains(text, "?") {`,
		without: "if true {",
	},
}

package haproxy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/router/item"
)

// assignHosts returns the namespace that holds each host, and drops the rules of other namespaces that would divert its requests.
// A host stays with the namespace whose stored frontends name it, and a new one goes to the oldest Ingress.
func (b *builder) assignHosts(frontends []*shared) (holders map[string]string) {
	holders = map[string]string{}
	flows := map[string][]flow{}
	claim := func(host, namespace string, by flow) {
		holders[host] = cmp.Or(holders[host], namespace)
		if holders[host] == namespace {
			flows[host] = append(flows[host], by)
		}
	}
	successors := map[*item.Stored]*shared{}
	for _, frontend := range frontends {
		if !frontend.frozen {
			successors[frontend.stored] = frontend
		}
	}
	for _, stored := range b.Firewall.Sorted {
		if stored.Ownership == item.Foreign {
			continue
		}
		for _, host := range stored.Row.Hosts() {
			switch next := successors[stored]; {
			case b.Firewall.Released[item.HostKey(host)]:
			case next != nil && slices.ContainsFunc(next.hosts, func(rule hostRule) bool { return rule.host == host }):
				claim(host, stored.Holder.Namespace, next.flow)
			case hasRuleFor(stored.Row, host):
				claim(host, stored.Holder.Namespace, flowOf(stored.Row))
			default: // It only keeps the host from a rival.
				holders[host] = cmp.Or(holders[host], stored.Holder.Namespace)
			}
		}
	}
	b.refuseUnmirrored(frontends, holders)
	for _, frontend := range frontends {
		for _, rule := range frontend.hosts {
			if rule.host != "" && !frontend.frozen {
				claim(rule.host, frontend.ingress.Namespace, frontend.flow)
			}
		}
	}
	for _, frontend := range frontends {
		frontend.hosts = slices.DeleteFunc(frontend.hosts, func(rule hostRule) bool {
			holder := cmp.Or(holders[rule.host], frontend.ingress.Namespace)
			if holder == frontend.ingress.Namespace || frontend.divertsNothingOf(flows[rule.host]) ||
				(len(flows[rule.host]) == 0 && frontend.alreadySends(rule.host)) {
				return false
			}
			b.Report(frontend.ingress, rule.host, item.HostTaken,
				"the namespace %s holds this host, and does not send all of it from the frontend %s to the backend %s; "+
					"use the same ones as it does, or another host",
				holder, frontend.primary, frontend.backend)
			return true
		})
	}
	return holders
}

func flowOf(frontend item.Row) flow { return flow{PrimaryOf(frontend), backendOf(frontend)} }

// alreadySends reports whether the stored frontend sends a host the same way.
func (s *shared) alreadySends(host string) bool {
	return s.stored != nil && flowOf(s.stored.Row) == s.flow && hasRuleFor(s.stored.Row, host)
}

// divertsNothingOf reports whether a host's holder uses this flow, and no other backend on its primary.
// Otherwise a longer path could turn some of the holder's requests from one of its backends to another.
func (f flow) divertsNothingOf(flows []flow) bool {
	return slices.Contains(flows, f) && !slices.ContainsFunc(flows, func(other flow) bool { return other.primary == f.primary && other != f })
}

// routes holds every path, by primary frontend and host.
type routes map[string]map[string][]route

type route struct {
	frontend *shared
	path     pathMatch
}

func newRoutes(frontends []*shared) routes {
	all := routes{}
	for _, frontend := range frontends {
		if all[frontend.primary] == nil {
			all[frontend.primary] = map[string][]route{}
		}
		for i := range frontend.hosts {
			rule := &frontend.hosts[i]
			if frontend.frontendType == typeSNI {
				rule.paths = []pathMatch{{kind: elements}} // The path is inside the encryption.
			}
			for _, path := range rule.paths {
				all[frontend.primary][rule.host] = append(all[frontend.primary][rule.host], route{frontend, path})
			}
		}
	}
	return all
}

// writeRule adds the ACLs and actions of one rule. HAProxy takes the first action that matches, in the order of
// the frontends, which anyone may change. So each action leaves out the requests that a rule of higher precedence takes.
func (b *builder) writeRule(row item.Row, frontend *shared, rule hostRule, routes routes, holders map[string]string) {
	aclName := func(role string) string { return fmt.Sprintf("%s-%s-%d", row.Text("name"), role, rule.index) }
	test := func(conditions []string, sign string, acls []item.Row) []string {
		if len(acls) == 0 {
			return conditions
		}
		row.Append(aclsTable, acls...)
		return append(slices.Clip(conditions), sign+acls[0].Text("name"))
	}
	hosts := routes[frontend.primary]
	var narrower []item.Row
	if rule.host == "" || dnsname.IsWildcard(rule.host) {
		taken := slices.Collect(maps.Keys(hosts))
		for host, namespace := range holders {
			// Otherwise a wildcard could open another namespace's host on a frontend that its holder did not choose.
			if hosts[host] == nil && namespace != frontend.ingress.Namespace && !b.Selector.Trusts(frontend.ingress.Namespace) {
				taken = append(taken, host)
			}
		}
		for host := range b.unmirrored {
			if holders[host] != "" || hosts[host] != nil || !dnsname.CoversOneLabel(rule.host, host) {
				continue
			}
			if _, kept := b.keptFrom(frontend, host); kept {
				taken = append(taken, host)
			}
		}
		taken = slices.DeleteFunc(taken, func(host string) bool {
			return host == rule.host || host == dnsname.AnyHost || !dnsname.CoversOneLabel(rule.host, host)
		})
		slices.Sort(taken)
		for _, host := range taken {
			narrower = append(narrower, hostACL(aclName("other-hosts"), host, frontend.frontendType))
		}
	}
	forHost := test(test(nil, "", []item.Row{hostACL(aclName("rule"), rule.host, frontend.frontendType)}), "!", narrower)
	forSubpaths := forHost
	if slices.ContainsFunc(rule.paths, pathMatch.takesSubpaths) {
		// Otherwise a rule for /public would let in /public/../admin.
		forSubpaths = test(forHost, "!", []item.Row{dotDotACL(aclName("climbs"))})
	}

	for i, path := range rule.paths {
		if len(row[aclsTable].Rows) > maxACLs {
			return
		}
		var better []item.Row
		shadowed := false
		for _, other := range hosts[rule.host] {
			if other.frontend.backend == frontend.backend || !other.path.mayOverlap(path) ||
				cmp.Or(other.path.compare(path), frontend.age-other.frontend.age) < 0 {
				continue
			}
			if other.path == path {
				b.Report(frontend.ingress, rule.host, item.HostTaken, "%s is older, and sends the same requests from the frontend %s to the "+
					"backend %s; remove one of the two rules",
					other.frontend.ingress, frontend.primary, other.frontend.backend)
			}
			shadowed = shadowed || other.path == path || other.path.takesAll()
			better = append(better, other.path.acls(fmt.Sprintf("%s-%d", aclName("other-paths"), i))...)
		}
		if shadowed {
			continue
		}
		conditions := forHost
		if path.takesSubpaths() {
			conditions = forSubpaths
		}
		if !path.takesAll() {
			conditions = test(conditions, "", path.acls(fmt.Sprintf("%s-%d", aclName("path"), i)))
		}
		row.Append(actionsTable, item.RowOf(map[string]string{
			"action": "use_backend", backendField: frontend.backend, "acl": strings.Join(test(conditions, "!", better), " "),
		}))
	}
}

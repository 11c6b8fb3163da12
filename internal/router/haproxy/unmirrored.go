package haproxy

import (
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/router/item"
)

// unmirrored is what uses a host without Portico: an Ingress that is not mirrored, or else a rule that was made on the firewall.
// An untrusted namespace that mirrored such a host would open it on a frontend that its owner did not choose.
type unmirrored struct {
	ingress object.Ref
	// age is that of the Ingress, as in shared. A rule on the firewall is older than all.
	age int
	// description names it in a problem.
	description string
}

// noteUnmirrored keeps the first user of each host, so it is called oldest first.
func (b *builder) noteUnmirrored(text string, user unmirrored) {
	host, err := dnsname.Parse(text)
	if _, known := b.unmirrored[host]; err == nil && !known && !dnsname.IsWildcard(host) {
		b.unmirrored[host] = user
	}
}

// noteHandMadeHosts finds the hosts that the active frontends of others send to a backend by name.
func (b *builder) noteHandMadeHosts() {
	for _, stored := range b.Firewall.Sorted {
		if stored.Kind != item.Frontend || stored.Ownership != item.Foreign || stored.Row.Text("status") != "active" {
			continue
		}
		var routing []string
		for _, action := range stored.Row[actionsTable].Rows {
			if action.Text("action") == "use_backend" {
				routing = append(routing, strings.Fields(action.Text("acl"))...)
			}
		}
		for _, acl := range slices.Concat(stored.Row[aclsTable].Rows, stored.Row["a_acl"].Rows) {
			namesHost := acl.Text("expression") == "host_matches" || acl.Text("expression") == "ssl_sni_matches"
			if !namesHost || acl.Text("not") == "yes" || !slices.Contains(routing, acl.Text("name")) {
				continue
			}
			for value := range strings.FieldsSeq(acl.Text("value")) {
				host, _, _ := strings.Cut(value, ":")
				b.noteUnmirrored(host, unmirrored{age: -1, description: "the frontend " + stored.Name + " on the firewall"})
			}
		}
	}
}

// keptFrom returns the user of a host whom this frontend must leave it to.
func (b *builder) keptFrom(frontend *shared, host string) (unmirrored, bool) {
	user, used := b.unmirrored[host]
	namespace := frontend.ingress.Namespace
	if !used || user.ingress.Namespace == namespace || b.Selector.Trusts(namespace) {
		return unmirrored{}, false
	}
	if user.ingress != (object.Ref{}) {
		b.Follow(user.ingress)
	}
	return user, true
}

// refuseUnmirrored drops the rules that would newly mirror the host of an older user. held has the hosts that are mirrored already.
func (b *builder) refuseUnmirrored(frontends []*shared, held map[string]string) {
	for _, frontend := range frontends {
		if frontend.stored != nil && frontend.stored.Ownership == item.Adoptable { // Its hosts are open already.
			continue
		}
		frontend.hosts = slices.DeleteFunc(frontend.hosts, func(rule hostRule) bool {
			user, kept := b.keptFrom(frontend, rule.host)
			if !kept || held[rule.host] != "" || user.age > frontend.age {
				return false
			}
			b.Report(frontend.ingress, rule.host, item.HostTaken, "%s uses this host, and is not mirrored; "+
				"use another host, or add the namespace to the Router's spec.haproxy.trustedNamespaces", user.description)
			return true
		})
	}
}

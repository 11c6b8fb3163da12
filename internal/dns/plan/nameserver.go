package plan

import "slices"

// isNameServer reports whether a name, which may be nil, is the host in an NS record that Portico itself serves.
func (p *Planner) isNameServer(n *name) bool {
	return n != nil && slices.Contains(p.rules.NameServers, n.stored.Name)
}

// speaksForNameServer says why a namespace may not publish n, which is a name server's host or has an underscore label before one.
// Resolvers ask that host for every name in its zone. A record that is stored already stays its holder's.
func (p *Planner) speaksForNameServer(namespace string, n *name) *refusal {
	if p.trusts(namespace) || namespace == p.rules.OperatorNamespace || n.heldIn(namespace) {
		return nil
	}
	return refusalf(Reserved, "this name is kept for the built-in server, which the zone's NS record names; "+
		"use another name, or claim it from the namespace %s or one in trustedNamespaces", p.rules.OperatorNamespace)
}

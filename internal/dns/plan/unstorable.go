package plan

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dns/record"
)

// unstorable says why the backend would refuse a name's chosen records. The name then stays as it is, as it would after that refusal.
func (p *Planner) unstorable(n *name, records record.Sets) *refusal {
	for _, set := range records {
		var why *refusal
		if err := p.rules.Capabilities.SetLimits.Check(set); err != nil {
			why = refusalf(Unsupported, "%v", err)
		} else if host := set.Values[0]; set.AliasRecord && !p.isServiceHost(host) && p.rules.Cuts.Closest(host) != p.rules.Cuts.Closest(n.stored.Name) {
			why = refusalf(Unsupported, "an alias record here cannot point at %s, which is no load balancer and not in the name's zone; "+
				`give another target, or the annotation portico.dev/alias: "false"`, host)
		}
		if why != nil && !n.stores(set) {
			return why
		}
	}
	return nil
}

// stores reports whether the backend has these values already, which shows that it can.
func (n *name) stores(set record.Set) bool {
	old, _ := n.stored.All().Get(set.Type)
	return old.AliasRecord == set.AliasRecord && slices.Equal(old.Values, set.Values)
}

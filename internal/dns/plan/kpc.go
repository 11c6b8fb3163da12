package plan

import (
	"reflect"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// KPC is what is known of the installation of kubernetes-pfsense-controller that a target adopts from.
type KPC struct {
	// Rows holds, for each name in its store, the rows that it is listed with: its own, or for an alias the parent.
	Rows map[string][]string
	// Expected are the names of those plugins whose work the target carries on.
	Expected map[string]bool
	// WaitReason, when set, keeps everything from being adopted, and WaitMessage says why.
	WaitReason  fault.Reason
	WaitMessage string
}

// SetKPC replaces what is known of kpc. It is nil for a target that does not adopt from it.
func (p *Planner) SetKPC(kpc *KPC) {
	if !reflect.DeepEqual(p.kpc, kpc) {
		p.kpc = kpc
		p.touchAll()
	}
}

// lists reports whether the store has all that some kpc made at a name. The description alone names no cluster.
func (k *KPC) lists(stored *record.Entry) bool {
	return stored.KPC != nil && !slices.ContainsFunc(stored.KPC.Names, func(row string) bool { return !slices.Contains(k.Rows[stored.Name], row) })
}

// leaves returns the unmarked sets that stay someone else's when a name with kpc's rows gets these records.
func (k *KPC) leaves(stored *record.Entry, records record.Sets) record.Sets {
	if k.WaitReason != "" || !k.lists(stored) || len(records) == 0 {
		return stored.Unmarked
	}
	return stored.Unmarked.Filter(func(set record.Set) bool { return !slices.Contains(stored.KPC.Types, set.Type) })
}

// withheld is the decision on a claimed name whose rows, made by some kpc, are not adopted.
func (k *KPC) withheld(n *name, d decision, present record.Sets) decision {
	if k.Rows != nil && !k.lists(&n.stored) {
		return refused(n, d, refusalf(ForeignRecord,
			"some kpc made %s, but the store in adopt.kpc does not list it, so it may be another cluster's; remove it on the firewall, "+
				"or use another name", present))
	}
	d = refused(n, d, refusalf(k.WaitReason, "%s", k.WaitMessage))
	d.state = Waiting
	return d
}

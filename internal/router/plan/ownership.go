package plan

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/router/item"
)

// classify says of each stored item whose it is.
func (in Input) classify() item.Firewall {
	adopt := cmp.Or(in.Router.Spec.Adopt, &v1alpha1.RouterAdoption{})
	firewall := item.Firewall{Items: map[item.Key]*item.Stored{}, AdoptsIdentical: adopt.Unmarked == v1alpha1.AdoptUnmarkedIfIdentical}
	for _, items := range in.Stored {
		for _, stored := range items {
			listed := stored.Key
			if stored.Kind == item.Neighbor {
				// kpc knows a neighbour by its description, which a copy for another address has too.
				listed.Name = stored.Row.Text("descr")
				if listed.Name != "kpc-"+stored.Name {
					listed = item.Key{}
				}
				if address, err := netip.ParseAddr(stored.Name); err == nil {
					stored.Name = address.String()
				}
			}
			mark, marked := stored.Mark()
			switch holder, madeByKPC := in.KPC[listed]; {
			case marked && mark.Owner == string(in.Router.Spec.Owner) && mark.Target == in.Router.Name:
				stored.Ownership, stored.Holder = item.Own, mark.Holders[0]
			case marked && slices.Contains(adopt.Owners, v1alpha1.Owner(mark.Owner)):
				stored.Ownership, stored.Holder = item.Adoptable, mark.Holders[0]
			case madeByKPC && !stored.LooksMarked():
				stored.Ownership, stored.Holder = item.Adoptable, ownership.Holder(holder)
			}
			if duplicate := firewall.Items[stored.Key]; duplicate == nil || (duplicate.Ownership == item.Foreign && stored.Ownership != item.Foreign) {
				firewall.Items[stored.Key] = &stored
			}
		}
	}
	firewall.Sorted = slices.SortedFunc(maps.Values(firewall.Items), func(a, b *item.Stored) int { return a.Compare(b.Key) })
	return firewall
}

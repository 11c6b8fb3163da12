package sitemap

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// fewAddresses is how many of a long list an entry always shows.
const fewAddresses = 10

// listKey tells one slice from another without reading it.
type listKey[T any] struct {
	first  *T
	length int
}

// followAll judges a list of addresses. A long one is judged once, however many names share it.
func (b *builder) followAll(addresses []string) (all []evidence) {
	if len(addresses) <= fewAddresses {
		for _, address := range addresses {
			all = append(all, b.ration(b.follow(address))...)
		}
		return all
	}
	key := listKey[string]{&addresses[0], len(addresses)}
	if b.lists[key] == nil {
		for few := range slices.Chunk(addresses, fewAddresses) {
			all = append(all, b.followAll(few)...)
		}
		b.lists[key] = weigh(all)
	}
	return b.ration(b.lists[key])
}

// ration keeps a long list that thousands of names share from filling the page. Once the list has given as many addresses
// as an object may have records, it gives only the first few. It is weighed, so those include the one that decides.
func (b *builder) ration(weighed []evidence) []evidence {
	if len(weighed) <= fewAddresses {
		return weighed
	}
	key := listKey[evidence]{&weighed[0], len(weighed)}
	b.given[key] += len(weighed)
	if b.given[key] <= claim.MaxRecords {
		return weighed
	}
	few := slices.Clone(weighed[:fewAddresses])
	few[fewAddresses-1].more = true
	return few
}

// recordOf shortens the records of a name that so many objects share that they would fill the page.
func recordOf(answer topology.Answer) Record {
	shown := Record{Target: answer.Target.Name, State: answer.State, Records: answer.Does.String()}
	if len(answer.Claimants)*answer.Does.Count() > claim.MaxRecords {
		shown.Records = reconcile.Shorten(shown.Records)
	}
	return shown
}

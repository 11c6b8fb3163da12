package topology

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dns/claim"
)

// fewAddresses is how many of a long list a verdict always shows.
const fewAddresses = 10

// listKey tells one slice from another without reading it.
type listKey[T any] struct {
	first  *T
	length int
}

// followAll judges a list of addresses. A long one is judged once, however many names share it.
func (j *judge) followAll(addresses []string) (all []evidence) {
	if len(addresses) <= fewAddresses {
		for _, address := range addresses {
			all = append(all, j.ration(j.follow(address))...)
		}
		return all
	}
	key := listKey[string]{&addresses[0], len(addresses)}
	if j.lists[key] == nil {
		for few := range slices.Chunk(addresses, fewAddresses) {
			all = append(all, j.followAll(few)...)
		}
		j.lists[key] = weigh(all)
	}
	return j.ration(j.lists[key])
}

// ration keeps a long list that thousands of names share from filling the output. Once the list has given as many addresses
// as an object may have records, it gives only the first few. It is weighed, so those include the one that decides.
func (j *judge) ration(weighed []evidence) []evidence {
	if len(weighed) <= fewAddresses {
		return weighed
	}
	key := listKey[evidence]{&weighed[0], len(weighed)}
	j.given[key] += len(weighed)
	if j.given[key] <= claim.MaxRecords {
		return weighed
	}
	few := slices.Clone(weighed[:fewAddresses])
	few[fewAddresses-1].more = true
	return few
}

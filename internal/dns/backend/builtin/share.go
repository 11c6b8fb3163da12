package builtin

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/ownership"
)

// A namespace's share of a shard, in percent of the room that the other namespaces leave. So whichever shard a tenant
// aims its names at, it leaves room there, and so does the next tenant.
const (
	newNameShare = 50
	// heldNameShare is larger, so that a namespace that can add no name can still change its addresses.
	heldNameShare = 60
)

// copies stands for a namespace with the copies of wildcards. Tenants cause those, so they must not use the share of cluster-scoped objects.
const copies = "(copies of wildcards)"

// usage counts the bytes of one shard while it is edited.
type usage struct {
	document string
	total    int
	// byNamespace is nil if the shard stays so small that no namespace can be over its share.
	byNamespace map[string]int
}

func usageOf(document string, shard members, edits []edit) usage {
	u := usage{document: document, total: shard.size()}
	largest := u.total
	for _, next := range edits {
		largest += max(0, next.growth())
	}
	if 100*largest > newNameShare*state.MaxDocumentSize {
		u.byNamespace = map[string]int{}
		for _, one := range shard {
			u.byNamespace[one.namespace()] += one.size()
		}
	}
	return u
}

// add counts an edit, unless it takes a namespace over its share.
func (u *usage) add(next edit) error {
	if u.byNamespace == nil {
		return nil
	}
	from, to := next.before.namespace(), next.after.namespace()
	own, share := u.byNamespace[to]+next.after.size(), newNameShare
	if from == to && next.before.value != nil {
		own, share = own-next.before.size(), heldNameShare
	}
	total := u.total + next.growth()
	if room := state.MaxDocumentSize - (total - own); next.growth() > 0 && 100*own > share*room {
		return fmt.Errorf("the namespace %s has used its share of the records document %q, which is %d%% of the room that "+
			"other namespaces leave in its %d bytes; remove names or shorten their values", cmp.Or(to, "(none)"), u.document, share, state.MaxDocumentSize)
	}
	u.total = total
	u.byNamespace[from] -= next.before.size()
	u.byNamespace[to] += next.after.size()
	return nil
}

// namespace returns the one that holds a shard's member. It is empty for a cluster-scoped object, and without a readable mark.
func (m member) namespace() string {
	var stored struct {
		Mark string `json:"mark"`
	}
	if json.Unmarshal(m.value, &stored) != nil {
		return ""
	}
	mark, err := ownership.ParseMark(stored.Mark)
	switch {
	case err != nil:
		return ""
	case mark.Holders[0].Kind == object.DNSTarget:
		return copies
	}
	return mark.Holders[0].Namespace
}

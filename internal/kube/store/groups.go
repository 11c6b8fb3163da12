package store

import (
	"sync"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// groups indexes a table by its query's Groups. It is made at the first lookup, so it costs nothing while nobody asks.
type groups struct {
	// once is needed since readers share the store's mutex.
	once    sync.Once
	of      func(value) []object.Ref
	members map[object.Ref]map[key]struct{}
}

// Members returns, in no order, the objects whose Groups has this one.
func (q *Query[T]) Members(view View, group object.Ref) (members []T) {
	table := view.table(q)
	if len(table.objects) == 0 {
		return nil
	}
	index := &table.groups
	index.once.Do(func() {
		index.of, index.members = func(kept value) []object.Ref { return q.Groups(kept.(T)) }, map[object.Ref]map[key]struct{}{}
		for id, kept := range table.objects {
			index.move(id, nil, kept)
		}
	})
	for id := range index.members[group] {
		members = append(members, table.objects[id].(T))
	}
	return members
}

func (g *groups) move(id key, previous, current value) {
	if g.members == nil {
		return
	}
	if previous != nil {
		for _, group := range g.of(previous) {
			if delete(g.members[group], id); len(g.members[group]) == 0 {
				delete(g.members, group)
			}
		}
	}
	if current != nil {
		for _, group := range g.of(current) {
			if g.members[group] == nil {
				g.members[group] = map[key]struct{}{}
			}
			g.members[group][id] = struct{}{}
		}
	}
}

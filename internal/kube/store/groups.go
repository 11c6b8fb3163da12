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
	members members[object.Ref]
}

// Members returns, in no order, the objects whose Groups has this one.
func (q *Query[T]) Members(view View, group object.Ref) (found []T) {
	table := view.table(q)
	if len(table.objects) == 0 {
		return nil
	}
	index := &table.groups
	index.once.Do(func() {
		index.of, index.members = func(kept value) []object.Ref { return q.Groups(kept.(T)) }, members[object.Ref]{}
		for id, kept := range table.objects {
			index.move(id, nil, kept)
		}
	})
	for id := range index.members[group] {
		found = append(found, table.objects[id].(T))
	}
	return found
}

func (g *groups) move(id key, previous, current value) {
	if g.members == nil {
		return
	}
	if previous != nil {
		g.members.move(id, g.of(previous), nil)
	}
	if current != nil {
		g.members.move(id, nil, g.of(current))
	}
}

// members holds the objects of each group.
type members[G comparable] map[G]map[key]struct{}

func (m members[G]) move(id key, from, to []G) {
	for _, group := range from {
		if delete(m[group], id); len(m[group]) == 0 {
			delete(m, group)
		}
	}
	for _, group := range to {
		if m[group] == nil {
			m[group] = map[key]struct{}{}
		}
		m[group][id] = struct{}{}
	}
}

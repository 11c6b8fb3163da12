package store

import (
	"iter"
	"slices"
)

// Index gives objects keys, by which a Filter picks them. Readers that share an Index share the work of finding the keys.
type Index struct{ keys func(value) []string }

// NewIndex takes a function that depends on the object alone. It runs while the store is locked.
func NewIndex[T any](keys func(T) []string) *Index {
	return &Index{keys: func(kept value) []string {
		if kept == nil {
			return nil
		}
		return keys(kept.(T))
	}}
}

// Filter picks the objects of some queries that have a wanted key.
type Filter struct {
	Index *Index
	Needs []Need
	// Wants runs while the store is locked. Change what it depends on only inside Drain.
	Wants func(key string) bool
}

// Filter withholds the events of the objects that the filter picks neither before nor after their change. The zero Filter withholds none.
// Call it only inside Drain, so that no event falls in between.
func (f *Feed) Filter(filter Filter) { f.filter = filter }

// Keyed returns, in no order, the objects that have a key.
func (q *Query[T]) Keyed(view View, index *Index, key string) iter.Seq[T] {
	return func(yield func(T) bool) {
		table := view.table(q)
		for id := range table.membersBy(index)[key] {
			if !yield(table.objects[id].(T)) {
				return
			}
		}
	}
}

// Picked returns, in no order, each object once for each wanted key that it has.
func (q *Query[T]) Picked(view View, index *Index, wants func(key string) bool) (picked []T) {
	for key := range view.table(q).membersBy(index) {
		if wants(key) {
			picked = slices.AppendSeq(picked, q.Keyed(view, index, key))
		}
	}
	return picked
}

// membersBy indexes the table at the first call.
func (t *table) membersBy(index *Index) members[string] {
	if len(t.objects) == 0 {
		return nil
	}
	t.indexing.Lock()
	defer t.indexing.Unlock()
	if t.indexes[index] == nil {
		t.indexes[index] = members[string]{}
		for id, kept := range t.objects {
			t.indexes[index].move(id, nil, index.keys(kept))
		}
	}
	return t.indexes[index]
}

// audience is the feeds that need a table, so that a whole list looks at each feed's needs once.
type audience struct {
	unfiltered []*Feed
	byIndex    map[*Index][]*Feed
}

func (t *table) audience() (all audience) {
	for feed := range t.store.feeds {
		switch {
		case !feed.needs[t.need]:
		case !slices.Contains(feed.filter.Needs, t.need):
			all.unfiltered = append(all.unfiltered, feed)
		case all.byIndex == nil:
			all.byIndex = map[*Index][]*Feed{feed.filter.Index: {feed}}
		default:
			all.byIndex[feed.filter.Index] = append(all.byIndex[feed.filter.Index], feed)
		}
	}
	return all
}

// reindex takes a change, and returns the feeds that are to hear of it.
func (t *table) reindex(all audience, id key, previous, current value) []*Feed {
	keys := map[*Index][]string{}
	for index, indexed := range t.indexes {
		before, after := index.keys(previous), index.keys(current)
		indexed.move(id, before, after)
		keys[index] = slices.Concat(before, after)
	}
	feeds := slices.Clip(all.unfiltered)
	for index, filtered := range all.byIndex {
		changed, found := keys[index]
		if !found {
			changed = slices.Concat(index.keys(previous), index.keys(current))
		}
		for _, feed := range filtered {
			if slices.ContainsFunc(changed, feed.filter.Wants) {
				feeds = append(feeds, feed)
			}
		}
	}
	return feeds
}

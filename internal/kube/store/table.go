package store

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/portico-k8s/portico/internal/kube/object"
)

type key struct{ namespace, name string }

// table holds the objects of one query. The store's mutex guards it.
type table struct {
	store   *Store
	need    Need
	status  Status
	objects map[key]value
	// children lists the names of the objects that have each Parent.
	children map[key][]string
	groups   groups
	// indexing guards indexes among readers, which share the store's mutex.
	indexing sync.Mutex
	indexes  map[*Index]members[string]
	// version is the resource version that the table is current at.
	version string
	// uninstalled is true, with ConfirmDeletions, from when the CRD is found missing or replaced until the kind has objects again.
	uninstalled bool
	// awaitsRelist is true from a pause of the process until the table has been filled again, or has become unknown.
	awaitsRelist bool
}

func (s *Store) newTable(need Need) *table {
	return &table{store: s, need: need, objects: map[key]value{}, children: map[key][]string{}, indexes: map[*Index]members[string]{}}
}

// replace takes a whole list. The differences count as inferred.
func (t *table) replace(status Status, listed map[key]value) {
	before, all := t.objects, t.audience()
	if status.Knowledge == Incomplete && t.need.selection().Retain {
		retained := maps.Clone(before)
		maps.Copy(retained, listed)
		listed = retained
	}
	for id, current := range listed {
		if previous := before[id]; reflect.DeepEqual(previous, current) {
			listed[id] = previous // Readers may hold its strings, and should not keep two copies alive.
		} else {
			t.changed(all, id, previous, current, false)
		}
		delete(before, id)
	}
	for id, gone := range before {
		t.changed(all, id, gone, nil, false)
	}
	t.objects = listed
	t.setStatus(status)
}

// fill takes a watch's whole list.
func (t *table) fill(objects []*reduced, version string) {
	t.version, t.uninstalled = version, t.uninstalled && len(objects) == 0
	t.replace(Status{Knowledge: Known, Uninstalled: t.uninstalled}, rowsOf(t, objects))
}

// uninstall empties the table because the kind's CRD is going or gone.
func (t *table) uninstall() {
	t.version, t.uninstalled = "", t.need.selection().confirmsDeletions()
	t.replace(Status{Knowledge: Known, Uninstalled: true}, map[key]value{})
}

// observe takes one event of a watch. current is nil for an object that was deleted, or is no longer selected.
func (t *table) observe(id key, current value, version string) {
	t.version = version
	t.set(id, current, true)
	if current != nil {
		t.uninstalled = false
		t.setStatus(Status{Knowledge: Known})
	}
}

func (t *table) set(id key, current value, observed bool) {
	previous := t.objects[id]
	switch {
	case reflect.DeepEqual(previous, current):
	case current == nil:
		delete(t.objects, id)
		t.changed(t.audience(), id, previous, nil, observed)
	default:
		t.objects[id] = current
		t.changed(t.audience(), id, previous, current, observed && !t.need.indirect(previous, current))
	}
}

func (t *table) setStatus(status Status) {
	if t.awaitsRelist {
		t.awaitsRelist = false
		t.store.demand.Notify()
	}
	if t.status.equal(status) {
		return
	}
	t.status = status
	for feed := range t.store.feeds {
		if feed.needs[t.need] {
			feed.wake.Notify()
		}
	}
}

func (t *table) changed(all audience, id key, previous, current value, observed bool) {
	t.need.changed(previous, current)
	t.groups.move(id, previous, current)
	feeds := t.reindex(all, id, previous, current)
	if previous != nil {
		t.notify(feeds, t.index(id, previous, false), observed)
	}
	if current != nil {
		t.notify(feeds, t.index(id, current, true), observed)
	}
}

// index adds an object to its parent's children or takes it out, and returns the key that its events carry.
func (t *table) index(id key, kept value, present bool) key {
	name, has := t.need.parent(kept)
	if !has {
		return id
	}
	parent := key{id.namespace, name}
	siblings := slices.DeleteFunc(t.children[parent], func(child string) bool { return child == id.name })
	if present {
		siblings = append(siblings, id.name)
	}
	t.children[parent] = siblings
	if len(siblings) == 0 {
		delete(t.children, parent)
	}
	return parent
}

func (t *table) notify(feeds []*Feed, id key, observed bool) {
	ref := object.Ref{Kind: t.need.selection().Kind.Name, Namespace: id.namespace, Name: id.name}
	for _, feed := range feeds {
		feed.note(ref, observed)
	}
}

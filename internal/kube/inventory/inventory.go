// Package inventory holds the objects that Portico reads, and says of each kind whether it is known.
// A kind that could not be read is unknown, which is never the same as empty.
package inventory

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// Knowledge is how far the objects of a kind can be trusted.
type Knowledge int

const (
	// Unread means that the first read has not ended.
	Unread Knowledge = iota
	// Known means complete and current.
	Known
	// Unknown means that the objects held, if any, may be out of date.
	Unknown
	// Incomplete means that the objects held are current, but there may be more.
	Incomplete
)

// Status is the state of one kind.
type Status struct {
	Knowledge Knowledge
	// Cause says what went wrong and how to mend it, unless the kind is Known.
	Cause string
	// Uninstalled means that the kind is empty because its CRD is going or gone, or was and no object has come since.
	Uninstalled bool
}

// Inventory is safe for concurrent use. Sources write to it, and each reader has a Feed.
type Inventory struct {
	mu      sync.Mutex
	objects map[object.Kind]map[key]Object
	// slices finds the EndpointSlices of a Service.
	slices map[key][]*EndpointSlice
	status map[object.Kind]Status
	feeds  map[*Feed]struct{}
	demand chan struct{}
}

type key struct{ namespace, name string }

func keyOf(ref object.Ref) key { return key{ref.Namespace, ref.Name} }

// New returns an inventory in which every kind is Unread.
func New() *Inventory {
	return &Inventory{
		objects: map[object.Kind]map[key]Object{},
		slices:  map[key][]*EndpointSlice{},
		status:  map[object.Kind]Status{},
		feeds:   map[*Feed]struct{}{},
		demand:  make(chan struct{}, 1),
	}
}

// Replace sets all objects of some kinds, and their status, in one step. The differences count as inferred.
func (inv *Inventory) Replace(status Status, kinds map[object.Kind][]Object) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	for kind, objects := range kinds {
		before := inv.objects[kind]
		after := make(map[key]Object, len(objects))
		for _, current := range objects {
			id := keyOf(current.Metadata().Ref)
			if previous := before[id]; reflect.DeepEqual(previous, current) {
				current = previous // Claims share its strings.
			} else {
				inv.changed(previous, current, false)
			}
			after[id] = current
			delete(before, id)
		}
		for _, gone := range before {
			inv.changed(gone, nil, false)
		}
		inv.objects[kind] = after
		inv.setStatus(kind, status)
	}
}

// Put records an object that was seen being made or edited. Its kind must have been replaced before.
func (inv *Inventory) Put(current Object) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	ref := current.Metadata().Ref
	previous := inv.objects[ref.Kind][keyOf(ref)]
	if reflect.DeepEqual(previous, current) {
		return
	}
	inv.objects[ref.Kind][keyOf(ref)] = current
	inv.changed(previous, current, !lostAcceptance(previous, current))
	status := inv.status[ref.Kind]
	status.Uninstalled = false
	inv.setStatus(ref.Kind, status)
}

// Delete records an object that was seen being deleted.
func (inv *Inventory) Delete(gone Object) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	ref := gone.Metadata().Ref
	previous := inv.objects[ref.Kind][keyOf(ref)]
	delete(inv.objects[ref.Kind], keyOf(ref))
	inv.changed(previous, nil, true)
}

// Fail makes a kind Unknown. Its objects stay as they were last seen.
func (inv *Inventory) Fail(kind object.Kind, cause string) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	inv.setStatus(kind, Status{Knowledge: Unknown, Cause: cause})
}

// Get returns one object, or nil.
func (inv *Inventory) Get(ref object.Ref) Object {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	return View{inv}.Get(ref)
}

// Status returns the state of a kind.
func (inv *Inventory) Status(kind object.Kind) Status {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	return View{inv}.Status(kind)
}

// DemandChanged signals that Demand may have another answer.
func (inv *Inventory) DemandChanged() <-chan struct{} { return inv.demand }

// Demand returns the kinds that some feed needs.
func (inv *Inventory) Demand() []object.Kind {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	needed := map[object.Kind]bool{}
	for feed := range inv.feeds {
		maps.Copy(needed, feed.needs)
	}
	return slices.Sorted(maps.Keys(needed))
}

func (inv *Inventory) setStatus(kind object.Kind, status Status) {
	if inv.status[kind] == status {
		return
	}
	inv.status[kind] = status
	for feed := range inv.feeds {
		signal(feed.wake)
	}
}

// changed tells the feeds that one object took the place of another. Either may be nil.
func (inv *Inventory) changed(previous, current Object, witnessed bool) {
	for _, version := range []Object{previous, current} {
		if version == nil {
			continue
		}
		ref := version.Metadata().Ref
		if slice, ok := version.(*EndpointSlice); ok {
			ref = SlicesOf(ref.Namespace, slice.Service)
			inv.indexSlice(keyOf(ref), slice, version == current)
		}
		for feed := range inv.feeds {
			feed.note(ref, witnessed)
		}
	}
}

func (inv *Inventory) indexSlice(service key, slice *EndpointSlice, present bool) {
	if present {
		inv.slices[service] = append(inv.slices[service], slice)
		return
	}
	inv.slices[service] = slices.DeleteFunc(inv.slices[service], func(other *EndpointSlice) bool { return other == slice })
	if len(inv.slices[service]) == 0 {
		delete(inv.slices, service)
	}
}

func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

package inventory

import (
	"iter"
	"maps"
	"time"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// Event says that an object changed, once or many times, since the last Drain.
type Event struct {
	// At is when Portico learned of the first of those changes.
	At time.Time
	// Witnessed is true if every one of them arrived on a watch, and none was a route being turned away by its parent.
	Witnessed bool
}

// Feed is one reader's list of what changed. It never blocks a source: a burst becomes one Event for each object.
type Feed struct {
	inventory *Inventory
	needs     map[object.Kind]bool
	// demandOnly is true for a feed that nobody drains, which must not gather events.
	demandOnly bool
	events     map[object.Ref]Event
	wake       chan struct{}
}

// Subscribe returns a feed that needs nothing yet.
func (inv *Inventory) Subscribe() *Feed {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	feed := &Feed{inventory: inv, wake: make(chan struct{}, 1)}
	inv.feeds[feed] = struct{}{}
	return feed
}

// Expect has sources read these kinds until the feed is closed, ahead of the readers that will need them.
func (inv *Inventory) Expect(kinds []object.Kind) *Feed {
	feed := inv.Subscribe()
	inv.mu.Lock()
	defer inv.mu.Unlock()
	feed.needs, feed.demandOnly = map[object.Kind]bool{}, true
	for _, kind := range kinds {
		feed.needs[kind] = true
	}
	signal(inv.demand)
	return feed
}

// Close ends the feed and its demand.
func (f *Feed) Close() {
	f.inventory.mu.Lock()
	defer f.inventory.mu.Unlock()
	delete(f.inventory.feeds, f)
	signal(f.inventory.demand)
}

// Wake signals that Drain has something new.
func (f *Feed) Wake() <-chan struct{} { return f.wake }

// Drain hands over the events since the last call, with a view that matches them exactly.
// Sources wait while read runs, so it must do no I/O. It returns the kinds that the feed
// reports from now on, and that a source should therefore read.
func (f *Feed) Drain(read func(View, map[object.Ref]Event) (needs map[object.Kind]bool)) {
	f.inventory.mu.Lock()
	defer f.inventory.mu.Unlock()
	events := f.events
	f.events = nil
	if needs := read(View{f.inventory}, events); !maps.Equal(f.needs, needs) {
		f.needs = needs
		signal(f.inventory.demand)
	}
}

func (f *Feed) note(ref object.Ref, witnessed bool) {
	if f.demandOnly || !f.needs[ref.Kind] {
		return
	}
	if f.events == nil {
		f.events = map[object.Ref]Event{}
	}
	event, known := f.events[ref]
	if !known {
		event = Event{At: time.Now(), Witnessed: true}
	}
	event.Witnessed = event.Witnessed && witnessed
	f.events[ref] = event
	signal(f.wake)
}

// View reads an inventory that is held still. It is valid only during Drain.
type View struct{ inventory *Inventory }

// Get returns one object, or nil.
func (v View) Get(ref object.Ref) Object {
	return v.inventory.objects[ref.Kind][keyOf(ref)]
}

// All returns the objects of a kind, in no order.
func (v View) All(kind object.Kind) iter.Seq[Object] {
	return maps.Values(v.inventory.objects[kind])
}

// Slices returns the EndpointSlices of a Service, in no order.
func (v View) Slices(service object.Ref) []*EndpointSlice {
	return v.inventory.slices[keyOf(service)]
}

// SlicesOf is the reference under which a feed reports a change to any EndpointSlice of a Service.
func SlicesOf(namespace, service string) object.Ref {
	return object.Ref{Kind: object.EndpointSlice, Namespace: namespace, Name: service}
}

// Status returns the state of a kind.
func (v View) Status(kind object.Kind) Status {
	status := v.inventory.status[kind]
	if status.Knowledge == Unread {
		status.Cause = Kinds[kind].Resource.GroupResource().String() + " are not listed yet"
	}
	return status
}

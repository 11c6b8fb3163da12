package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// Signal wakes one goroutine. Notifications that come before it looks count as one.
type Signal chan struct{}

// NewSignal returns a signal that has not been notified.
func NewSignal() Signal { return make(Signal, 1) }

// Notify never blocks.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Event says that an object changed, once or many times, since the last Drain.
type Event struct {
	// At is when Portico learned of the first of those changes.
	At time.Time
	// Observed is true if every one of them arrived on a watch, and none was Indirect. The others are inferred.
	Observed bool
}

// Events holds one Event for each object that changed.
type Events map[object.Ref]Event

// Feed is one reader's demand for queries, and its list of what changed in them. It never blocks a watch.
// One goroutine at a time may use it.
type Feed struct {
	store  *Store
	needs  map[Need]bool
	filter Filter
	events Events
	wake   Signal
}

// Subscribe has the store follow these queries until the feed is closed. Objects that it holds already give no events.
func (s *Store) Subscribe(needs ...Need) *Feed {
	feed := &Feed{store: s, wake: NewSignal()}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.feeds[feed] = struct{}{}
	feed.Need(needs...)
	return feed
}

// Close ends the feed and its demand.
func (f *Feed) Close() {
	f.store.mutex.Lock()
	defer f.store.mutex.Unlock()
	delete(f.store.feeds, f)
	f.store.demand.Notify()
}

// Wake signals that Drain has new events, or that the Status of a needed query has changed.
func (f *Feed) Wake() <-chan struct{} { return f.wake }

// Drain hands over the events since the last call, with a view that matches them exactly.
// Watches wait while read runs, so it must do no I/O, and must not call the Store.
func (f *Feed) Drain(read func(View, Events)) {
	f.store.Read(func(view View) {
		events := f.events
		f.events = nil
		read(view, events)
	})
}

// Need replaces the queries that the feed follows. Call it only inside Drain, so that no event falls in between.
func (f *Feed) Need(needs ...Need) {
	wanted := make(map[Need]bool, len(needs))
	for _, need := range needs {
		wanted[need] = true
	}
	if !maps.Equal(f.needs, wanted) {
		f.needs = wanted
		f.store.demand.Notify()
	}
}

// Pause drops the feed's events, and has it need nothing.
func (f *Feed) Pause() {
	f.Drain(func(View, Events) { f.Need() })
}

// AwaitLists returns once no needed query is Unread, the timeout has passed or ctx has ended.
func (f *Feed) AwaitLists(ctx context.Context, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for ctx.Err() == nil {
		var unread []Need
		f.store.Read(func(view View) { unread = view.Unread(slices.Collect(maps.Keys(f.needs))...) })
		if len(unread) == 0 {
			return
		}
		select {
		case <-ctx.Done():
		case <-f.wake:
		}
	}
}

func (f *Feed) note(ref object.Ref, observed bool) {
	if f.events == nil {
		f.events = Events{}
	}
	event, known := f.events[ref]
	if !known {
		event = Event{At: time.Now(), Observed: true}
	}
	event.Observed = event.Observed && observed
	f.events[ref] = event
	f.wake.Notify()
}

// View reads a store that is held still. It is valid only during Drain or Read.
type View struct{ store *Store }

// Namespace returns the operator's.
func (v View) Namespace() string { return v.store.namespace }

// FromFiles reports whether the store reads manifests.
func (v View) FromFiles() bool { return v.store.cluster == nil }

// Status returns how far a query's objects can be trusted.
func (v View) Status(need Need) Status {
	status := v.table(need).status
	if status.Knowledge == Unread {
		status.Err = notListed(need.selection().Kind)
	}
	return status
}

// Unread returns those of the queries whose first read has not ended.
func (v View) Unread(needs ...Need) (unread []Need) {
	for _, need := range needs {
		if v.table(need).status.Knowledge == Unread {
			unread = append(unread, need)
		}
	}
	return unread
}

// Loaded returns, in no order, all queries whose first read has ended.
func (v View) Loaded() []Need {
	return slices.DeleteFunc(slices.Collect(maps.Keys(v.store.tables)), func(need Need) bool { return v.table(need).status.Knowledge == Unread })
}

// Combined returns the status of queries of files, taken as one. Its error has one line for each broken file or object.
func (v View) Combined(needs ...Need) Status {
	if unread := v.Unread(needs...); len(unread) > 0 {
		return v.Status(unread[0])
	}
	var causes []error
	var empty *EmptyFiles
	seen, settling := map[string]bool{}, true
	for _, need := range needs {
		empty, settling = v.Status(need).EmptyFiles, settling && v.Status(need).Settling
		if err := v.Status(need).Err; err != nil {
			for cause := range strings.SplitSeq(err.Error(), "\n") {
				if !seen[cause] {
					seen[cause], causes = true, append(causes, errors.New(cause))
				}
			}
		}
	}
	if len(causes) > 0 {
		return Status{Knowledge: Incomplete, Err: errors.Join(causes...), Settling: settling, EmptyFiles: empty}
	}
	return Status{Knowledge: Known, EmptyFiles: empty}
}

func notListed(kind *Kind) error {
	return fmt.Errorf("%s are not listed yet", kind.Resource.GroupResource())
}

var unreadTable = &table{}

func (v View) table(need Need) *table {
	if found := v.store.tables[need]; found != nil {
		return found
	}
	return unreadTable
}

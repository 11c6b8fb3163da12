// Package runner keeps a worker, with a goroutine of its own, for each of a part's objects.
// It never waits for a worker, so one that hangs delays no other.
package runner

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/portico-k8s/portico/internal/kube/store"
)

// FirstListTimeout is how long work waits for a first list. A kind that takes longer counts as unknown.
const FirstListTimeout = 10 * time.Second

// Difference says what a new version of the desired state means for its worker.
type Difference int

const (
	// Same keeps the earlier version, and does not wake the worker.
	Same Difference = iota
	// Changed lets a sync that is running end, and then starts another.
	Changed
	// Superseded also cancels the sync that is running.
	Superseded
	// Replaced also closes the worker, and makes a new one after that.
	Replaced
)

// Controller describes one kind of worker. D is the desired state of one object, which nothing may change.
type Controller[D any] struct {
	// Name labels the metrics and the log.
	Name string
	// Needs are the queries that Desired reads.
	Needs []store.Need
	// Desired returns, by name, the objects that should have a worker. It runs while the store is held still.
	Desired   func(store.View) map[string]D
	Compare   func(before, after D) Difference
	NewWorker func(*Handle) Worker[D]
	// Deleted, if set, cleans up after an object that is gone. It is repeated until it succeeds, or the name is back.
	Deleted func(ctx context.Context, name string) error
}

// Worker looks after one object. Only its own goroutine calls it.
type Worker[D any] interface {
	// Sync does what is due, and returns when more will be, or the zero time. After an error it is called again with back-off.
	Sync(ctx context.Context, desired D) (next time.Time, err error)
	Close()
}

// Runner is safe for concurrent use.
type Runner[D comparable] struct {
	controller Controller[D]
	store      *store.Store
	log        logr.Logger
	workers    sync.WaitGroup

	// mutex is never held during I/O or a call to a worker.
	mutex sync.Mutex
	feed  *store.Feed
	slots map[string]*slot[D]
}

// New returns a runner that does nothing until Run.
func New[D comparable](objects *store.Store, log logr.Logger, controller Controller[D]) *Runner[D] {
	return &Runner[D]{controller: controller, store: objects, log: log.WithValues("controller", controller.Name), slots: map[string]*slot[D]{}}
}

// Run returns after ctx has ended and every worker is closed.
func (r *Runner[D]) Run(ctx context.Context) {
	r.feed = r.store.Subscribe(r.controller.Needs...)
	defer r.feed.Close()
	defer r.workers.Wait()
	r.feed.AwaitLists(ctx, FirstListTimeout)
	for ctx.Err() == nil {
		r.dispatch(ctx, true)
		select {
		case <-ctx.Done():
		case <-r.feed.Wake():
		}
	}
}

// Wake has an object's worker, if there is one, sync again.
func (r *Runner[D]) Wake(name string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if found := r.slots[name]; found != nil {
		found.wake.Notify()
	}
}

// dispatch gives each worker its desired state. Unless always is set, it does so only if an object has changed.
func (r *Runner[D]) dispatch(ctx context.Context, always bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var desired map[string]D
	changed := always
	r.feed.Drain(func(view store.View, events store.Events) {
		changed = changed || len(events) > 0
		if changed {
			desired = r.controller.Desired(view)
		}
	})
	if !changed {
		return
	}
	for name, slot := range r.slots {
		if _, exists := desired[name]; slot.exists && !exists {
			slot.exists = false
			slot.signal(Replaced)
		}
	}
	for name, state := range desired {
		r.ensure(ctx, name, state)
	}
}

func (r *Runner[D]) ensure(ctx context.Context, name string, desired D) {
	current := r.slots[name]
	if current == nil {
		added := &slot[D]{runner: r, name: name, wake: store.NewSignal(), desired: desired, newest: desired, exists: true, cancel: func() {}}
		r.slots[name] = added
		r.workers.Go(func() { added.run(ctx) })
		return
	}
	if current.exists && current.newest == desired {
		return
	}
	current.newest = desired
	difference := Replaced
	if current.exists {
		difference = r.controller.Compare(current.desired, desired)
	}
	if difference != Same {
		current.desired, current.exists = desired, true
		current.signal(difference)
	}
}

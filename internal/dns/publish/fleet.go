package publish

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/catalog"
	"github.com/portico-k8s/portico/internal/kube/inventory"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// Observer hears what publishers do. Its methods are called from their loops, and must not block.
type Observer interface {
	// Changed tells of a change that the backend made, and of the objects whose name it now is.
	Changed(target string, change record.Change, claimants []object.Ref)
	// Troubled tells of a problem when it arises.
	Troubled(target string, problem reconcile.Problem)
	// Reported says that Fleet.Report has a new answer.
	Reported(target string)
}

// Options is what all publishers share.
type Options struct {
	Inventory *inventory.Inventory
	Shared    *connect.Shared
	Observer  Observer
	Log       logr.Logger
	// Resync is the time between the reads of a backend that find drift.
	Resync time.Duration
}

// Fleet runs one publisher for each DNSTarget. It is safe for concurrent use.
type Fleet struct {
	options Options
	mu      sync.Mutex
	members map[string]*member
	closed  bool
}

type member struct {
	*publisher
	uid  string
	stop func()
}

// NewFleet returns a fleet with no publisher.
func NewFleet(options Options) *Fleet {
	return &Fleet{options: options, members: map[string]*member{}}
}

// Ensure starts a target's publisher, or tells it of whatever changed. It does not wait for a backend.
func (f *Fleet) Ensure(target *v1alpha1.DNSTarget, objects *catalog.Catalog) {
	setup := Prepare(target, objects)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return
	}
	if running := f.members[target.Name]; running != nil {
		if running.uid == identityOf(target) {
			running.configure(setup)
			return
		}
		f.remove(target.Name)
	}
	ctx, cancel := context.WithCancel(context.Background())
	started := &publisher{
		options: &f.options, name: target.Name, log: f.options.Log.WithValues("target", target.Name),
		wake: make(chan struct{}, 1), wanted: setup,
	}
	var loop sync.WaitGroup
	loop.Go(func() { started.run(ctx) })
	f.members[target.Name] = &member{publisher: started, uid: identityOf(target), stop: func() {
		cancel()
		loop.Wait()
	}}
}

// identityOf tells a target from an earlier one of the same name. In a file it has no UID, and its owner can change.
func identityOf(target *v1alpha1.DNSTarget) string {
	return string(target.UID) + " " + string(target.Spec.Owner)
}

// Report returns the state of a target, or nil before its first pass has ended.
func (f *Fleet) Report(name string) *Report {
	f.mu.Lock()
	running := f.members[name]
	f.mu.Unlock()
	if running == nil {
		return nil
	}
	running.mu.Lock()
	defer running.mu.Unlock()
	return running.report
}

// Remove stops a target's publisher, if there is one, and leaves its records as they are.
func (f *Fleet) Remove(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.remove(name)
}

// Close stops every publisher for good.
func (f *Fleet) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	for name := range f.members {
		f.remove(name)
	}
}

func (f *Fleet) remove(name string) {
	if running := f.members[name]; running != nil {
		running.stop()
		delete(f.members, name)
		forgetMetrics(name)
	}
}

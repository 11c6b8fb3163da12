package upkeep

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/catalog"
	"github.com/portico-k8s/portico/internal/kube/inventory"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/internal/router/plan"
	"github.com/portico-k8s/portico/internal/router/source"
)

// An API server keeps Events for an hour by default, and a refusal must stay where its owner looks.
const reminderInterval = 45 * time.Minute

// Observer is told what happens to Routers. Its methods must not block.
type Observer interface {
	// Reported says that Fleet.Report has a new answer.
	Reported(router string)
	Changed(router string, change plan.Change)
	// Troubled tells of a problem when it arises, and now and then while it lasts.
	Troubled(router string, problem reconcile.Problem)
}

// Options are what all Routers share.
type Options struct {
	// Inventory is one that package source fills.
	Inventory *inventory.Inventory
	Gates     *remote.Gates
	// Reader finds kpc and its store.
	Reader   client.Reader
	Resync   time.Duration
	Observer Observer
}

// Preview decides as an operator that started now would, and has HAProxy check the result. It saves nothing.
func Preview(ctx context.Context, firewall *v1alpha1.Router, objects *catalog.Catalog, reader client.Reader, gates *remote.Gates) *Report {
	k := &keeper{Options: Options{Inventory: inventory.New(), Gates: gates, Reader: reader}, preview: true}
	k.configure(newSetup(firewall, objects))
	source.Load(ctx, reader, k.Inventory, source.Needs(&firewall.Spec))
	return k.pass(ctx, k.drain(k.Inventory.Subscribe()))
}

// Fleet gives each Router a goroutine, so that a dead firewall holds up no other. It is safe for concurrent use.
type Fleet struct {
	options Options

	mutex   sync.Mutex
	members map[string]*member
	closed  bool
}

type member struct {
	mandate atomic.Pointer[mandate]
	report  atomic.Pointer[Report]
	changed chan struct{}
	stop    func()
}

// mandate is a setup with a context that ends when the Router asks for something else. So a pass
// neither saves after dryRun was switched on, nor waits for a firewall whose address was corrected.
type mandate struct {
	*setup
	ctx    context.Context
	revoke context.CancelFunc
}

func newMandate(next *setup) *mandate {
	ctx, revoke := context.WithCancel(context.Background())
	return &mandate{next, ctx, revoke}
}

func (m *member) update(next *setup) {
	switch current := m.mandate.Load(); {
	case current.equal(next):
		return
	case current.sameWishes(next):
		m.mandate.Store(&mandate{next, current.ctx, current.revoke})
	default:
		m.mandate.Store(newMandate(next))
		current.revoke()
	}
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

// NewFleet returns a fleet with no Routers.
func NewFleet(options Options) *Fleet { return &Fleet{options: options, members: map[string]*member{}} }

// Ensure starts looking after a Router, or passes on what has changed. One that is being deleted has its items removed.
func (f *Fleet) Ensure(firewall *v1alpha1.Router, objects *catalog.Catalog) {
	next := newSetup(firewall, objects)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.closed {
		return
	}
	if m := f.members[firewall.Name]; m != nil && m.mandate.Load().router.UID == firewall.UID {
		m.update(next)
		return
	}
	f.remove(firewall.Name)
	stopped := make(chan struct{})
	var running sync.WaitGroup
	m := &member{changed: make(chan struct{}, 1)}
	m.stop = func() {
		close(stopped)
		m.mandate.Load().revoke()
		running.Wait()
	}
	m.mandate.Store(newMandate(next))
	f.members[firewall.Name] = m
	running.Go(func() { m.run(&keeper{Options: f.options}, stopped) })
}

// Report returns the outcome of a Router's last pass, or nil if it has had none.
func (f *Fleet) Report(name string) *Report {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if m := f.members[name]; m != nil {
		return m.report.Load()
	}
	return nil
}

// Remove stops looking after a Router, and leaves its items.
func (f *Fleet) Remove(name string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.remove(name)
}

// Close removes all Routers for good.
func (f *Fleet) Close() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.closed = true
	for name := range f.members {
		f.remove(name)
	}
}

func (f *Fleet) remove(name string) {
	if m := f.members[name]; m != nil {
		m.stop()
		delete(f.members, name)
	}
}

func (m *member) run(k *keeper, stopped <-chan struct{}) {
	feed := k.Inventory.Subscribe()
	defer feed.Close()
	told := map[reconcile.Problem]time.Time{}
	for {
		previous, current := k.setup, m.mandate.Load()
		k.configure(current.setup)
		objects := k.drain(feed)
		if previous != nil && !previous.sameWishes(k.setup) {
			k.planner.Forget()
		}
		var next <-chan time.Time
		if objects != nil {
			if report := k.pass(current.ctx, objects); current.ctx.Err() == nil {
				told = tell(k.Observer, report, told)
				m.report.Store(report)
				k.Observer.Reported(report.Router.Name)
				next = time.After(time.Until(k.nextPass(report)))
			}
		}
		for due := false; !due; {
			select {
			case <-stopped:
				return
			case <-m.changed:
				due = true
			case <-next:
				due = true
			case <-feed.Wake():
				due = k.outdated(feed)
			}
		}
	}
}

// tell passes on the problems that are news, and returns when each was last told of.
func tell(observer Observer, report *Report, before map[reconcile.Problem]time.Time) map[reconcile.Problem]time.Time {
	if report.Router.Spec.DryRun {
		return nil
	}
	told := map[reconcile.Problem]time.Time{}
	if !report.Complete() {
		maps.Copy(told, before)
	}
	for _, problem := range report.Plan.Problems {
		if told[problem] = before[problem]; time.Since(told[problem]) > reminderInterval {
			told[problem] = time.Now()
			observer.Troubled(report.Router.Name, problem)
		}
	}
	return told
}

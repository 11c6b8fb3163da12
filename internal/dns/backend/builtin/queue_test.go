package builtin

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fence"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

// crowd is targets that call one Storage at the same time, and that Storage's store.
type crowd struct {
	state.Folder

	t           *testing.T
	storage     *Storage
	lists, puts int
	// beforePut, if set, can fail a Put.
	beforePut func() error
}

func newCrowd(t *testing.T) *crowd {
	c := &crowd{Folder: state.Folder(t.TempDir()), t: t}
	c.storage = NewStorage(c, nil)
	return c
}

func (c *crowd) List(ctx context.Context) ([]state.Document, error) {
	c.lists++
	return c.Folder.List(ctx)
}

func (c *crowd) Put(ctx context.Context, doc state.Document) (string, error) {
	if c.puts++; c.beforePut != nil {
		if err := c.beforePut(); err != nil {
			return "", err
		}
	}
	return c.Folder.Put(ctx, doc)
}

// together has the calls wait for the turn in their order, and returns when all have.
func (c *crowd) together(calls ...func()) {
	must(c.t, c.storage.turn.Acquire(c.t.Context(), 1))
	var calling sync.WaitGroup
	for _, call := range calls {
		calling.Go(call)
		synctest.Wait()
	}
	c.storage.turn.Release(1)
	calling.Wait()
}

// writer is a target that adds names, and what became of that.
type writer struct {
	backend  backend.Backend
	changes  []record.Write
	refusals backend.Refusals
	err      error
}

func (c *crowd) writer(target, domain string, names ...string) *writer {
	w := &writer{backend: c.storage.Backend(backend.Scope{Target: target, Domains: []string{domain}})}
	driver := dnsdriver.Drive(c.t, w.backend)
	for _, name := range names {
		w.changes = append(w.changes, driver.Change(name, "A 192.0.2.1"))
	}
	return w
}

func (w *writer) apply(ctx context.Context) func() {
	return func() { w.refusals, w.err = w.backend.Apply(ctx, w.changes) }
}

// stored reads as another process would.
func (c *crowd) stored(target, domain string) *dnsdriver.Driver {
	return dnsdriver.Drive(c.t, NewStorage(c.Folder, nil).Backend(backend.Scope{Target: target, Domains: []string{domain}}))
}

func TestTargetsThatWaitShareWritesAndLists(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const targets, names = 30, 40
		c := newCrowd(t)
		var writers []*writer
		var applies, reads []func()
		domainOf := func(i int) string { return fmt.Sprintf("t%d.%s", i, zone) }
		for i := range targets {
			var hosts []string
			for j := range names {
				hosts = append(hosts, fmt.Sprintf("n%d.%s", j, domainOf(i)))
			}
			w := c.writer(fmt.Sprint("t", i), domainOf(i), hosts...)
			writers, applies = append(writers, w), append(applies, w.apply(t.Context()))
			reads = append(reads, func() { _, w.err = w.backend.Read(t.Context()) })
		}
		c.together(applies...)
		for i, w := range writers {
			if stored := c.stored(fmt.Sprint("t", i), domainOf(i)); w.err != nil || len(w.refusals) > 0 || stored.Repair != "" || len(stored.Entries) != names+1 {
				t.Errorf("target %d: %v, %v; %d entries, and the repair %q", i, w.err, w.refusals, len(stored.Entries), stored.Repair)
			}
		}
		if c.puts > shardCount+targets/2 {
			t.Errorf("%d writes", c.puts)
		}
		c.lists = 0
		if c.together(reads...); c.lists != 1 {
			t.Errorf("reads at the same time made %d lists", c.lists)
		}
		if reads[0](); c.lists != 2 {
			t.Error("a read used a list from before it was called")
		}
		c.writer("new", zone, app).apply(t.Context())()
		time.Sleep(time.Minute)
		c.lists = 0
		for i, w := range writers {
			if unchanged, err := w.backend.(backend.Checker).Unchanged(t.Context()); unchanged || err != nil {
				t.Errorf("unchanged is %t, %v", unchanged, err)
			}
			reads[i]()
		}
		if c.lists != 1 {
			t.Errorf("the periodic reads made %d lists", c.lists)
		}
	})
}

func TestEachTargetInASharedWriteGetsItsOwnVerdict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, sibling := newCrowd(t), neighbours(1)[0]
		first, second := c.writer("first", zone, app), c.writer("second", zone, app, sibling)
		c.together(first.apply(t.Context()), second.apply(t.Context()))
		if first.err != nil || len(first.refusals) > 0 ||
			second.err != nil || len(second.refusals) != 1 || !errors.Is(second.refusals[app], backend.ErrChanged) {
			t.Errorf("first %+v, second %+v", first, second)
		}
		if c.puts != 2 || c.stored("second", zone).Entries[sibling].Mark.IsZero() {
			t.Errorf("%d writes, or %s is missing", c.puts, sibling)
		}
	})
}

func TestATargetThatMayNotWriteIsLeftOutOfAnothersWrite(t *testing.T) {
	for _, how := range []string{"cancelled", "fenced"} {
		synctest.Test(t, func(t *testing.T) {
			c, sibling := newCrowd(t), neighbours(1)[0]
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if how == "fenced" {
				ctx = fence.With(ctx, func(context.Context) error { return errors.New("paused") })
			} else {
				c.beforePut = func() error { cancel(); return nil } // Its change is in the document by then.
			}
			first, second := c.writer("first", zone, app), c.writer("second", zone, sibling)
			c.together(first.apply(t.Context()), second.apply(ctx))
			stored := c.stored("second", zone)
			if first.err != nil || len(first.refusals) > 0 || stored.Entries[app].Mark.IsZero() {
				t.Errorf("%s: the other target got %+v", how, first)
			}
			if second.err == nil || !stored.Entries[sibling].Mark.IsZero() || stored.Repair == "" {
				t.Errorf("%s: got %v, and stored %v", how, second.err, stored.Entries)
			}
		})
	}
}

func TestAFailedSharedWriteFailsOnlyTheTargetThatMadeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, sibling := newCrowd(t), neighbours(1)[0]
		c.beforePut = func() error { c.beforePut = nil; return errors.New("no room") }
		first, second := c.writer("first", zone, app), c.writer("second", zone, sibling)
		c.together(first.apply(t.Context()), second.apply(t.Context()))
		stored := c.stored("first", zone)
		if first.err == nil || !stored.Entries[app].Mark.IsZero() || stored.Repair == "" {
			t.Errorf("got %v, and stored %v", first.err, stored.Entries)
		}
		if second.err != nil || len(second.refusals) > 0 || stored.Entries[sibling].Mark.IsZero() {
			t.Errorf("the other target got %+v", second)
		}
	})
}

package runner

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/go-logr/logr"

	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/fence"
)

// Handle is a worker's link to its runner.
type Handle struct {
	Name string
	// Feed wakes the worker. It needs nothing until the worker says so.
	Feed *store.Feed
	// Refresh cancels the running sync at once if the store already has a version of the object that supersedes it.
	// Call it between reading other objects and writing.
	Refresh func()
	// Resumed is true during the first sync after a pause of the process. The store has been read again by then.
	// What the worker remembers of its backend has not.
	Resumed bool
}

// slot is the goroutine of one name. It outlives a replaced worker, so two workers of one name never overlap.
type slot[D comparable] struct {
	runner *Runner[D]
	name   string
	wake   store.Signal

	// The runner's mutex guards these.
	desired D
	// newest may be the Same as desired, and yet have a later status, which a new worker resumes from.
	newest  D
	exists  bool
	replace bool
	cancel  context.CancelFunc

	// These belong to the goroutine.
	worker  Worker[D]
	handle  *Handle
	backoff Backoff
	// epoch is that of the last step. The first step counts as one after a pause, which it may be.
	epoch *fence.Epoch
}

// signal needs the runner's mutex.
func (s *slot[D]) signal(difference Difference) {
	s.replace = s.replace || difference == Replaced
	if difference >= Superseded {
		s.cancel()
	}
	s.wake.Notify()
}

func (s *slot[D]) run(ctx context.Context) {
	defer s.closeWorker()
	log := s.runner.log.WithValues("name", s.name)
	s.backoff = Backoff{First: 50 * time.Millisecond, Max: 10 * time.Second}
	for ctx.Err() == nil {
		epoch := s.runner.store.Pauses().AwaitRead(ctx)
		if epoch == nil {
			return
		}
		next, ended := s.step(ctx, log, epoch)
		if ended {
			return
		}
		var due <-chan time.Time
		if !next.IsZero() {
			due = time.After(time.Until(next))
		}
		var fed <-chan struct{}
		if s.handle != nil {
			fed = s.handle.Feed.Wake()
		}
		select {
		case <-ctx.Done():
		case <-s.wake:
		case <-fed:
		case <-due:
		case <-epoch.Ended():
		}
	}
}

// step syncs once, or cleans up after the object. ended is true if the slot has been given up.
func (s *slot[D]) step(ctx context.Context, log logr.Logger, epoch *fence.Epoch) (next time.Time, ended bool) {
	r := s.runner
	refresh := func() { r.dispatch(ctx, false) }
	resumed := epoch != s.epoch
	if s.epoch = epoch; resumed {
		refresh() // The object itself may have changed during the pause.
	}
	syncCtx, cancel := epoch.Bind(ctx)
	defer cancel()
	r.mutex.Lock()
	if s.worker == nil {
		s.desired = s.newest
	}
	desired, exists, replace := s.desired, s.exists, s.replace
	s.replace, s.cancel = false, cancel
	r.mutex.Unlock()
	if replace {
		s.closeWorker()
	}

	var err error
	switch {
	case exists:
		began := time.Now()
		next, err = s.sync(syncCtx, desired, refresh, resumed)
		observeSync(r.controller.Name, time.Since(began), err)
	case r.controller.Deleted != nil:
		err = r.controller.Deleted(syncCtx, s.name)
	}
	if err == nil {
		s.backoff.Reset()
		return next, !exists && s.release()
	}
	// A stale write only says that a newer version is on its way.
	if syncCtx.Err() == nil && !fault.IsStale(err) {
		log.Error(err, "Sync failed and will be retried")
	}
	return reconcile.Earliest(next, s.backoff.Next(err)), false
}

func (s *slot[D]) sync(ctx context.Context, desired D, refresh func(), resumed bool) (next time.Time, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			s.closeWorker()
		}
	}()
	if s.worker == nil {
		s.handle = &Handle{Name: s.name, Feed: s.runner.store.Subscribe(), Refresh: refresh}
		s.worker = s.runner.controller.NewWorker(s.handle)
	} else {
		s.handle.Resumed = resumed
	}
	return s.worker.Sync(ctx, desired)
}

func (s *slot[D]) closeWorker() {
	if s.worker != nil {
		s.worker.Close()
	}
	if s.handle != nil {
		s.handle.Feed.Close()
	}
	s.worker, s.handle = nil, nil
}

// release gives the slot up, unless its name is back.
func (s *slot[D]) release() bool {
	s.runner.mutex.Lock()
	defer s.runner.mutex.Unlock()
	if !s.exists {
		delete(s.runner.slots, s.name)
	}
	return !s.exists
}

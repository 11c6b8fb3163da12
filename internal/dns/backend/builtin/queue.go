package builtin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fence"
)

// request is one call of Apply. Each document that the target with the turn writes also takes the changes of the requests that wait,
// so many targets need few more writes than one. If that write fails, those requests keep their changes for their own turn.
type request struct {
	assignment

	// mayWrite fails once the call is cancelled, or its fence refuses.
	mayWrite  func() error
	cancelled func() error
	// byShard has the changes that are still to be made. Once the request is queued, it and refusals belong to whoever has the turn.
	byShard  map[string][]*record.Write
	refusals backend.Refusals
}

func newRequest(ctx context.Context, scope backend.Scope, upstreams []string, changes []record.Write) *request {
	r := &request{
		assignment: assignment{scope.Target, scope.Domains, upstreams},
		mayWrite:   func() error { return cmp.Or(fence.Check(ctx), ctx.Err()) }, cancelled: ctx.Err,
		byShard: map[string][]*record.Write{}, refusals: backend.Refusals{},
	}
	for i, change := range changes {
		if name := change.Name(); scope.Writable(name) {
			shard := shardOf(name)
			r.byShard[shard] = append(r.byShard[shard], &changes[i])
		} else {
			r.refusals[name] = backend.ErrOutsideDomains
		}
	}
	return r
}

// queue holds the requests in the order of their arrival.
type queue struct {
	mutex    sync.Mutex
	requests []*request
}

func (q *queue) add(r *request) (remove func()) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.requests = append(q.requests, r)
	return func() {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		q.requests = slices.DeleteFunc(q.requests, func(other *request) bool { return other == r })
	}
}

// writeTogether calls write with own, and after it the other requests that fit. Each of them can still stop the write, as if it were its own.
func (q *queue) writeTogether(ctx context.Context, own *request, fits func(*request) bool, write func(context.Context, []*request) error) error {
	q.mutex.Lock()
	others := slices.DeleteFunc(slices.Clone(q.requests), func(other *request) bool { return other == own || other.cancelled() != nil || !fits(other) })
	q.mutex.Unlock()
	allMayWrite := func(context.Context) error {
		for _, other := range others {
			if err := other.mayWrite(); err != nil {
				return err
			}
		}
		return nil
	}
	err := write(fence.With(ctx, allMayWrite), append([]*request{own}, others...))
	if errors.Is(err, fence.ErrRefused) && len(others) > 0 && ctx.Err() == nil {
		return write(ctx, []*request{own})
	}
	return err
}

// fulfil makes what is left of a request. It needs the turn.
func (s *Storage) fulfil(ctx context.Context, own *request) error {
	for _, document := range shardDocuments {
		changesIt := func(r *request) bool { return len(r.byShard[document]) > 0 }
		if !changesIt(own) {
			continue
		}
		write := func(ctx context.Context, requests []*request) error { return s.changeShard(ctx, document, requests) }
		if err := s.queue.writeTogether(ctx, own, changesIt, write); err != nil {
			return err
		}
	}
	if stored, err := s.open(zonesDocument); err != nil || own.isIn(stored) {
		return err
	}
	// Zones go last, so that a new one never denies the names that it is about to get.
	hasItsNames := func(r *request) bool { return len(r.byShard) == 0 && r.check() == nil }
	return s.queue.writeTogether(ctx, own, hasItsNames, func(ctx context.Context, requests []*request) error {
		assignments := make([]assignment, len(requests))
		for i, r := range requests {
			assignments[i] = r.assignment
		}
		return s.storeZones(ctx, assignments...)
	})
}

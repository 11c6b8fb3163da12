package remote

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/background"
)

// DefaultSaveInterval is the SaveInterval that NewLimiters sets.
const DefaultSaveInterval = 3 * time.Second

// Limiters keeps one limiter for each firewall address. A process has one Limiters, which all its clients share.
// Change its fields only before the first client is made.
type Limiters struct {
	// SaveInterval is the least time from the end of one save on a firewall to the start of the next.
	SaveInterval time.Duration
	// Transport, when set, carries the calls to all firewalls in place of the network.
	Transport http.RoundTripper

	guards loginGuards

	mutex     sync.Mutex
	byAddress map[string]*limiter
}

// NewLimiters returns limiters that record logins in own, and heed those in own and others. The others are told of refusals too.
func NewLimiters(own state.Store, others ...state.Store) *Limiters {
	return &Limiters{
		SaveInterval: DefaultSaveInterval, guards: loginGuards{stores: append([]state.Store{own}, others...)}, byAddress: map[string]*limiter{},
	}
}

func (l *Limiters) limiterFor(address string) *limiter {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.byAddress[address] == nil {
		l.byAddress[address] = &limiter{
			saveInterval: l.SaveInterval,
			calling:      newLock(),
			saving:       newLock(),
			parts:        map[string]lock{},
		}
	}
	return l.byAddress[address]
}

// limiter lets one call at a time through to a firewall, and spaces those that save.
type limiter struct {
	saveInterval time.Duration

	calling lock
	// certificate tells which firewall last answered at this address. It is guarded by calling.
	certificate string

	// Saves have a queue of their own, so that reads pass while one waits out the interval.
	saving   lock
	lastSave time.Time // Guarded by saving.

	mutex sync.Mutex
	parts map[string]lock
}

// wait returns when a call may start, or ctx has ended. The caller calls done after the call.
func (l *limiter) wait(ctx context.Context, access Access) (done func(), err error) {
	if access == NoSave {
		return l.calling.release, l.calling.acquire(ctx)
	}
	if err := l.saving.acquire(ctx); err != nil {
		return nil, err
	}
	background.Sleep(ctx, time.Until(l.lastSave.Add(l.saveInterval)))
	if err := l.calling.acquire(ctx); err != nil {
		l.saving.release()
		return nil, err
	}
	return func() {
		l.lastSave = time.Now()
		l.calling.release()
		l.saving.release()
	}, nil
}

func (l *limiter) lockFor(part string) lock {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.parts[part] == nil {
		l.parts[part] = newLock()
	}
	return l.parts[part]
}

// lock is a mutex that serves waiters in order, and whose wait ends with a context.
type lock chan struct{}

func newLock() lock { return make(lock, 1) }

func (l lock) acquire(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l lock) release() { <-l }

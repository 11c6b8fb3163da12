package remote

import (
	"context"
	"sync"
	"time"

	"github.com/portico-k8s/portico/internal/kube/state"
)

// DefaultSaveInterval is the SaveInterval that NewGates sets.
const DefaultSaveInterval = 3 * time.Second

// Gates keeps one gate for each firewall address. A process has one Gates, which all its clients share.
type Gates struct {
	// SaveInterval is the least time from the end of one save on a firewall to the start of the next.
	// Change it only before the first client is made.
	SaveInterval time.Duration

	stores []state.Store // Only the first is written.
	now    func() time.Time

	mutex     sync.Mutex
	byAddress map[string]*gate
}

// NewGates returns gates that record refused logins in own, and heed those in own and others.
func NewGates(own state.Store, others ...state.Store) *Gates {
	return &Gates{
		SaveInterval: DefaultSaveInterval,
		stores:       append([]state.Store{own}, others...),
		now:          time.Now,
		byAddress:    map[string]*gate{},
	}
}

func (g *Gates) gateFor(address string) *gate {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.byAddress[address] == nil {
		g.byAddress[address] = &gate{
			gates:   g,
			address: address,
			calling: make(turn, 1),
			saving:  make(turn, 1),
			guard:   guard{gates: g, address: address},
		}
	}
	return g.byAddress[address]
}

type gate struct {
	gates   *Gates
	address string

	calling turn
	guard   guard // Needs calling.

	// Savers queue apart, so that reads pass while one waits out the interval.
	saving   turn
	lastSave time.Time // Needs saving.
}

// enter waits until a call may start. The caller calls leave when it has ended.
func (g *gate) enter(ctx context.Context, access Access) (leave func(), err error) {
	if access == NoSave {
		return g.calling.release, g.calling.take(ctx)
	}
	if err := g.saving.take(ctx); err != nil {
		return nil, err
	}
	select {
	case <-time.After(time.Until(g.lastSave.Add(g.gates.SaveInterval))):
	case <-ctx.Done():
	}
	if err := g.calling.take(ctx); err != nil {
		g.saving.release()
		return nil, err
	}
	return func() {
		g.lastSave = time.Now()
		g.calling.release()
		g.saving.release()
	}, nil
}

// turn is a lock that serves waiters in order and lets them give up.
type turn chan struct{}

func (t turn) take(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) release() { <-t }

package operator

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/portico-k8s/portico/internal/reconcile/fence"
)

// trackedLease is a lock that remembers its last renewal, so that a write needs no call to know that the Lease is held.
type trackedLease struct {
	resourcelock.Interface

	now func() time.Time
	// lose ends the election.
	lose func()
	// lastRecord is the RenewTime of the last record that the elector has sent, and firstSent is when it first did.
	lastRecord, firstSent time.Time

	mutex sync.Mutex
	// renewedAt is when the last successful renewal was sent. No other replica starts to count leaseDuration earlier.
	renewedAt time.Time
	// renewed is closed, and replaced, at each renewal.
	renewed chan struct{}
}

// Get ends the term if another replica has had the Lease. client-go would go on until renewDeadline,
// and if the Lease came free meanwhile, it would carry on as if nobody else had written.
func (l *trackedLease) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if renewedAt, _ := l.lastRenewal(); err == nil && !renewedAt.IsZero() && record.HolderIdentity != l.Identity() {
		l.lose()
		return nil, nil, fmt.Errorf("%w: the holder is now %q", errLeaseLost, record.HolderIdentity)
	}
	return record, raw, err
}

func (l *trackedLease) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.renew(record, func() error { return l.Interface.Create(ctx, record) })
}

func (l *trackedLease) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.renew(record, func() error { return l.Interface.Update(ctx, record) })
}

// renew counts from a record's first sending. client-go repeats one whose reply was lost, and if that
// was stored, the repeat succeeds without changing the Lease, so other replicas do not count anew.
func (l *trackedLease) renew(record resourcelock.LeaderElectionRecord, write func() error) error {
	if !record.RenewTime.Time.Equal(l.lastRecord) {
		l.lastRecord, l.firstSent = record.RenewTime.Time, l.now()
	}
	if err := write(); err != nil {
		return err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	close(l.renewed)
	l.renewedAt, l.renewed = l.firstSent, make(chan struct{})
	return nil
}

func (l *trackedLease) lastRenewal() (at time.Time, next <-chan struct{}) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.renewedAt, l.renewed
}

// heldDuring is the condition on the writes of a term. While the last renewal is too old, a write waits for the next.
func (l *trackedLease) heldDuring(term context.Context) fence.Condition {
	return func(write context.Context) error {
		for term.Err() == nil {
			renewedAt, renewed := l.lastRenewal()
			if fence.Elapsed(renewedAt, l.now()) < renewDeadline {
				return nil
			}
			select {
			case <-write.Done():
				return write.Err()
			case <-term.Done():
			case <-renewed:
			}
		}
		return errLeaseLost
	}
}

package fence

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
)

const (
	heartbeat = time.Second
	// shortestPause is the gap between two heartbeats that counts as a pause. A busy process has shorter ones.
	shortestPause = 3 * time.Second
)

var errPaused = errors.New("the process was paused, and reads again before it writes")

// Pauses notices when the process did not run, as under SIGSTOP or on a suspended machine. It is safe for concurrent use.
type Pauses struct {
	mutex sync.Mutex
	// now is nil unless Run runs.
	now      func() time.Time
	log      logr.Logger
	lastBeat time.Time
	epoch    *Epoch
}

// NewPauses returns Pauses that notice nothing until Run.
func NewPauses() *Pauses {
	p := &Pauses{}
	p.epoch = p.newEpoch()
	p.epoch.MarkRead() // Before the first pause, nothing is left over from before one.
	return p
}

// Run looks at a clock until ctx ends.
func (p *Pauses) Run(ctx context.Context, log logr.Logger, now func() time.Time) {
	p.setClock(log, now)
	defer p.setClock(log, nil)
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			p.Epoch()
		}
	}
}

func (p *Pauses) setClock(log logr.Logger, now func() time.Time) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.log, p.now = log, now; now != nil {
		p.lastBeat = now()
	}
}

// Epoch returns the present one. It looks at the clock itself, so the first goroutine to run after a pause notices it.
func (p *Pauses) Epoch() *Epoch {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.now == nil {
		return p.epoch
	}
	now := p.now()
	gap := Elapsed(p.lastBeat, now)
	p.lastBeat = now
	if gap >= shortestPause {
		p.log.Info("The process was paused, and reads everything again before it writes", "for", gap.Round(time.Second))
		p.epoch.end()
		p.epoch = p.newEpoch()
	}
	return p.epoch
}

// AwaitRead returns the present epoch once it is marked as read, or nil if ctx ends first.
func (p *Pauses) AwaitRead(ctx context.Context) *Epoch {
	for {
		epoch := p.Epoch()
		select {
		case <-ctx.Done():
			return nil
		case <-epoch.Ended():
		case <-epoch.read:
			return epoch
		}
	}
}

// Epoch is the time from one pause to the next.
type Epoch struct {
	pauses   *Pauses
	lasting  context.Context
	end      context.CancelFunc
	read     chan struct{}
	markRead sync.Once
}

func (p *Pauses) newEpoch() *Epoch {
	epoch := &Epoch{pauses: p, read: make(chan struct{})}
	epoch.lasting, epoch.end = context.WithCancel(context.Background())
	return epoch
}

// Ended is closed when the next pause is noticed.
func (e *Epoch) Ended() <-chan struct{} { return e.lasting.Done() }

// MarkRead says that each source has been read since the epoch began, or counts as unknown.
func (e *Epoch) MarkRead() { e.markRead.Do(func() { close(e.read) }) }

// Bind returns a context that ends with the epoch, and whose writes are refused from then on.
func (e *Epoch) Bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(e.lasting, cancel)
	unpaused := func(context.Context) error {
		if e.pauses.Epoch() != e {
			cancel() // At once, so that the caller does not blame its backend.
			return errPaused
		}
		return nil
	}
	return With(ctx, unpaused), func() {
		stop()
		cancel()
	}
}

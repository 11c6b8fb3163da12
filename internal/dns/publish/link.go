package publish

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

const (
	firstPause   = 250 * time.Millisecond
	longestPause = 30 * time.Second
	// Losing a race now and then is ordinary, and is reported only when it keeps happening.
	quietRaces = 3
)

// link is an open backend, and how far what the planner knows of it can be trusted.
type link struct {
	// backend is nil if it could not be opened, and err then says why.
	backend backend.Backend
	traits  backend.Traits
	// err is the last failure, until a pass succeeds whole.
	err error
	// current is true from a read until a failure.
	current bool
	// repair is how what is served differs from what is saved.
	repair   string
	unserved []string
	failures int
	kpc      kpcWatch

	nextRead, nextWrite time.Time
}

func openLink(setup *Setup, shared *connect.Shared) *link {
	opened, err := setup.open(shared)
	if err != nil {
		return &link{err: err}
	}
	return &link{backend: opened, traits: opened.Traits()}
}

func (l *link) close() {
	if closer, ok := l.backend.(io.Closer); ok {
		_ = closer.Close() // Nothing more is wanted of it.
	}
}

func (l *link) read(ctx context.Context, setup *Setup, planner *plan.Planner) error {
	snapshot, err := l.backend.Read(ctx)
	if err != nil {
		l.fail(err)
		return err
	}
	l.traits = l.backend.Traits()
	planner.SetRules(setup.rulesFor(l))
	planner.SetStored(snapshot.Entries)
	l.current, l.repair, l.unserved = true, snapshot.Repair, snapshot.Unserved
	return nil
}

// fail makes the next step a read, after a pause: what was sent may or may not have been saved.
func (l *link) fail(err error) {
	l.current = false
	l.failures++
	l.nextRead = time.Now().Add(min(firstPause<<min(l.failures-1, 10), longestPause))
	if notBefore := fault.NotBefore(err); notBefore.After(l.nextRead) {
		l.nextRead = notBefore
	}
	if !errors.Is(err, backend.ErrChanged) {
		l.err = err
	} else if l.failures > quietRaces {
		l.err = fault.New(fault.WriteFailed, "something else keeps writing to the backend: %w", err)
	}
}

func (l *link) succeed() { l.err, l.failures = nil, 0 }

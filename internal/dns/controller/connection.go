package controller

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/runner"
)

// quietRaces is how often in a row another writer may come between a read and a write before that is reported.
const quietRaces = 3

// connection is an open backend, and how far what the planner knows of it can be trusted.
type connection struct {
	// backend is nil if it could not be opened, and err then says why.
	backend backend.Backend
	traits  backend.Traits
	cuts    record.Cuts
	// err is the last failure, until a pass succeeds whole.
	err error
	// current is true from a read until a failure.
	current bool
	// repair is how what is served differs from what is saved.
	repair   string
	unserved []string
	// unrepaired and waiting are as in backend.Snapshot.
	unrepaired, waiting string
	backoff             runner.Backoff
	kpc                 kpcWatch

	lastRead, nextRead, nextWrite time.Time
}

func connectTo(setup *Setup, shared *connect.Shared) *connection {
	opened, err := setup.open(shared)
	if err != nil {
		return &connection{err: err}
	}
	return &connection{backend: opened, traits: opened.Traits(), backoff: runner.BackendBackoff()}
}

func (c *connection) close() {
	if closer, ok := c.backend.(io.Closer); ok {
		_ = closer.Close() // Nothing more is wanted of it.
	}
}

func (c *connection) read(ctx context.Context, setup *Setup, planner *plan.Planner) error {
	unchanged, err := c.unchanged(ctx)
	if unchanged {
		return nil
	}
	var snapshot backend.Snapshot
	if err == nil {
		snapshot, err = c.backend.Read(ctx)
	}
	if err != nil {
		c.fail(err)
		return err
	}
	c.traits, c.cuts = c.backend.Traits(), snapshot.Cuts
	planner.SetRules(setup.rulesFor(c))
	planner.SetStored(snapshot.Entries)
	c.current, c.repair, c.unserved = true, snapshot.Repair, snapshot.Unserved
	c.unrepaired, c.waiting, c.lastRead = snapshot.Unrepaired, snapshot.Waiting, time.Now()
	return nil
}

// unchanged reports whether a periodic read can be left out. That after a failure or a pause never can.
func (c *connection) unchanged(ctx context.Context) (bool, error) {
	checker, ok := c.backend.(backend.Checker)
	if !ok || !c.current || c.repair != "" || c.waiting != "" {
		return false, nil
	}
	return checker.Unchanged(ctx)
}

// fail makes the next step a read, after a pause: what was sent may or may not have been saved.
func (c *connection) fail(err error) {
	c.current, c.nextRead = false, c.backoff.Next(err)
	if fault.ReasonOf(err) == fault.EditPending && c.backoff.Failures() == 1 {
		return // The next read shows the edit.
	}
	if !errors.Is(err, backend.ErrChanged) {
		c.err = err
	} else if c.backoff.Failures() > quietRaces {
		c.err = fault.New(fault.WriteFailed, "something else keeps writing to the backend: %w", err)
	}
}

// forgetRead makes the next step a read. After a failure it is one already.
func (c *connection) forgetRead() {
	if c.current {
		c.current, c.nextRead = false, time.Time{}
	}
}

func (c *connection) succeed() {
	c.err = nil
	c.backoff.Reset()
}

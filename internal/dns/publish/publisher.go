// Package publish runs DNSTargets: it feeds a planner from the inventory and the backend, and applies what it decides.
package publish

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
)

const (
	// listPatience is how long a new setup waits for its first lists. Until then the oldest
	// claim on a name may be unseen; afterwards a kind that hangs counts as unknown.
	listPatience = 10 * time.Second
	// reportInterval keeps a busy target from writing its status for every change.
	reportInterval = 500 * time.Millisecond
)

// publisher is the loop of one DNSTarget. Each has its own goroutine, so a dead backend holds up no other.
type publisher struct {
	options *Options
	name    string
	log     logr.Logger
	wake    chan struct{}

	mu     sync.Mutex
	wanted *Setup
	// interrupt ends the backend calls of the pass that is running.
	interrupt context.CancelFunc
	report    *Report

	// The rest belongs to the loop.
	setup        *Setup
	tracker      *tracker
	link         *link
	patientUntil time.Time
	nextReport   time.Time
}

// configure may be called from any goroutine.
func (p *publisher) configure(setup *Setup) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if setup.same(p.wanted) {
		return
	}
	if !setup.sameBackend(p.wanted) && p.interrupt != nil {
		p.interrupt() // A new password or dryRun must not wait for a call that hangs.
	}
	p.wanted = setup
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *publisher) run(ctx context.Context) {
	p.tracker, p.link = newTracker(p.options.Inventory), &link{}
	defer func() {
		p.tracker.feed.Close()
		p.link.close()
	}()
	for ctx.Err() == nil {
		passCtx, cancel := context.WithCancel(ctx)
		p.mu.Lock()
		wanted := p.wanted
		p.interrupt = cancel
		p.mu.Unlock()
		if wanted != p.setup {
			p.adopt(wanted)
		}
		var due <-chan time.Time
		if next := p.pass(passCtx); !next.IsZero() {
			due = time.After(time.Until(next))
		}
		cancel()
		select {
		case <-ctx.Done():
		case <-p.wake:
		case <-p.tracker.feed.Wake():
		case <-due:
		}
	}
}

func (p *publisher) adopt(setup *Setup) {
	reopen := !setup.sameBackend(p.setup)
	if reopen {
		p.link.close()
		p.link = openLink(setup, p.options.Shared)
		p.patientUntil = time.Now().Add(listPatience)
	}
	if p.setup = setup; setup.invalid == nil {
		p.tracker.configure(setup, p.link)
	}
}

// pass does what is due, and returns when more will be, or the zero time.
func (p *publisher) pass(ctx context.Context) (next time.Time) {
	if p.setup.invalid != nil {
		return p.publishReport()
	}
	p.tracker.absorb()
	link := p.link
	p.followKPC(ctx)
	if link.backend != nil && !time.Now().Before(link.nextRead) {
		err := link.read(ctx, p.setup, p.tracker.planner)
		if countCall(ctx, p.name, "read", err); err == nil {
			link.nextRead = time.Now().Add(p.options.Resync)
		}
		p.tracker.absorb()
	}
	if link.backend != nil {
		next = link.nextRead
	}
	if len(p.tracker.unread) > 0 && time.Now().Before(p.patientUntil) && !p.setup.rules.Teardown {
		return earliest(next, p.patientUntil)
	}
	if link.current {
		next = earliest(p.converge(ctx), link.nextRead)
	}
	if ctx.Err() != nil && link.backend != nil {
		// The backend did not fail; it was left. Whatever setup comes next reads first.
		link.current, link.err, link.nextRead = false, nil, time.Time{}
		return time.Now()
	}
	return earliest(earliest(next, link.kpc.nextLook()), p.publishReport())
}

// converge decides, writes if a write is due, and returns when to come back.
func (p *publisher) converge(ctx context.Context) time.Time {
	planner, link := p.tracker.planner, p.link
	p.advance()
	switch {
	case p.setup.target.Spec.DryRun || (planner.Pending() == 0 && link.repair == ""):
		link.succeed()
	case time.Now().Before(link.nextWrite):
		return earliest(link.nextWrite, planner.NextAdvance())
	default:
		if !p.write(ctx, planner.Changes()) {
			return time.Time{}
		}
		if p.advance(); planner.Pending() > 0 {
			return link.nextWrite
		}
	}
	return planner.NextAdvance()
}

func (p *publisher) advance() {
	for _, problem := range p.tracker.planner.Advance(time.Now()) {
		if !p.setup.target.Spec.DryRun {
			p.options.Observer.Troubled(p.name, problem)
		}
	}
}

func (p *publisher) write(ctx context.Context, changes []record.Change) (ok bool) {
	planner, link := p.tracker.planner, p.link
	if link.repair != "" {
		p.log.Info("Bringing the backend in line with what is saved", "difference", link.repair)
	}
	refusals, err := link.backend.Apply(ctx, changes)
	now := time.Now()
	link.nextWrite = now.Add(link.traits.WriteInterval)
	if countCall(ctx, p.name, "write", err); err != nil {
		link.fail(err)
		return false
	}
	link.repair = ""
	link.succeed()
	if link.backend.Traits().Markless { // What it holds now is not what the changes say.
		link.current, link.nextRead = false, now
	}
	for _, change := range changes {
		cause, refused := refusals[change.Name()]
		if refused {
			planner.Rejected(change, cause, now)
			if errors.Is(cause, backend.ErrChanged) {
				link.current, link.nextRead = false, now.Add(firstPause)
			}
			continue
		}
		countChange(p.name, change, planner.Applied(change), now)
		p.options.Observer.Changed(p.name, change, planner.ClaimantsOf(change.Name()))
	}
	return link.current
}

// publishReport hands over the present state if it is news, and returns when to try again if it is too soon.
func (p *publisher) publishReport() time.Time {
	if time.Now().Before(p.nextReport) {
		return p.nextReport
	}
	if !p.link.current && p.link.err == nil {
		return time.Time{} // A race was lost, and the read that follows will tell.
	}
	report := newReport(p.setup, p.tracker, p.link)
	p.mu.Lock()
	unchanged := reflect.DeepEqual(report, p.report)
	p.report = report
	p.mu.Unlock()
	if !unchanged {
		p.nextReport = time.Now().Add(reportInterval)
		measure(p.name, report)
		p.options.Observer.Reported(p.name)
	}
	return time.Time{}
}

// earliest treats the zero time as never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

package model

import (
	"fmt"
	"time"
)

// These are from docs/architecture.md.
const (
	renewalLasts  = 8 * time.Second
	shortestPause = 3 * time.Second
)

// Process is what is known of one replica. On a real clock, give a renewal its latest possible time and a request its earliest.
type Process struct {
	renewedAt       time.Time
	claimedOnWaking []*Claim
}

// Renew takes a renewal of the Lease that was stored, with the time at which it was sent.
func (p *Process) Renew(sent time.Time) { p.renewedAt = sent }

// Wake takes the end of a pause, and the claims that stand.
func (p *Process) Wake(pause time.Duration, standing []*Claim) {
	if pause >= shortestPause {
		p.claimedOnWaking = standing
	}
}

// Call is a process as it was when it sent a request. That may be carried out much later.
type Call struct {
	Process

	Sent time.Time
}

// Send takes a request.
func (p *Process) Send(now time.Time) Call { return Call{*p, now} }

// JudgeLease takes the subject of a write that the call made.
func (c Call) JudgeLease(subject string) *Violation {
	if age := c.Sent.Sub(c.renewedAt); age >= renewalLasts {
		return &Violation{Leases, subject, fmt.Sprint("was written ", age, " after the last renewal")}
	}
	return nil
}

// JudgePause takes what the call did to a backend.
func (c Call) JudgePause(write Write) *Violation { return staleRemoval(write, c.claimedOnWaking) }

package runner

import (
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// Backoff doubles the wait after each failure.
type Backoff struct {
	First, Max time.Duration

	failures int
}

// EditPoll is how often a firewall is read while changes wait for an administrator to apply an edit there.
const EditPoll = 10 * time.Second

// BackendBackoff returns the waits between the calls to a DNS server or a firewall that fail.
func BackendBackoff() Backoff { return Backoff{First: 250 * time.Millisecond, Max: 30 * time.Second} }

// Next counts a failure, and returns when to try again. An error may demand a later time.
func (b *Backoff) Next(err error) time.Time {
	b.failures++
	next := time.Now().Add(min(b.First<<min(b.failures-1, 10), b.Max))
	if notBefore := fault.NotBefore(err); notBefore.After(next) {
		return notBefore
	}
	return next
}

// Failures returns how many there were since Reset.
func (b *Backoff) Failures() int { return b.failures }

// Reset follows a success.
func (b *Backoff) Reset() { b.failures = 0 }

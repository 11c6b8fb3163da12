package webhook

import (
	"time"

	"github.com/portico-k8s/portico/internal/dns/record"
)

const firstPause, longestPause = time.Minute, 30 * time.Minute

// misses counts how often in a row the provider has accepted a write and not made it.
type misses struct {
	count int
	last  time.Time
}

func (m *misses) add() { m.count, m.last = m.count+1, time.Now() }

// paused reports whether it is too soon to repeat the write. The first misses may have been a proxy that answered in the provider's place.
func (m *misses) paused() bool {
	return m.count > 1 && time.Since(m.last) < min(firstPause<<min(m.count-2, 10), longestPause)
}

// ignoredChange is a change that the provider accepted and did not make. Its Before is what the provider held afterwards.
type ignoredChange struct {
	record.Write
	misses

	cause error
}

func (c *ignoredChange) is(held, after record.Entry) bool {
	return record.SameContent(c.Before, held) && record.SameContent(c.After, after)
}

// ignore returns the cause, and notes that the provider accepted a change and did not make it.
func (w *writing) ignore(change record.Write, cause error) error {
	change.Before = w.present.entry(change.Name())
	ignored := ignoredChange{Write: change, cause: cause}
	if earlier := w.ignored[change.Name()]; earlier.is(change.Before, change.After) {
		ignored.misses = earlier.misses
	}
	ignored.add()
	w.ignored[change.Name()] = ignored
	return cause
}

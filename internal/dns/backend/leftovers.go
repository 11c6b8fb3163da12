package backend

import (
	"maps"
	"slices"
	"time"
)

// leftoverAge is longer than a process keeps a probe or a note on a backend.
const leftoverAge = 2 * time.Minute

// Leftovers tells the probes or notes that a killed process has left on a backend from those that another still needs.
// It holds when each was first seen.
type Leftovers[K comparable] map[K]time.Time

// Among takes all that the backend lists, and returns those that have been there for too long to be in use.
func (l Leftovers[K]) Among(listed []K) (old []K) {
	maps.DeleteFunc(l, func(key K, since time.Time) bool { return !since.IsZero() && !slices.Contains(listed, key) })
	for _, key := range listed {
		if since, seen := l[key]; !seen {
			l[key] = time.Now()
		} else if since.IsZero() || time.Since(since) >= leftoverAge {
			l[key], old = time.Now().Add(-leftoverAge), append(old, key)
		}
	}
	return old
}

// Own comes before this process writes one. It then counts as old from when it is listed, however late that is.
func (l Leftovers[K]) Own(key K) { l[key] = time.Time{} }

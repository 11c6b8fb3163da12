package events

import (
	"fmt"
	"hash/maphash"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
)

const limitPeriod = 10 * time.Minute

var (
	limitNote = fmt.Sprintf("the object has reached the limit of %d in %.0f minutes, so more like this are left out", reconcile.MaxAlike, limitPeriod.Minutes())
	limitSeed = maphash.MakeSeed()
)

// Limiter bounds the Events or log lines about one object, however large it is and however often it is edited. It counts each reason
// apart, so that many notices hide no refusal. The zero value is ready, and is safe for concurrent use.
type Limiter struct {
	mu  sync.Mutex
	end time.Time
	// counts is by hash, since a first sync adds an entry for every object.
	counts map[uint64]int
}

// Allow counts one message. last is true for the one that reaches the limit.
func (l *Limiter) Allow(ref object.Ref, reason string) (allowed, last bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now(); !now.Before(l.end) {
		l.end, l.counts = now.Add(limitPeriod), map[uint64]int{}
	}
	key := maphash.Comparable(limitSeed, [...]string{string(ref.Kind), ref.Namespace, ref.Name, reason})
	l.counts[key]++
	return l.counts[key] <= reconcile.MaxAlike, l.counts[key] == reconcile.MaxAlike
}

// Logger counts one line, and returns the logger for it.
func (l *Limiter) Logger(log logr.Logger, ref object.Ref, reason string) logr.Logger {
	switch allowed, last := l.Allow(ref, reason); {
	case !allowed:
		return logr.Discard()
	case last:
		return log.WithValues("note", limitNote)
	}
	return log
}

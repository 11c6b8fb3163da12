package plan

import (
	"time"

	"github.com/portico-k8s/portico/internal/dns/record"
)

const (
	firstRetry   = 2 * time.Second
	longestRetry = 5 * time.Minute
)

// retry is a change that the backend rejected.
type retry struct {
	after   record.Entry
	cause   string
	backoff time.Duration
	// at is when to try the change again, and zero once that time has come.
	at time.Time
}

// retries keeps rejected changes out of the batches with exponential backoff.
type retries struct {
	byName map[*name]*retry
	next   time.Time
}

func (r *retries) add(n *name, after record.Entry, cause error, now time.Time) {
	backoff := firstRetry
	if earlier := r.byName[n]; earlier != nil {
		backoff = min(2*earlier.backoff, longestRetry)
	}
	r.byName[n] = &retry{after: after, cause: cause.Error(), backoff: backoff, at: now.Add(backoff)}
	r.schedule(now.Add(backoff))
}

func (r *retries) schedule(at time.Time) {
	if r.next.IsZero() || at.Before(r.next) {
		r.next = at
	}
}

func (r *retries) forget(n *name) { delete(r.byName, n) }

// expire calls touch with each name whose backoff has ended.
func (r *retries) expire(now time.Time, touch func(*name)) {
	if r.next.IsZero() || now.Before(r.next) {
		return
	}
	r.next = time.Time{}
	for n, waiting := range r.byName {
		switch {
		case waiting.at.IsZero():
		case now.Before(waiting.at):
			r.schedule(waiting.at)
		default:
			waiting.at = time.Time{}
			touch(n)
		}
	}
}

// apply reports the rejection for as long as the decision asks for the same change.
func (r *retries) apply(n *name, d decision) decision {
	waiting := r.byName[n]
	if waiting == nil {
		return d
	}
	if d.write == nil || !d.write.Records.Equal(waiting.after.Records) || !d.write.Mark.Equal(waiting.after.Mark) {
		r.forget(n)
		return d
	}
	told := refused(n, d, refusalf(BackendRefused, "the backend refused the change: %s", waiting.cause))
	d.problems = told.problems
	if !waiting.at.IsZero() {
		d.state, d.write = Refused, nil
	}
	return d
}

package batcher

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
)

const (
	// maxRejections bounds the rejected calls of one Write, so that many bad names cannot use up a rate limit.
	maxRejections = 64
	// rememberFor outlasts the longest backoff before a refused change is offered again.
	rememberFor = time.Hour
)

// ErrPostponed is the refusal of a name that was not sent, because too many calls were rejected.
var ErrPostponed = errors.New("it has refused many other names, and this one waits for the next try")

// Rejection is an API's refusal of something in a batch. Smaller batches may still pass.
type Rejection struct{ Cause error }

func (r Rejection) Error() string { return r.Cause.Error() }

// IsRejection reports whether a Rejection is in err's chain.
func IsRejection(err error) bool {
	_, is := errors.AsType[Rejection](err)
	return is
}

// Writer is for APIs whose calls are scarce. It remembers the changes that were rejected, and keeps them out of later batches.
// The zero value is ready.
type Writer struct {
	rejected map[string]rejectedChange
}

type rejectedChange struct {
	records record.Sets
	cause   error
	at      time.Time
}

// Job is a list of changes, and the way to write them.
type Job struct {
	Changes []record.Write
	// Size is a change's share of a batch, which holds Limit.
	Size  func(record.Write) int
	Limit int
	// Send writes one batch. An error that is not a Rejection ends the job.
	Send func([]record.Write) error
	// Refusals gets the names that were not written.
	Refusals backend.Refusals

	rejections int
}

// Write sends new changes in batches. Those that were rejected before follow one by one, the longest waiting first.
func (w *Writer) Write(job Job) error {
	if w.rejected == nil {
		w.rejected = map[string]rejectedChange{}
	}
	maps.DeleteFunc(w.rejected, func(_ string, old rejectedChange) bool { return time.Since(old.at) > rememberFor })

	var fresh, retries []record.Write
	for _, change := range job.Changes {
		if old, found := w.rejected[change.Name()]; found && old.records.Equal(change.After.Records) {
			retries = append(retries, change)
		} else {
			delete(w.rejected, change.Name())
			fresh = append(fresh, change)
		}
	}
	slices.SortFunc(retries, func(a, b record.Write) int { return w.rejected[a.Name()].at.Compare(w.rejected[b.Name()].at) })

	send := func(batch []record.Write) (bool, error) { return w.send(&job, batch) }
	batches := slices.Collect(Split(slices.Values(fresh), job.Limit, job.Size))
	for _, batch := range slices.AppendSeq(batches, slices.Chunk(retries, 1)) {
		if err := Bisect(batch, send); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) send(job *Job, batch []record.Write) (rejected bool, err error) {
	if job.rejections >= maxRejections {
		for _, change := range batch {
			job.Refusals[change.Name()] = cmp.Or(w.rejected[change.Name()].cause, ErrPostponed)
		}
		return false, nil
	}
	err = job.Send(batch)
	if !IsRejection(err) {
		for _, change := range batch {
			delete(w.rejected, change.Name())
		}
		return false, err
	}
	job.rejections++
	if len(batch) == 1 {
		job.Refusals[batch[0].Name()] = err
		w.rejected[batch[0].Name()] = rejectedChange{records: batch[0].After.Records, cause: err, at: time.Now()}
	}
	return true, nil
}

package controller

import (
	"context"
	"errors"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/reconcile/runner"
)

// quiet is a backend that never changes, and counts its reads.
type quiet struct {
	backend.Backend

	reads    int
	repair   string
	checkErr error
}

func (*quiet) Traits() backend.Traits { return backend.Traits{} }

func (q *quiet) Read(context.Context) (backend.Snapshot, error) {
	q.reads++
	return backend.Snapshot{Repair: q.repair}, nil
}

func (q *quiet) Unchanged(context.Context) (bool, error) { return q.checkErr == nil, q.checkErr }

func TestOnlyAPeriodicReadIsSkipped(t *testing.T) {
	stored := &quiet{}
	conn, planner := &connection{backend: stored, backoff: runner.BackendBackoff()}, plan.New(plan.Rules{})
	want := func(reads int, when string) {
		t.Helper()
		stored.reads = 0
		if err := conn.read(t.Context(), &Setup{}, planner); !errors.Is(err, stored.checkErr) || stored.reads != reads || conn.current != (err == nil) {
			t.Errorf("%s: %d reads, with %v", when, stored.reads, err)
		}
	}
	want(1, "at first")
	want(0, "with no change")
	conn.fail(errors.New("timeout"))
	want(1, "after a failed write")
	conn.forgetRead()
	want(1, "after a pause")
	stored.checkErr = errors.New("unreachable")
	want(0, "when the check fails")
	stored.checkErr, stored.repair = nil, "not served"
	want(1, "after a failed check")
	want(1, "while a repair is due")
}

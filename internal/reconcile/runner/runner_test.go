package runner_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/runner"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

var nodes = store.Whole[*corev1.Node](store.Selection{Kind: store.Nodes})

// rig runs a worker for each Node, which does what the Node's annotation "do" says and notes its calls.
type rig struct {
	*parttest.Cluster

	t      *testing.T
	runner *runner.Runner[*corev1.Node]
	stop   func()
	// release ends the syncs that ignore their context.
	release chan struct{}

	mutex          sync.Mutex
	calls          []string
	failedCleanups int
}

func start(t *testing.T) *rig {
	r := &rig{Cluster: parttest.New(t), t: t, release: make(chan struct{})}
	r.runner = runner.New(r.Env.Store, r.Env.Log, runner.Controller[*corev1.Node]{
		Name: "node", Needs: []store.Need{nodes}, Desired: runner.ByName(nodes),
		Compare: func(before, after *corev1.Node) runner.Difference {
			if before.Annotations["do"] != "supersede" && after.Annotations["do"] == "supersede" {
				return runner.Superseded
			}
			return runner.CompareSpecs(before, after)
		},
		NewWorker: func(handle *runner.Handle) runner.Worker[*corev1.Node] { return &worker{r, handle} },
		Deleted:   r.deleted,
	})
	r.stop = r.Go(r.runner.Run)
	return r
}

func (r *rig) note(call string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.calls = append(r.calls, call)
}

func (r *rig) deleted(_ context.Context, name string) error {
	r.note("deleted " + name)
	if name == "sticky" && r.failedCleanups < 2 {
		r.failedCleanups++
		return errors.New("not yet")
	}
	return nil
}

func (r *rig) put(name, do string) {
	r.Apply(fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s, annotations: {do: %s}}}", name, do))
	synctest.Wait()
}

func (r *rig) remove(name string) {
	r.Delete(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}})
	synctest.Wait()
}

// want demands the calls since it was last called.
func (r *rig) want(calls ...string) {
	r.t.Helper()
	synctest.Wait()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !slices.Equal(r.calls, calls) {
		r.t.Errorf("got %q, want %q", r.calls, calls)
	}
	r.calls = nil
}

type worker struct {
	*rig
	*runner.Handle
}

func (w *worker) Close() { w.note("close " + w.Name) }

func (w *worker) Sync(ctx context.Context, node *corev1.Node) (time.Time, error) {
	do := node.Annotations["do"]
	w.note(do + " " + w.Name)
	switch do {
	case "hang":
		<-w.release
	case "wait":
		<-ctx.Done()
	case "repeat":
		return time.Now().Add(time.Minute), nil
	case "fail":
		return time.Time{}, errors.New("failed")
	case "panic":
		panic("a bad object")
	}
	return time.Time{}, nil
}

func TestAHungWorkerDelaysNoOtherAndNeverOverlapsItsSuccessor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		r.put("a", "hang")
		r.remove("a")
		r.put("b", "rest")
		r.put("a", "rest")
		r.put("b", "repeat")
		r.want("hang a", "rest b", "repeat b")
		close(r.release)
		r.want("close a", "rest a")
	})
}

func TestOnlyASupersedingEditCancelsASync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		r.put("a", "wait")
		r.put("a", "rest")
		r.want("wait a")
		r.put("a", "supersede")
		r.want("supersede a")
		r.Apply("{apiVersion: v1, kind: Node, metadata: {name: a, annotations: {do: supersede}, labels: {ignored: x}}}")
		r.want()
		r.runner.Wake("a")
		r.want("supersede a")
	})
}

func TestSyncsAreRepeatedWhenDueAndAfterAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		r.put("a", "repeat")
		parttest.Advance(2 * time.Minute)
		r.want("repeat a", "repeat a", "repeat a")
		r.put("a", "fail")
		parttest.Advance((50 + 100 + 199) * time.Millisecond)
		r.want("fail a", "fail a", "fail a")
	})
}

func TestAPanicReplacesItsWorkerAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		r.put("a", "panic")
		r.put("b", "rest")
		r.put("a", "rest")
		r.want("panic a", "close a", "rest b", "rest a")
	})
}

func TestCleaningUpIsRepeatedUntilItSucceeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		r.put("sticky", "rest")
		r.remove("sticky")
		parttest.Advance(time.Hour)
		r.want("rest sticky", "close sticky", "deleted sticky", "deleted sticky", "deleted sticky")
	})
}

func TestAnUnreadableKindAndAShutdownAreNoDeletion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		r.put("a", "wait")
		r.Forbid("nodes")
		parttest.Advance(time.Hour)
		r.want("wait a")
		r.stop()
		r.want("close a")
	})
}

func TestBackoffDoublesUpToItsMaximumAndHeedsTheError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backoff := runner.Backoff{First: time.Second, Max: 5 * time.Second}
		var waits []time.Duration
		for _, err := range []error{nil, nil, &fault.Error{NotBefore: time.Now().Add(time.Hour)}, nil} {
			waits = append(waits, time.Until(backoff.Next(err)))
		}
		backoff.Reset()
		waits = append(waits, time.Until(backoff.Next(nil)))
		if want := []time.Duration{time.Second, 2 * time.Second, time.Hour, 5 * time.Second, time.Second}; !slices.Equal(waits, want) {
			t.Errorf("got %v, want %v", waits, want)
		}
	})
}

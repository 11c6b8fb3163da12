//go:build soak

// Package soak runs the operator as a process through faults of every kind, and judges all that it writes.
// docs/faults.md describes it.
package soak

import (
	"context"
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/soak/model"
)

var (
	portico = flag.String("portico", "", "the binary to soak")
	seed    = flag.Uint64("seed", 0, "chooses the faults and the churn; 0 draws one")
	faults  = flag.Int("faults", 1000, "the least number of faults")
	keep    = flag.Bool("keep", false, "keep the history and the log of a run that passes, too")
)

const (
	zone = "home.example"
	user = "soak"
	// hangTimeout only ends a hang, so it allows for a loaded machine.
	hangTimeout = 4 * time.Minute
)

var parts = []string{"dns", "ingress", "router", "policy"}

// soak is one run: the storm of random faults, or an episode.
type soak struct {
	*harness.Sandbox

	// ctx ends at the first violation.
	ctx    context.Context
	cancel context.CancelFunc

	history    *history
	proxy      *cluster.Proxy
	operator   *operator
	backends   []*backend
	builtin    *backend
	objects    *objects
	policies   *policies
	allowLists []*allowList
	// credentials are complete before the operator starts.
	credentials model.Credentials

	// apiUp is held for a restart of the API server, so the outcome of the test's own requests is never in doubt.
	apiUp sync.RWMutex
	// waking says that a deposed leader is waking. The taps then let no write through, since they cannot tell whose it is.
	waking atomic.Bool
}

var drawSeed = sync.OnceFunc(func() {
	if *seed == 0 {
		*seed = rand.Uint64N(1e9) + 1
	}
})

// begin is the start of the storm and of the episodes, which run side by side.
func begin(t *testing.T) {
	if *portico == "" {
		t.Fatal("run `make soak` or `make soak-short`")
	}
	t.Parallel()
	drawSeed()
	t.Logf("SEED=%d", *seed)
	t.Cleanup(func() { // The first to be registered prints last.
		if t.Failed() {
			t.Logf("To repeat the same faults: make soak SEED=%d FAULTS=%d", *seed, *faults)
		}
	})
}

func TestSoak(t *testing.T) {
	begin(t)
	s := start(t)

	// In the first half two replicas take the Lease from each other. One process lives through the second, and is measured
	// once it has seen every other kind of fault, and again at the end. It has no Lease, which a slow API server could cost it.
	eachKind := max(4, (*faults*3+99)/100)
	s.operator.scale(2)
	s.storm(goal{total: *faults / 2, eachKind: eachKind / 2, kills: eachKind / 2, handovers: max(1, eachKind/6)})
	s.operator.scale(1)
	s.storm(goal{total: s.history.total() + *faults/8, eachKind: max(eachKind*5/8, s.history.fired(restarted)+1)})
	s.settle()
	first, fired := s.operator.measure(), s.history.total()
	s.storm(goal{total: max(*faults, fired+*faults*3/8), eachKind: eachKind})
	s.settle()
	s.compare(first, s.operator.measure(), s.history.total()-fired)
	s.scanCommands()
	s.scan("the log", s.operator.log())
	s.stopIfFailed()
	t.Log(s.history.summary())
}

func newSoak(sandbox *harness.Sandbox) *soak {
	s := &soak{Sandbox: sandbox, history: newHistory()}
	s.ctx, s.cancel = context.WithCancel(sandbox.Context())
	return s
}

func start(t *testing.T) *soak {
	// Without its cache the server can resume a watch of Services after a restart, so that no version is missed.
	running := cluster.StartWith(t, cluster.Options{APIServerFlags: []string{
		"--watch-cache-sizes=services#0", "--etcd-compaction-interval=0", "--enable-priority-and-fairness=false",
	}})
	s := newSoak(harness.NewSandbox(t, running))
	credentials, _ := s.User(t, user)
	harness.Must(t, s.Grant(s.ctx, user, parts))
	s.proxy = cluster.NewProxy(t, credentials)
	s.startBackends()
	s.objects = newObjects(s)
	s.allowLists = []*allowList{s.newAllowList("declared", true), s.newAllowList("by-hand", false)}
	s.policies = s.newPolicies()
	s.operator = s.newOperator()
	s.proxy.Intercept(s.operator.serveAPI)
	s.operator.scale(1)
	s.settle()
	s.operator.countWatches()
	return s
}

// random returns a source that depends only on the seed and the purpose, so that goroutines do not disturb each other's.
func random(purpose ...any) *rand.Rand {
	hash := fnv.New64()
	fmt.Fprintln(hash, purpose...)
	return rand.New(rand.NewPCG(*seed, hash.Sum64()))
}

// violate ends the run, and shows the steps that concern the subject.
func (s *soak) violate(violation *model.Violation) {
	if violation != nil && s.ctx.Err() == nil {
		s.cancel()
		s.Errorf("VIOLATED: %v\n%s", violation, strings.Join(s.history.about(violation.Subject), "\n"))
	}
}

// check ends the run if the test itself cannot go on. Unlike Fatal it may be called from any goroutine.
func (s *soak) check(err error) (ok bool) {
	if err != nil && s.ctx.Err() == nil {
		s.cancel()
		s.Errorf("the soak cannot go on: %v", err)
	}
	return err == nil
}

func (s *soak) stopIfFailed() {
	if s.Failed() {
		s.cancel()
		s.FailNow()
	}
}

// sleep reports whether to go on.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

// await polls until check passes, and otherwise returns its last error.
func await(ctx context.Context, interval time.Duration, check func() error) error {
	for deadline := time.Now().Add(hangTimeout); ; {
		if err := check(); err == nil || time.Now().After(deadline) || !sleep(ctx, interval) {
			return err
		}
	}
}

// admin makes requests while the API server is up. It repeats them if they lose a race with the operator, or find
// the server still warming up.
func (s *soak) admin(requests func(client.Client) error) (ok bool) {
	s.apiUp.RLock()
	defer s.apiUp.RUnlock()
	return s.check(await(s.ctx, 50*time.Millisecond, func() error { return requests(s.Client) }))
}

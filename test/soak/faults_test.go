//go:build soak

package soak

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/test/soak/model"
)

// kind is a kind of fault.
type kind string

const (
	killed          kind = "operator killed"
	killedAfterSave kind = "operator killed between a save and its reply"
	restarted       kind = "API server restarted"
	forbidden       kind = "permission withdrawn"
	hung            kind = "backend hung"
	dropped         kind = "reply dropped after a save"
	garbled         kind = "garbage returned"
	backendEdited   kind = "backend edited by hand"
	serviceEdited   kind = "Service edited by hand"
	admissionEdited kind = "admission object edited by hand"

	leaderStopped kind = "leader stopped"
	leaderKilled  kind = "leader killed, and its Lease left to run out"
	leaderFrozen  kind = "leader frozen"
	leaseCut      kind = "leader cut from its Lease"
)

var (
	// handovers are rarer than the rest, because all but the first cost the 12 seconds of a Lease.
	handovers = []kind{leaderStopped, leaderKilled, leaderFrozen, leaseCut}
	kinds     = append([]kind{killed, killedAfterSave, restarted, forbidden, hung, dropped, garbled, backendEdited, serviceEdited, admissionEdited}, handovers...)
)

// goal is how many faults must have fired since the start.
type goal struct {
	total, eachKind int
	// kills is for each of the two kinds, and handovers for each of those. Without them the operator is left alive.
	kills, handovers int
}

// missing returns how far the goal is, and the kinds that fall short of it.
func (h *history) missing(g goal) (count int, short []kind) {
	count = max(0, g.total-h.total())
	for _, fault := range kinds {
		least := g.eachKind
		if fault == killed || fault == killedAfterSave {
			least = g.kills
		} else if slices.Contains(handovers, fault) {
			least = g.handovers
		}
		if fired := h.fired(fault); fired < least {
			count, short = count+least-fired, append(short, fault)
		}
	}
	return count, short
}

// lane is one source of trouble. Lanes run side by side, so their faults overlap.
type lane struct {
	*rand.Rand

	// over ends when the goal is reached. A fault that has begun is still undone.
	over context.Context
}

// pause waits a random time, and reports whether to go on.
func (l lane) pause(shortest, longest time.Duration) bool {
	return sleep(l.over, shortest+time.Duration(l.Int64N(int64(longest-shortest))))
}

// pursue waits for something that the operator does sooner or later. It reports false if the storm ends first.
// Other lanes can put that off for any time, so only the storm as a whole has a deadline.
func (l lane) pursue(happened func() bool) bool {
	for !happened() {
		if !sleep(l.over, 100*time.Millisecond) {
			return false
		}
	}
	return true
}

func pick[T any](draw *rand.Rand, from []T) T { return from[draw.IntN(len(from))] }

// storm churns objects and injects faults until the goal is reached.
func (s *soak) storm(g goal) {
	over, end := context.WithCancel(s.ctx)
	var lanes sync.WaitGroup
	start := func(name string, run func(lane)) { lanes.Go(func() { run(lane{random(name, g.total), over}) }) }
	start("churn", s.objects.churn)
	start("restarts", func(l lane) { s.restartAPIServer(l, g) })
	start("permissions", s.withdrawPermissions)
	start("policy", s.policies.edit)
	start("probes", s.policies.probe)
	start("admission", s.policies.editByHand)
	if g.kills > 0 {
		start("kills", func(l lane) { s.kills(l, g) })
	}
	for _, b := range s.backends {
		start(b.name, b.injectFaults)
	}
	for _, w := range s.allowLists {
		start(w.name, w.editByHand)
	}
	for least, since := math.MaxInt, time.Now(); least > 0 && sleep(s.ctx, 500*time.Millisecond); {
		s.scan("the log", s.operator.newLines())
		if missing, short := s.history.missing(g); missing < least {
			least, since = missing, time.Now()
		} else if time.Since(since) > hangTimeout {
			s.violate(&model.Violation{Rule: model.Converges, Subject: "the operator", Detail: fmt.Sprintf("is stuck, and gives no occasion for %q", short)})
		}
	}
	end()
	lanes.Wait()
	s.stopIfFailed()
	s.Logf("%d faults after %s", s.history.total(), time.Since(s.history.began).Round(time.Second))
}

// kills takes turns with the two kinds, and the handovers that the goal still lacks.
// Waiting for each backend's save lets the slow ones work on a loaded machine too.
func (s *soak) kills(l lane, g goal) {
	for turn := l.IntN(len(s.backends) * len(handovers)); l.pause(0, 4*time.Second); turn++ {
		for _, place := range []int{2 * turn, 2*turn + 1} {
			if fault := handovers[place%len(handovers)]; s.history.fired(fault) < g.handovers {
				s.operator.depose(l, fault)
				l.pause(0, 2*time.Second)
			}
		}
		if l.pursue(s.operator.kill) {
			s.history.recordFault(killed, "at a random moment")
		}
		b := s.backends[turn%len(s.backends)]
		b.fatal.Store(true)
		l.pursue(func() bool { return !b.fatal.Load() })
		leave := b.enter() // No kill follows the storm.
		b.fatal.Store(false)
		leave()
	}
}

// restartAPIServer mostly leaves time for Portico's watches to come back, since nothing is removed without them.
// It ends at the goal, because each restart can cost the leader its Lease, and so holds up the other lanes.
func (s *soak) restartAPIServer(l lane, g goal) {
	for s.history.fired(restarted) < g.eachKind && l.pursue(s.hasLeader) && l.pause(4*time.Second, 16*time.Second) {
		s.apiUp.Lock()
		began := time.Now()
		s.history.recordFault(restarted, "killed")
		s.check(s.RestartAPIServer(s.ctx))
		s.history.add("the API server is back", func() {})
		s.apiUp.Unlock()
		sleep(l.over, time.Since(began)/2) // Where the server is slow to start, so is Portico.
	}
}

func (s *soak) hasLeader() bool {
	s.history.Lock()
	defer s.history.Unlock()
	return !s.history.elected || s.operator.living() != nil
}

// withdrawPermissions counts each only once the operator has been refused.
func (s *soak) withdrawPermissions(l lane) {
	grant := func(withheld ...string) {
		s.admin(func(client.Client) error { return s.Grant(s.ctx, user, parts, withheld...) })
	}
	for l.pause(2*time.Second, 12*time.Second) {
		resource := pick(l.Rand, []string{"ingresses", "ingresses", "services", "services", "secrets", "configmaps", "exposurepolicies"})
		grant(resource)
		before := s.proxy.Forbidden(resource)
		if l.pursue(func() bool {
			s.proxy.CutWatches(resource) // The server checks rights only when a watch opens.
			return s.proxy.Forbidden(resource) > before
		}) {
			s.history.recordFault(forbidden, resource)
			l.pause(3*deleteAfter, 6*deleteAfter)
		}
		grant()
	}
}

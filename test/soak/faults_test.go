package soak

import (
	"context"
	"fmt"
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
)

var kinds = []kind{killed, killedAfterSave, restarted, forbidden, hung, dropped, garbled, backendEdited, serviceEdited}

// goal is how many faults must have fired since the start.
type goal struct {
	total, eachKind int
	// kills is for each of the two kinds. Without it the operator is left alive.
	kills int
}

func (h *history) reached(g goal) bool {
	return h.total() >= g.total && !slices.ContainsFunc(kinds, func(fault kind) bool {
		if fault == killed || fault == killedAfterSave {
			return h.fired(fault) < g.kills
		}
		return h.fired(fault) < g.eachKind
	})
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

func pick[T any](draw *rand.Rand, from []T) T { return from[draw.IntN(len(from))] }

// storm churns objects and injects faults until the goal is reached.
func (s *soak) storm(g goal) {
	over, end := context.WithCancel(s.ctx)
	var lanes sync.WaitGroup
	start := func(name string, run func(lane)) { lanes.Go(func() { run(lane{random(name, g.total), over}) }) }
	start("churn", s.objects.churn)
	start("restarts", s.restartAPIServer)
	start("permissions", s.withdrawPermissions)
	deck := []kind{hung, dropped, garbled, garbled, backendEdited}
	if g.kills > 0 {
		start("kills", s.kills)
		deck = append(deck, killedAfterSave)
	}
	for _, b := range s.backends {
		start(b.name, func(l lane) { b.torment(l, deck) })
	}
	for _, w := range s.ways {
		start(w.name, w.meddle)
	}
	for !s.history.reached(g) && sleep(s.ctx, 500*time.Millisecond) {
		s.scan("the log", s.operator.newLines())
	}
	end()
	lanes.Wait()
	s.stopIfFailed()
	s.Logf("%d faults after %s", s.history.total(), time.Since(s.history.began).Round(time.Second))
}

func (s *soak) kills(l lane) {
	for l.pause(0, 10*time.Second) {
		if s.operator.kill() {
			s.history.strike(killed, "at a random moment")
		}
	}
}

// restartAPIServer mostly leaves time for Portico's watches to come back, since nothing is removed without them.
func (s *soak) restartAPIServer(l lane) {
	for l.pause(4*time.Second, 16*time.Second) {
		s.apiUp.Lock()
		s.history.strike(restarted, "killed")
		s.check(s.RestartAPIServer(s.ctx))
		s.history.add("the API server is back", func() {})
		s.apiUp.Unlock()
	}
}

// withdrawPermissions counts each only once the operator has been refused.
func (s *soak) withdrawPermissions(l lane) {
	grant := func(withheld ...string) {
		s.admin(func(client.Client) error { return s.Grant(s.ctx, user, parts, withheld...) })
	}
	for l.pause(2*time.Second, 12*time.Second) {
		resource := pick(l.Rand, []string{"ingresses", "ingresses", "services", "services", "secrets", "configmaps"})
		grant(resource)
		before := s.proxy.Forbidden(resource)
		if s.pursue(l, func() error {
			if s.proxy.Forbidden(resource) > before {
				return nil
			}
			s.proxy.CutWatches(resource) // The server checks rights only when a watch opens.
			return fmt.Errorf("the operator no longer asks for %s", resource)
		}) {
			s.history.strike(forbidden, resource)
			l.pause(3*deleteAfter, 6*deleteAfter)
		}
		grant()
	}
}

// pursue waits for something that the operator must do sooner or later. It reports false if the storm ends first.
func (s *soak) pursue(l lane, check func() error) bool {
	err := await(l.over, 100*time.Millisecond, check)
	if err != nil && l.over.Err() == nil {
		s.violate(&model.Violation{Rule: converges, Subject: "the operator", Detail: "is stuck: " + err.Error()})
	}
	return err == nil
}

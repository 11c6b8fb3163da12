//go:build simulate

package simulate

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/soak/model"
)

const (
	zone = "home.example"
	// warmUp has no faults, so that the tenants have their first names. It is followed by the storm.
	warmUp = 15 * time.Second
	storm  = 100 * time.Second
)

// world is one short history: clusters, replicas, backends, users and faults, all chosen by a seed.
//
// Its lock is held for each step of a user and for the serving of each call, and never while time passes.
// So each write has one author, and is judged before the next.
type world struct {
	sync.Mutex
	*testing.T
	traits

	seed  uint64
	began time.Time
	// faultRate is the share of the calls to a backend that meet a fault.
	faultRate float64

	network       *appliance.Network
	installations []*installation
	backends      []*backend
	credentials   model.Credentials
	// secretURL is the host and the path of a URL with a token, if a spec has one.
	secretURL     string
	refusedLogins int
	// checks return what has not converged yet.
	checks []func() *model.Violation

	agenda   []appointment
	stormy   bool
	serial   int
	activity int
	outcome
}

// outcome is what a world reports.
type outcome struct {
	Seed      uint64
	Faults    map[kind]int
	Writes    int
	Violation *model.Violation
	// Digest is that of the whole history, and History its part that leads to the violation.
	Digest  uint64
	History []string
}

type appointment struct {
	at   time.Time
	step func()
}

// live runs a world inside a synctest bubble.
func live(t *testing.T, seed uint64) outcome {
	w := &world{
		T: t, traits: traitsOf(seed), seed: seed, began: time.Now(), network: &appliance.Network{TB: t},
		outcome: outcome{Seed: seed, Faults: map[kind]int{}},
	}
	w.Lock()
	defer w.Unlock()
	w.build()
	w.pass(warmUp)
	w.stormy = true
	w.pass(storm)
	w.stormy = false
	w.record("the storm is over")
	w.settle()
	w.summarize()
	for _, in := range w.installations {
		in.shutDown()
	}
	w.sleep(5 * time.Minute) // The bubble fails if a goroutine outlasts this.
	return w.outcome
}

func (w *world) build() {
	w.faultRate = 0.1 + 0.3*w.random("world").Float64()
	w.record("%s: %q, and %.0f%% of the calls to a backend fail", setUpMark, w.traits, 100*w.faultRate)
	first := w.install("a", "homelab", 2)
	if w.has(twins) {
		w.install("b", first.owner, 1)
	} else if w.has(otherOwners) {
		w.install("b", "office", 1)
	}
	parts := map[trait]func(){
		withRouter: first.addRouter, withAllowList: first.addAllowList, withPolicies: first.addPolicies, withCoreDNS: first.addCoreDNS,
		wrongPasswords: first.addWrongPasswords, crowded: first.crowd,
	}
	for _, of := range systems {
		if of.name == "cloudflare" && w.has(tokenInURL) {
			of.start = behindProxy(of.start)
		}
		parts[trait(of.name)] = func() { w.addBackend(of) }
	}
	for _, one := range w.traits {
		if add := parts[one]; add != nil {
			add()
		}
	}
	for _, in := range w.installations {
		in.addClaimants()
		in.addFaults()
	}
}

// random returns the choices that the seed makes for one purpose. They do not depend on any other's.
func (w *world) random(purpose ...any) *rand.Rand { return random(w.seed, purpose...) }

func random(seed uint64, purpose ...any) *rand.Rand {
	sum := fnv.New64a()
	fmt.Fprintf(sum, "%v", purpose)
	return rand.New(rand.NewPCG(seed, sum.Sum64()))
}

func pick[T any](draw *rand.Rand, among []T) T { return among[draw.IntN(len(among))] }

// between is exact to the nanosecond, so that two things hardly ever happen at once, in an order that Go would choose.
func between(draw *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(draw.Int64N(int64(most-least)))
}

// next returns a number that no other name or value has.
func (w *world) next() int {
	w.serial++
	return w.serial
}

func (w *world) after(wait time.Duration, step func()) {
	at := time.Now().Add(wait)
	place, _ := slices.BinarySearchFunc(w.agenda, at, func(a appointment, at time.Time) int { return a.at.Compare(at) })
	w.agenda = slices.Insert(w.agenda, place, appointment{at, step})
}

// always repeats a step, with pauses that have this mean.
func (w *world) always(purpose string, pause time.Duration, step func(*rand.Rand)) {
	var repeat func(round int)
	repeat = func(round int) {
		draw := w.random(purpose, round)
		w.after(between(draw, 0, 2*pause), func() {
			step(draw)
			repeat(round + 1)
		})
	}
	repeat(0)
}

// inStorm is always, but only during the storm.
func (w *world) inStorm(purpose string, pause time.Duration, step func(*rand.Rand)) {
	w.always(purpose, pause, func(draw *rand.Rand) {
		if w.stormy {
			step(draw)
		}
	})
}

// pass keeps the appointments of a stretch of time, or those up to a violation.
func (w *world) pass(stretch time.Duration) {
	over := false
	w.after(stretch, func() { over = true })
	for !over && w.Violation == nil {
		due := w.agenda[0]
		w.agenda = w.agenda[1:]
		w.sleep(time.Until(due.at))
		due.step()
	}
}

// sleep lets go of the lock meanwhile.
func (w *world) sleep(wait time.Duration) {
	w.Unlock()
	defer w.Lock()
	time.Sleep(wait)
}

func (w *world) record(format string, values ...any) {
	if w.Violation == nil {
		w.History = append(w.History, fmt.Sprintf("%8.3f %.600s", time.Since(w.began).Seconds(), fmt.Sprintf(format, values...)))
	}
}

const faultMark = "FAULT"

// recordFault takes a fault that has taken effect.
func (w *world) recordFault(fault kind, where string) {
	w.Faults[fault]++
	w.record("%s on %s: %s", faultMark, where, fault)
}

func (w *world) violate(violation *model.Violation) {
	if w.Violation == nil {
		w.Violation = violation
	}
}

// summarize keeps of the history the set-up, the last steps that name the violation's subject, and the last faults.
func (w *world) summarize() {
	sum := fnv.New64a()
	fmt.Fprint(sum, w.History)
	if w.Digest = sum.Sum64(); *verbose {
		return
	}
	var kept []string
	var faults, others int
	for _, step := range slices.Backward(w.History) {
		switch isFault := strings.Contains(step, faultMark); {
		case w.Violation == nil:
		case isFault && faults < 15:
			kept, faults = append(kept, step), faults+1
		case !isFault && others < 20 && strings.Contains(step, w.Violation.Subject):
			kept, others = append(kept, step), others+1
		case strings.Contains(step, setUpMark):
			kept = append(kept, step)
		}
	}
	slices.Reverse(kept)
	w.History = kept
}

const setUpMark = "SET-UP"

//go:build soak

package soak

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/portico-k8s/portico/test/soak/model"
)

// call is one request to a backend, in whatever protocol.
type call struct {
	mayWrite bool
	// installation is the one that sent it, where there are several.
	installation string
	// abandoned is closed when the client has left.
	abandoned <-chan struct{}
	// forward passes the request on and keeps the answer, which reply sends.
	forward, reply func()
	// garble sends one of the protocol's kinds of garbage instead, and says which.
	garble func(choice int) string
}

// trap is a fault that waits for a call.
type trap struct {
	kind kind
	// saves says that the backend gets the request all the same.
	saves  bool
	choice int
	// stays says that it hits every call, and is not counted.
	stays bool
}

// tap stands before a backend. It lets calls and hands through one at a time and in order,
// and reads the backend after each, so every write is recorded with its author.
type tap struct {
	*soak

	name string
	read func() ([]model.Record, error)
	// rules judges a write. It needs the history's lock.
	rules func(model.Write) *model.Violation

	turn  chan struct{}
	state []model.Record // Needs the turn.
	model model.Backend  // Needs the history's lock.

	// fatal says to kill the operator at its next save.
	fatal atomic.Bool

	mutex  sync.Mutex
	trap   *trap
	passed int
}

// longestHang outlasts the timeouts that can be set. Where there is none to set, the connection is then dropped.
const longestHang = timeout + 500*time.Millisecond

// longestStep keeps the history of an oversized object readable.
const longestStep = 20_000

func (g *tap) enter() (leave func()) {
	g.turn <- struct{}{}
	return func() { <-g.turn }
}

// serve reports whether it answered. If not, the connection is to be dropped.
func (g *tap) serve(c call) (answered bool) {
	defer g.enter()()
	select {
	case <-c.abandoned: // It queued for too long.
		return false
	default:
	}
	if c.mayWrite && g.waking.Load() {
		return false
	}
	g.mutex.Lock()
	set := g.trap
	g.mutex.Unlock()
	pass := func() (saved bool) {
		c.forward()
		return c.mayWrite && g.record(cmp.Or(c.installation, "Portico"), func(write model.Write) *model.Violation {
			write.Installation = c.installation
			return g.rules(write)
		})
	}
	switch {
	case set != nil && set.kind == hung:
		select {
		case <-c.abandoned:
		case <-time.After(longestHang):
		}
		g.spring(set, fmt.Sprint("saved late: ", set.saves && pass()))
		return false
	case set != nil && set.kind == garbled:
		saved := set.saves && pass()
		g.spring(set, fmt.Sprint(c.garble(set.choice), ", saved: ", saved))
		return true
	}
	switch saved := pass(); {
	case saved && g.fatal.Load() && g.operator.kill():
		g.fatal.Store(false)
		g.history.recordFault(killedAfterSave, g.name)
		return false
	case saved && set != nil && set.kind == dropped:
		g.spring(set, "saved")
		return false
	}
	c.reply()
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.passed++
	return true
}

func (g *tap) set(next *trap) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.trap, g.passed = next, 0
}

func (g *tap) spring(set *trap, detail string) {
	if !set.stays {
		g.set(nil)
		g.history.recordFault(set.kind, g.name+", "+detail)
	}
}

// record adds to the history whatever has changed on the backend, and reports whether anything has. It needs the turn.
func (g *tap) record(author string, take func(model.Write) *model.Violation) bool {
	after, err := g.read()
	write := model.Diff(g.state, after)
	if !g.check(err) || write.IsEmpty() {
		return false
	}
	g.state = after
	var violation *model.Violation
	step := fmt.Sprintf("%s on %s: removed %.200v, added %.200v", author, g.name, write.Removed, write.Added)
	g.history.add(step[:min(len(step), longestStep)], func() { violation = take(write) })
	g.violate(violation)
	return true
}

func (g *tap) judge(write model.Write) *model.Violation {
	g.history.writes++
	g.history.removals += len(write.Lost())
	for _, r := range write.Added {
		if violation := g.history.judgeLease(&g.history.anyReplica, r.Host, r.Address); violation != nil && g.history.elected {
			return violation
		}
	}
	return cmp.Or(reservations.Judge(write, g.history.claims), g.model.Judge(write, g.history.claims))
}

// injectFaults goes through the deck again and again. After each fault it lets a call go well, because
// faults with no success between them would only measure how long Portico's pauses grow.
func (b *backend) injectFaults(l lane) {
	deck := []kind{hung, dropped, garbled, garbled, backendEdited}
	defer func() {
		defer b.enter()() // A call that hangs is seen out.
		b.set(nil)
	}()
	for choice := l.IntN(100); ; {
		for _, place := range l.Perm(len(deck)) {
			if !l.pause(300*time.Millisecond, 800*time.Millisecond) {
				return
			}
			fault := deck[place]
			switch fault {
			case backendEdited:
				b.editByHand(rand.New(rand.NewPCG(l.Uint64(), 0))) // How much that draws depends on timing.
				continue
			case garbled:
				choice++ // In turn, so that a long run tries every kind of garbage on every backend.
			}
			b.set(&trap{kind: fault, saves: l.IntN(2) == 0, choice: choice})
			l.pursue(b.recovered)
		}
	}
}

func (g *tap) recovered() bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.trap == nil && g.passed > 0
}

//go:build soak

package soak

import (
	"net/http"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// freeze stops the process while removals wait out deleteAfter. Some of their objects come back meanwhile.
func freeze(e *onCluster) {
	const delay = 4 * time.Second // Longer than the shortest pause that Portico notices.
	operator := e.operate(delay)
	claims := e.newClaims(oursPrefix, 8)
	e.publish(claims...)
	gone, returning := claims[0], claims[1:2+e.draw.IntN(3)]
	began := time.Now()
	e.withdraw(claims[:1+len(returning)]...)
	e.catchUp()
	harness.Must(e, syscall.Kill(operator.PID(), syscall.SIGSTOP))
	if time.Since(began) > delay-time.Second {
		e.Skip("this machine is so slow that the removals may have been sent before the pause")
	}
	e.proxy.Freeze("ingresses") // So the timers always win the race against the watch.
	addresses := map[string]string{}
	for _, claim := range returning {
		addresses[claim.Host] = e.create(e.newClaim(appsNamespace, label(claim.Host)))
	}
	sleep(e.ctx, delay)
	e.history.add("the process that serves "+zone+" wakes", e.zone.Wake)
	harness.Must(e, syscall.Kill(operator.PID(), syscall.SIGCONT))
	e.untilGoneOrHeld(gone)
	for host, address := range addresses {
		e.untilPublished(host, address)
	}
}

// lostLease cuts a leader off from its Lease, and makes a claim in the second before the process gives up.
func lostLease(e *onCluster) {
	const renewDeadline = 8 * time.Second
	var (
		mutex       sync.Mutex
		cut         bool
		lastRenewal time.Time
	)
	e.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		isLease := strings.Contains(r.URL.Path, "/leases")
		mutex.Lock()
		refused := isLease && cut
		if isLease && !cut {
			lastRenewal = time.Now()
		}
		mutex.Unlock()
		if refused {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			api.ServeHTTP(w, r)
		}
	})
	leader := e.operate(0, "--leader-elect")
	early := e.newClaim(appsNamespace, "early")
	address := e.create(early)
	e.until(early.Host, "published", func() bool { return e.has(early.Host, address) || hasEnded(leader) }) // A starved leader ends by itself.
	mutex.Lock()
	cut = true
	mutex.Unlock()
	sleep(e.ctx, time.Until(lastRenewal.Add(renewDeadline)))
	e.history.add("the leader of "+zone+" has no Lease", e.zone.Depose)
	e.create(e.newClaim(appsNamespace, "late"))
	e.until("the leader", "gone", func() bool { return hasEnded(leader) })
}

func hasEnded(process *program.Process) bool {
	select {
	case <-process.Exited():
		return true
	default:
		return false
	}
}

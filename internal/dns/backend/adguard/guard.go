package adguard

import (
	"crypto/sha256"
	"net/http"
	"sync"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

// refusalPause outlasts the minute in which AdGuard Home counts failed logins. Five of them block their address for 15 minutes.
const refusalPause = 70 * time.Second

// guard keeps a login that was refused from being sent again too soon. Each call is a login.
type guard struct {
	mutex   sync.Mutex
	refused *fault.Error
}

// guardOf returns the process's for a host and a login, since DNSTargets and commands' reads come from one address.
func guardOf(guards *sync.Map, host, login string) *guard {
	found, _ := guards.LoadOrStore(sha256.Sum256([]byte(host+" "+login)), &guard{})
	return found.(*guard)
}

// send makes one call at a time, so that several cannot fail before the first is known to.
func (g *guard) send(host string, call func() (remote.Reply, error)) (remote.Reply, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.refused != nil && time.Now().Before(g.refused.NotBefore) {
		return remote.Reply{}, g.refused
	}
	reply, err := call()
	if err != nil || (reply.Status != http.StatusUnauthorized && reply.Status != http.StatusForbidden) {
		return reply, err
	}
	g.refused = fault.New(fault.AuthenticationFailed,
		"%s refuses the login; check username and password in the Secret of adguard.secretRef. "+
			"It also refuses the right ones for 15 minutes after five failures from one address", host)
	g.refused.NotBefore = time.Now().Add(refusalPause)
	return remote.Reply{}, g.refused
}

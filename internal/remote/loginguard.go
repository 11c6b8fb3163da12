package remote

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// By default sshguard blocks an address at its third refused login, and starts counting anew
// only after 30 minutes without any.
const (
	forgetAfter       = 31 * time.Minute
	toleratedRefusals = 2
)

const (
	recordLifetime = 24 * time.Hour
	storeTimeout   = 10 * time.Second
)

// loginGuard keeps refused credentials from being sent to one firewall again too soon.
type loginGuard struct {
	// stores are all read, and the first is written.
	stores  []state.Store
	address string
	// known is what the last admit found, newest first.
	known []refusal
	// unstored are refusals that the store has not taken yet.
	unstored []refusal
}

// admit returns an error unless the login may be sent now.
func (g *loginGuard) admit(ctx context.Context, login *login) error {
	_ = g.store(ctx) // The failure was reported with the refusal, which is heeded from memory meanwhile.
	known := g.unstored
	for _, store := range g.stores {
		stored, _, err := loadRefusals(ctx, store, g.address)
		if err != nil {
			return fault.New(fault.StateUnreadable,
				"not logging in to %s, because the record of refused logins cannot be read: %w", g.address, err)
		}
		known = merge(known, stored)
	}
	g.known = known

	counted := g.counted()
	for i, earlier := range known {
		// A forgotten refusal matters only when one more would bring the block.
		if i >= counted && (counted < toleratedRefusals || login.accepted) {
			break
		}
		digest, err := login.digest(earlier.Salt)
		if err != nil {
			return err
		}
		if digest == earlier.Digest {
			return g.fault(earlier.Cause)
		}
	}
	return nil
}

// counted returns how many of the newest refusals the firewall still counts towards a block.
func (g *loginGuard) counted() int {
	next := time.Now()
	for i, earlier := range g.known {
		if next.Sub(earlier.At) >= forgetAfter {
			return i
		}
		next = earlier.At
	}
	return len(g.known)
}

// refused records that the firewall turned down a login that admit let pass, and returns the error for it.
func (g *loginGuard) refused(ctx context.Context, login *login, cause string) error {
	salt := rand.Text()
	if len(g.known) > 0 {
		salt = g.known[0].Salt // Digests of one password under many salts would add up to a long one.
	}
	digest, err := login.digest(salt)
	if err != nil {
		return err
	}
	latest := []refusal{{At: time.Now().UTC(), Salt: salt, Digest: digest, Cause: cause}}
	g.known, g.unstored = merge(g.known, latest), merge(g.unstored, latest)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	refusal := g.fault(cause)
	if err := g.store(ctx); err != nil {
		refusal.Err = fmt.Errorf("%w. The refusal could not be stored, so a restart would forget it: %w", refusal.Err, err)
	}
	return refusal
}

func (g *loginGuard) store(ctx context.Context) error {
	if len(g.unstored) == 0 {
		return nil
	}
	err := storeRefusals(ctx, g.stores[0], g.address, g.unstored, time.Now().Add(-recordLifetime))
	if err == nil {
		g.unstored = nil
	}
	return err
}

func (g *loginGuard) fault(cause string) *fault.Error {
	notBefore := g.known[0].At.Add(forgetAfter)
	var warning string
	if g.counted() >= toleratedRefusals {
		warning = ", and one more wrong password may make the firewall block this address"
	}
	refusal := fault.New(fault.AuthenticationFailed,
		"%s refused the login: %s. To stay clear of its lockout, "+
			"these credentials are not sent again before %s; changed ones are tried at once%s",
		g.address, cause, notBefore.UTC().Format(time.RFC3339), warning)
	refusal.NotBefore = notBefore
	return refusal
}

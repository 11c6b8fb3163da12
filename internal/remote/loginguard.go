package remote

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

const (
	storeTimeout = 30 * time.Second
	noAnswer     = "its answer did not arrive; check the credentials in the Secret, and the way to the firewall"
)

// loginGuard keeps the records of one firewall's logins, and holds back a login that could trip its lockout.
// It is shared by all addresses of that firewall.
type loginGuard struct {
	// stores are all read. The first is this process's own; the others are told only of what may count against them.
	stores      []state.Store
	certificate string

	// turn is held from before a login is admitted until its outcome is recorded, and guards all below.
	turn lock
	// working holds the credentials of each Secret that last worked. The records cannot show that two Secrets hold the same.
	working map[string]workingLogin
	// unstored are edits that the own store has not taken yet.
	unstored []recordEdit
}

type workingLogin struct {
	credentials string
	at          time.Time
}

// loginGuards holds the guards by certificate.
type loginGuards struct {
	stores []state.Store
	all    sync.Map
}

func (g *loginGuards) of(certificate string) *loginGuard {
	guard, _ := g.all.LoadOrStore(certificate, &loginGuard{stores: g.stores, certificate: certificate, turn: newLock(), working: map[string]workingLogin{}})
	return guard.(*loginGuard)
}

// attempt is one login that was admitted.
type attempt struct {
	*loginGuard

	login    *login
	locksOut bool
	history  *loginHistory
	// proven says that these credentials have worked since they were last refused.
	proven bool
	// unanswered is the entry that counts this login as refused until its answer is recorded, and shared says that all stores have it.
	unanswered *refusal
	shared     bool
}

// admit returns an error unless the login may be sent now.
func (g *loginGuard) admit(ctx context.Context, l *login, locksOut bool) (*attempt, error) {
	_ = g.flush(ctx) // Until it succeeds, the edits are heeded from memory.
	history, err := g.read(ctx, l.address)
	if err != nil {
		return nil, err
	}
	accepted := history.lastAcceptance(l)
	for _, one := range g.working {
		if one.credentials == l.credentials() && one.at.After(accepted) {
			accepted = one.at
		}
	}
	refused := history.lastRefusal(l)
	a := &attempt{loginGuard: g, login: l, locksOut: locksOut, history: history}
	a.proven = !accepted.IsZero() && (refused < 0 || accepted.After(history.refusals[refused].At))
	return a, history.hold(l, locksOut, a.proven)
}

func (g *loginGuard) read(ctx context.Context, address string) (*loginHistory, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	history := &loginHistory{address: address}
	for i, store := range g.stores {
		records, _, err := loadRecords(ctx, store, address)
		if err != nil {
			return nil, fault.New(fault.StateUnreadable, "not logging in to %s, because the record of logins cannot be read: %w", address, err)
		}
		for _, edit := range g.unstored {
			if name := recordName(edit.address); i == 0 {
				records[name] = edit.applyTo(records[name])
			}
		}
		for _, record := range records {
			if record.Address == address || record.Certificate == g.certificate {
				history.add(record)
				history.shared = history.shared || i > 0
			}
		}
	}
	return history, nil
}

// flush outlasts ctx, since the firewall counts a refusal even if nobody waits for it.
func (g *loginGuard) flush(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	for ; len(g.unstored) > 0; g.unstored = g.unstored[1:] {
		if err := g.unstored[0].storeIn(ctx, g.stores[0]); err != nil {
			return err
		}
	}
	return nil
}

// reserve records the login as refused before it is sent, so that neither a crash nor a lost reply hides it.
func (a *attempt) reserve(ctx context.Context) error {
	a.unanswered = &refusal{At: time.Now().UTC(), Salt: rand.Text(), Cause: noAnswer}
	err := a.flush(ctx)
	if err == nil {
		if err = a.record(ctx, recordEdit{add: a.unanswered}); err != nil {
			a.unstored[0].add, a.unstored[0].remove = nil, a.unanswered // The write may have been made all the same.
		}
	}
	if err != nil {
		return fault.New(fault.StateUnreadable,
			"not logging in to %s, because the record of logins cannot be written: %w. Grant that, or give a command another --state-dir", a.login.address, err)
	}
	// A good login of a command leaves a cluster alone in which no operator has used this firewall.
	if a.shared = a.history.shared; a.shared {
		a.share(ctx, recordEdit{add: a.unanswered})
	}
	// Another process may have been admitted meanwhile. Of two that write and then read, at least one sees the other.
	history, err := a.read(ctx, a.login.address)
	if err == nil {
		history.refusals = slices.DeleteFunc(history.refusals, a.unanswered.equal)
		a.history, err = history, history.hold(a.login, a.locksOut, a.proven)
	}
	if err != nil {
		a.release(ctx)
	}
	return err
}

// release is for a login that the firewall is known not to have counted.
func (a *attempt) release(ctx context.Context) { a.finish(ctx, nil) }

func (a *attempt) finish(ctx context.Context, accept *acceptance) {
	if a.unanswered != nil || accept != nil {
		_ = a.record(ctx, recordEdit{remove: a.unanswered, accept: accept}) // The next login stores it.
	}
	if a.shared {
		a.share(ctx, recordEdit{remove: a.unanswered})
	}
}

// lost is for a login that got no answer, and so stays counted if it was reserved.
func (a *attempt) lost(ctx context.Context) {
	if a.unanswered != nil && !a.shared {
		a.share(ctx, recordEdit{add: a.unanswered})
	}
}

// accepted writes only if the records do not show that these credentials have worked since the last refusal.
func (a *attempt) accepted(ctx context.Context) {
	a.working[a.login.secret] = workingLogin{credentials: a.login.credentials(), at: time.Now()}
	if !a.locksOut {
		return
	}
	var accept *acceptance
	if last := a.history.lastAcceptance(a.login); last.IsZero() || (len(a.history.refusals) > 0 && last.Before(a.history.refusals[0].At)) {
		accept = a.login.acceptance()
	}
	a.finish(ctx, accept)
}

// refused records that the firewall turned the login down, and returns the error for it.
func (a *attempt) refused(ctx context.Context, cause string) error {
	salt := a.history.salt()
	latest := refusal{At: time.Now().UTC(), Salt: salt, Digest: a.login.digest(salt), Cause: cause}
	edit := recordEdit{add: &latest, remove: a.unanswered}
	if a.proven {
		edit.revoke = a.login.acceptance()
	}
	stored := a.record(ctx, edit)
	if a.locksOut {
		a.share(ctx, edit)
	}
	after := loginHistory{address: a.login.address}
	after.add(edit.applyTo(loginRecord{Refusals: a.history.refusals, Accepted: a.history.accepted}))
	held := after.holdRefused(a.login, a.locksOut)
	if stored != nil {
		held.Err = fmt.Errorf("%w. The refusal could not be stored, so a restart would forget it: %w", held.Err, stored)
	}
	return held
}

func (a *attempt) record(ctx context.Context, edit recordEdit) error {
	edit.address, edit.certificate = a.login.address, a.certificate
	a.unstored = append(a.unstored, edit)
	return a.flush(ctx)
}

// share lets the operator know what a command has used up.
func (a *attempt) share(ctx context.Context, edit recordEdit) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	edit.address, edit.certificate = a.login.address, a.certificate
	for _, store := range a.stores[1:] {
		_ = edit.storeIn(ctx, store) // The command's user need not have that right.
	}
}

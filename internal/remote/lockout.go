package remote

import (
	"crypto/rand"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// pfSense leaves sshguard at its defaults: a refused login scores 10, and 30 blocks the source address. The score is
// forgotten 30 minutes after its first refusal, and a good login does not lower it.
const (
	toleratedRefusals = 2
	// countedFor has a minute to spare, for slow calls and for clocks that differ.
	countedFor = 31 * time.Minute
	// retryAfter is longer, so that changed credentials go before those that were refused.
	retryAfter = countedFor + time.Minute
	// idleAfter is when credentials that have not worked since a refusal count as out of use. A Router logs in every five minutes.
	idleAfter = 6 * time.Minute
)

// loginHistory is what the records say of one firewall, at whichever of its addresses.
type loginHistory struct {
	address string
	// refusals has the newest first.
	refusals []refusal
	accepted []acceptance
	// shared says that another store than the own has a record.
	shared bool
}

func (h *loginHistory) add(record loginRecord) {
	for _, one := range record.Refusals {
		if !slices.ContainsFunc(h.refusals, one.equal) {
			h.refusals = append(h.refusals, one)
		}
	}
	slices.SortStableFunc(h.refusals, func(a, b refusal) int { return b.At.Compare(a.At) })
	h.accepted = append(h.accepted, record.Accepted...)
}

// counted returns the refusals that may still count towards a block.
func (h *loginHistory) counted() []refusal {
	return slices.DeleteFunc(slices.Clone(h.refusals), func(r refusal) bool { return time.Since(r.At) >= countedFor })
}

// lastRefusal returns the position of the newest refusal of these credentials, or -1.
func (h *loginHistory) lastRefusal(l *login) int {
	return slices.IndexFunc(h.refusals, func(r refusal) bool { return r.Digest != "" && r.Digest == l.digest(r.Salt) })
}

// lastAcceptance returns the zero time if the records do not show that these credentials have worked.
func (h *loginHistory) lastAcceptance(l *login) (at time.Time) {
	for _, one := range h.accepted {
		if one.Secret == l.secret && one.At.After(at) && one.Digest == l.acceptance().Digest {
			at = one.At
		}
	}
	return at
}

// salt is shared by all refusals, since digests of one password under many salts would add up to a long one.
func (h *loginHistory) salt() string {
	if i := slices.IndexFunc(h.refusals, func(r refusal) bool { return r.Digest != "" }); i >= 0 {
		return h.refusals[i].Salt
	}
	return rand.Text()
}

// holdRefused returns an error while credentials that were refused must not be sent again.
func (h *loginHistory) holdRefused(l *login, locksOut bool) *fault.Error {
	i := h.lastRefusal(l)
	if i < 0 {
		return nil
	}
	notBefore, changed := h.refusals[i].At.Add(retryAfter), "; changed ones are tried at once"
	if locksOut {
		// They wait for a score of zero, which leaves a try for a correction. Those that have waited longest go first.
		notBefore = h.refusals[0].At.Add(retryAfter + 30*time.Second/time.Duration(i+1))
		if until, _ := h.nextTry(l, false); !until.IsZero() {
			changed = ", nor changed ones before " + timestamp(until)
		}
	}
	if !time.Now().Before(notBefore) {
		return nil
	}
	held := fault.New(fault.AuthenticationFailed, "%s refused the login: %s. To stay clear of its lockout, these credentials are not sent again before %s%s",
		h.address, h.refusals[i].Cause, timestamp(notBefore), changed)
	held.NotBefore = notBefore
	return held
}

// hold returns an error unless the login may be sent now. One that is proven has worked since it was last refused.
func (h *loginHistory) hold(l *login, locksOut, proven bool) error {
	if held := h.holdRefused(l, locksOut); held != nil && !proven {
		return held
	}
	if until, why := h.nextTry(l, proven); locksOut && !until.IsZero() {
		// It has no NotBefore: a login that is under way counts too, and may yet be accepted.
		return fault.New(fault.AuthenticationFailed, "not logging in to %s before %s, to stay clear of its lockout: %s. The last cause: %s",
			h.address, timestamp(until), why, h.refusals[0].Cause)
	}
	return nil
}

// nextTry returns when the score leaves room for this login, or the zero time if it does now.
func (h *loginHistory) nextTry(l *login, proven bool) (until time.Time, why string) {
	counted := h.counted()
	// Even a proven password may have been changed on the firewall, so it needs a try to be left.
	if len(counted) >= toleratedRefusals {
		return counted[toleratedRefusals-1].At.Add(countedFor), "two logins have failed, and a third would make it block this address"
	}
	if len(counted) == 0 || proven {
		return time.Time{}, ""
	}
	const kept = "a login has failed, and the last try is kept for credentials that work"
	switch failed := counted[0].At; {
	case slices.ContainsFunc(h.accepted, func(one acceptance) bool { return one.At.After(failed) }):
		return failed.Add(countedFor), kept
	case time.Since(failed) < idleAfter && slices.ContainsFunc(h.accepted, func(one acceptance) bool { return one.Secret != l.secret }):
		return failed.Add(idleAfter), kept
	}
	return time.Time{}, ""
}

func timestamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }

package hosted

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

const (
	// A throttled call waits firstWait, and twice as long each time, until it would have waited more than maxWait in all.
	firstWait = 500 * time.Millisecond
	maxWait   = 30 * time.Second
	// maxWaitAfterDeletion outlasts a limit on each minute's calls. To give up would leave a name without records until the next pass.
	maxWaitAfterDeletion = 3 * time.Minute
	// maxPages is enough for a million record sets, at 100 a page.
	maxPages = 10_000
)

// withBackoff makes a call again while it is throttled.
func withBackoff(ctx context.Context, patience time.Duration, call func() error) error {
	deadline := time.Now().Add(patience)
	for step := firstWait; ; step *= 2 {
		err := call()
		limited, _ := errors.AsType[*fault.Error](err)
		if limited == nil || limited.Reason != fault.RateLimited {
			return err
		}
		// All clients of an account share its limit, and the jitter keeps them from coming back together.
		wait := max(step/2+rand.N(step/2), time.Until(limited.NotBefore))
		if wait > time.Until(deadline) {
			return err
		}
		if !background.Sleep(ctx, wait) {
			return err
		}
	}
}

// list passes each item of a listing to take. Without an error, it passed them all.
func list[T any](ctx context.Context, what string, get func(page string) ([]T, string, error), take func(T)) error {
	seen := map[string]bool{}
	for page := ""; !seen[page] && len(seen) < maxPages; {
		seen[page] = true
		var (
			items []T
			next  string
		)
		if err := withBackoff(ctx, maxWait, func() (err error) {
			items, next, err = get(page)
			return err
		}); err != nil {
			return err
		}
		for _, item := range items {
			take(item)
		}
		if page = next; page == "" {
			return nil
		}
	}
	return fault.New(fault.BadReply, "the list of %s does not end; Portico tries again", what)
}

func isDenial(err error) bool { return fault.ReasonOf(err) == fault.AuthenticationFailed }

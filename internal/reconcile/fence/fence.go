// Package fence stops the writes of a process that has lost its Lease, or that was paused since it read.
//
// A context carries the conditions, and keeps them through context.WithoutCancel. Cancellation alone would not do: it
// comes from another goroutine, which a process that has just woken may not have run yet.
package fence

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"time"
)

// ErrRefused is in the chain of each error with which Check refuses a write.
var ErrRefused = errors.New("the write was not sent")

// Condition returns why a write may not go out. It may wait until it knows, or the write's context ends.
type Condition func(context.Context) error

type conditionKey struct{}

// With returns a context whose writes must meet this condition, after those of ctx.
func With(ctx context.Context, condition Condition) context.Context {
	outer := conditionOf(ctx)
	return context.WithValue(ctx, conditionKey{}, Condition(func(write context.Context) error {
		if err := outer(write); err != nil {
			return err
		}
		return condition(write)
	}))
}

// Check returns why a write may not go out. Call it after every wait, as the last step before the write.
func Check(ctx context.Context) error {
	if err := conditionOf(ctx)(ctx); err != nil {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return nil
}

func conditionOf(ctx context.Context) Condition {
	if condition, found := ctx.Value(conditionKey{}).(Condition); found {
		return condition
	}
	return func(context.Context) error { return nil }
}

// Elapsed is the longer time by the two clocks: the monotonic one stands still while a machine is suspended,
// and the wall clock may be set back.
func Elapsed(from, to time.Time) time.Duration {
	return max(to.Sub(from), to.Round(0).Sub(from.Round(0)))
}

// Transport calls Check for each request that is not a GET.
func Transport(next http.RoundTripper) http.RoundTripper { return transport{next} }

type transport struct{ next http.RoundTripper }

// WrappedRoundTripper lets client-go reach the connections.
func (t transport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet {
		return t.next.RoundTrip(request)
	}
	ctx := request.Context()
	if err := Check(ctx); err != nil {
		if request.Body != nil {
			_ = request.Body.Close() // RoundTrip must, and nothing was read.
		}
		return nil, err
	}
	// Connecting can take long, so the check is repeated. From that hook, only closing the connection stops the request.
	var refusal error
	response, err := t.next.RoundTrip(request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(got httptrace.GotConnInfo) {
			if refusal = Check(ctx); refusal != nil {
				_ = got.Conn.Close() // It is of no more use either way.
			}
		},
	})))
	if err != nil && refusal != nil {
		return nil, refusal
	}
	return response, err
}

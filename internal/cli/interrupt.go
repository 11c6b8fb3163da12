package cli

import (
	"context"
	"fmt"
)

// interruptibly returns as soon as ctx ends, and leaves work to end with the process. It is for work that heeds no context and has
// nothing to finish, so not for the read of a backend, which must record what became of its login.
func interruptibly[T any](ctx context.Context, work func() (T, error)) (result T, err error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = work()
		done <- err
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
	}
	if ctx.Err() != nil { // What was read until then is not worth showing.
		return result, fmt.Errorf("interrupted: %w", context.Cause(ctx))
	}
	return value, err
}

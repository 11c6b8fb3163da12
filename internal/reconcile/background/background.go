// Package background runs a task for as long as its caller does.
package background

import (
	"context"
	"sync"
)

// Go starts a task in a goroutine. stop cancels it, and waits until it has returned.
func Go(ctx context.Context, task func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { task(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

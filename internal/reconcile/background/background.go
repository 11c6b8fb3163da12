// Package background runs a task for as long as its caller does, and waits no longer than that.
package background

import (
	"context"
	"sync"
	"time"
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

// Sleep reports whether the time passed before ctx ended.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

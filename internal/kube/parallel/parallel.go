// Package parallel spreads work that only computes over the cores.
package parallel

import (
	"context"
	"fmt"
	"iter"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"k8s.io/client-go/util/workqueue"
)

const (
	// batchSize bounds the results that wait for the caller.
	batchSize = 1024
	// few items are not worth a goroutine.
	few = 8
)

// Each calls do for every item, in any order, and waits for all. A panic goes on in the caller, which may recover from it.
func Each[T any](items []T, do func(index int, item T)) {
	if len(items) <= few {
		for i, item := range items {
			do(i, item)
		}
		return
	}
	var panicked atomic.Value
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(items), func(i int) {
		defer func() {
			if cause := recover(); cause != nil {
				panicked.Store(fmt.Sprintf("%v\n%s", cause, debug.Stack()))
			}
		}()
		do(i, items[i])
	})
	if cause := panicked.Load(); cause != nil {
		panic(cause)
	}
}

// Map yields each item with what convert makes of it, in the order of the items.
func Map[T, R any](items []T, convert func(T) R) iter.Seq2[T, R] {
	return func(yield func(T, R) bool) {
		results := make([]R, min(len(items), batchSize))
		for batch := range slices.Chunk(items, batchSize) {
			Each(batch, func(i int, item T) { results[i] = convert(item) })
			for i, item := range batch {
				if !yield(item, results[i]) {
					return
				}
			}
		}
	}
}

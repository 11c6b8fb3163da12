// Package parallel spreads work that only computes over the cores.
package parallel

import (
	"context"
	"iter"
	"runtime"
	"slices"

	"k8s.io/client-go/util/workqueue"
)

const (
	// batchSize bounds the results that wait for the caller.
	batchSize = 1024
	// few items are not worth a goroutine.
	few = 8
)

// Each calls do for every item, in any order, and waits for all.
func Each[T any](items []T, do func(index int, item T)) {
	if len(items) > few {
		workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(items), func(i int) { do(i, items[i]) })
		return
	}
	for i, item := range items {
		do(i, item)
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

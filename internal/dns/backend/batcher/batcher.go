// Package batcher writes changes in batches. When a server rejects a whole batch, it finds the names at fault and writes the rest.
package batcher

import "iter"

// Split groups items, in order, into batches whose sizes add up to at most limit. An item over the limit is a batch by itself.
func Split[T any](items iter.Seq[T], limit int, size func(T) int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		var (
			batch []T
			total int
		)
		for item := range items {
			added := size(item)
			if len(batch) > 0 && total+added > limit {
				if !yield(batch) {
					return
				}
				batch, total = nil, 0
			}
			batch, total = append(batch, item), total+added
		}
		if len(batch) > 0 {
			yield(batch)
		}
	}
}

// Bisect sends a batch, and then each half of one that is rejected, until every item is accepted or was rejected alone.
// It stops at the first error.
func Bisect[T any](batch []T, send func([]T) (rejected bool, err error)) error {
	rejected, err := send(batch)
	if err != nil || !rejected || len(batch) == 1 {
		return err
	}
	if err := Bisect(batch[:len(batch)/2], send); err != nil {
		return err
	}
	return Bisect(batch[len(batch)/2:], send)
}

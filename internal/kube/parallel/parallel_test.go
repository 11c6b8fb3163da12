package parallel

import (
	"fmt"
	"strings"
	"testing"
)

func TestMapKeepsTheOrderAcrossBatches(t *testing.T) {
	for _, count := range []int{0, 1, 2, batchSize, 2*batchSize + 1} {
		items := make([]int, count)
		for i := range items {
			items[i] = i
		}
		next := 0
		for item, negated := range Map(items, func(item int) int { return -item }) {
			if item != next || negated != -next {
				t.Fatalf("place %d of %d has %d and %d", next, count, item, negated)
			}
			next++
		}
		if next != count {
			t.Errorf("got %d results of %d", next, count)
		}
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.HasPrefix(cause, "bad item") {
			t.Errorf("recovered %s", cause)
		}
	}()
	Each(make([]int, few+1), func(int, int) { panic("bad item") })
}

package removal_test

import (
	"testing"

	"github.com/portico-k8s/portico/internal/ownership/removal"
)

func TestTheDefaultLimitIsHalfAndAtMostFive(t *testing.T) {
	for owned, want := range map[int]int{0: 0, 1: 0, 2: 1, 9: 4, 10: 5, 50000: 5} {
		if got := removal.Limit(nil, owned); got != want {
			t.Errorf("the limit for %d is %d, want %d", owned, got, want)
		}
	}
	for _, written := range []int32{0, 100} {
		if got := removal.Limit(&written, 10); got != int(written) {
			t.Errorf("a deletionLimit of %d gives %d", written, got)
		}
	}
}

func TestAStatusCountsAllKeysAndListsAThousand(t *testing.T) {
	status := (&removal.Hold{Count: 1500, Keys: make([]string, 1500)}).Status(nil)
	if status.Count != 1500 || len(status.Names) != 1000 || removal.Resumed(status, nil).Count != 1500 {
		t.Errorf("the status counts %d and lists %d", status.Count, len(status.Names))
	}
}

func TestAHoldIsResumedOnlyUnderItsOwnLimit(t *testing.T) {
	status := holding(t).Hold().Status(new(int32(2)))
	if removal.Resumed(status, new(int32(2))) == nil {
		t.Error("the hold was dropped, although the limit is the same")
	}
	if removal.Resumed(status, new(int32(3))) != nil || removal.Resumed(status, nil) != nil {
		t.Error("the hold was resumed under another limit")
	}
	if removal.Resumed((*removal.Hold)(nil).Status(nil), nil) != nil {
		t.Error("no hold became one")
	}
}

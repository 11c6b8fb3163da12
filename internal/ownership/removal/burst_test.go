package removal_test

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership/removal"
)

// remove takes keys through the gate one a minute, as a caller does, and demands that none is held.
func (f *fixture) remove(all ...string) {
	f.Helper()
	for _, key := range all {
		f.propose(removal.Observed, key)
		f.wait(time.Minute)
		f.want(due, key)
		f.Withdraw(key)
		f.policy.Owned--
	}
}

func TestWhatIsABurst(t *testing.T) {
	for _, test := range []struct {
		limit       string
		owned, most int
	}{
		{"25%", 54, 13}, {"25%", 1000, 250}, {"25%", 8, 5}, {"0%", 40, 5}, {"2", 40, 5}, {"30", 40, 30}, {"50%", 40, 20},
	} {
		t.Run(test.limit, func(t *testing.T) {
			f := newFixture(t)
			f.policy.Burst, f.policy.Owned = new(intstr.FromString(test.limit)), test.owned
			f.propose(removal.Observed, keys(0, test.most)...)
			f.wait(delay)
			f.want(due, keys(0, test.most)...)
			f.propose(removal.Observed, keys(test.most, test.most+1)...)
			f.wait(0)
			f.wantHold(keys(0, test.most+1)...)
		})
	}
}

func TestTheDefaultDeletionLimitIsHalfAndAtMostFive(t *testing.T) {
	for owned, most := range map[int]int{1: 0, 2: 1, 9: 4, 10: 5, 50000: 5} {
		f := newFixture(t)
		f.policy.Deletion, f.policy.Owned = nil, owned
		f.propose(removal.Inferred, keys(0, most)...)
		f.wait(delay)
		f.wantHold()
		f.propose(removal.Inferred, keys(0, most+1)...)
		f.wait(0)
		f.wantHold(keys(0, most+1)...)
	}
}

func TestASlowPruneIsHeldAlsoOverARestart(t *testing.T) {
	f := newFixture(t)
	f.policy.Owned = 24
	f.remove(keys(0, 3)...)
	f.restart()
	f.remove(keys(3, 6)...)
	f.propose(removal.Observed, "seventh")
	f.wait(time.Minute)
	f.wantHold("seventh")
}

func TestRemovalsLeaveTheWindow(t *testing.T) {
	f := newFixture(t)
	f.policy.Owned = 20
	for from := 0; from < 20; from += 5 {
		f.remove(keys(from, from+5)...)
		f.wait(removal.Window)
	}
}

func TestARemovalThatIsUndoneNoLongerCounts(t *testing.T) {
	f := newFixture(t)
	f.policy.Owned = 10
	f.remove(keys(0, 5)...)
	f.Restore(keys(0, 1)[0])
	f.remove("sixth")
}

func TestOneApplicationIsNoBurst(t *testing.T) {
	f := newFixture(t)
	for i, key := range keys(0, 30) {
		holder := object.Ref{Kind: []object.Kind{object.Ingress, object.Service}[i%2], Namespace: "shop", Name: "web"}
		f.Propose(removal.Removal{Key: key, Holder: holder, Evidence: removal.Observed}, f.now)
	}
	f.wait(delay)
	f.want(due, keys(0, 30)...)
}

func TestAnOldHoldDelaysNoOtherRemoval(t *testing.T) {
	f := newFixture(t)
	f.propose(removal.Observed, keys(0, 20)...)
	f.wait(0)
	f.wait(removal.Window)
	f.propose(removal.Inferred, "later")
	f.wait(delay)
	f.want(due, "later")
	f.wantHold(keys(0, 20)...)
}

func TestAnApprovedBurstCountsNoMore(t *testing.T) {
	f := newFixture(t)
	f.remove(keys(0, 5)...)
	f.propose(removal.Observed, keys(5, 20)...)
	f.wait(0)
	f.policy.Approval = f.held().ID
	f.wait(0)
	f.policy.Owned = 10
	f.remove(keys(20, 25)...)
}

func TestHandovers(t *testing.T) {
	f := newFixture(t)
	pass := func(handover removal.Handover, all ...string) {
		for _, key := range all {
			f.Propose(removal.Removal{Key: key, Holder: object.Ref{Name: key}, Handover: handover}, f.now)
		}
		f.wait(delay)
	}
	pass(removal.Move, keys(0, 30)...)
	f.want(due, keys(0, 30)...)
	pass(removal.Takeover, keys(0, 1)...)
	f.wantHold(keys(0, 1)...)

	f.propose(removal.Observed, keys(30, 40)...)
	f.wait(0)
	f.wantHold(keys(0, 40)...)
}

// A removal whose reply was lost is still proposed, until the backend is read again.
func TestARemovalThatWasDueCountsWhateverComesBeforeTheNextRead(t *testing.T) {
	lost := keys(0, 4)
	for name, meanwhile := range map[string]func(*fixture){
		"a burst": func(f *fixture) {
			f.propose(removal.Observed, "x", "y")
			f.wait(0)
			f.Restore("x")
			f.Restore("y")
		},
		"an unknown source": func(f *fixture) { f.ForgetInferred() },
		"an unknown source that returns": func(f *fixture) {
			f.ForgetInferred()
			f.propose(removal.Inferred, lost...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.policy.Deletion, f.policy.Owned = new(int32(100)), 20
			f.propose(removal.Inferred, lost...)
			f.wait(delay)
			f.want(due, lost...)
			meanwhile(f)
			for _, key := range lost {
				f.Withdraw(key)
				f.policy.Owned--
			}
			f.remove("fifth")
			f.propose(removal.Observed, "sixth")
			f.wait(delay)
			f.wantHold("sixth")
		})
	}
}

package removal_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership/removal"
	"github.com/portico-k8s/portico/internal/reconcile"
)

const (
	delay              = 30 * time.Second
	due, delayed, held = reconcile.Due, reconcile.Delayed, reconcile.Held
)

// fixture is a gate with 40 names and a deletionLimit of two, on a clock that only wait moves.
type fixture struct {
	*testing.T
	removal.Gate

	policy removal.Policy
	now    time.Time
}

func newFixture(t *testing.T) *fixture {
	return &fixture{T: t, policy: removal.Policy{Delay: delay, Owned: 40, Limits: removal.Limits{Deletion: new(int32(2))}}, now: time.Unix(1e9, 0)}
}

func (f *fixture) propose(evidence removal.Evidence, keys ...string) {
	for _, key := range keys {
		f.Propose(removal.Removal{Key: key, Holder: object.Ref{Name: key}, Evidence: evidence}, f.now)
	}
}

func (f *fixture) held() *v1alpha1.HeldRemovals { return f.Status().HeldRemovals }

// wait moves the clock, and returns what Review does.
func (f *fixture) wait(duration time.Duration) []string {
	f.now = f.now.Add(duration)
	return f.Review(f.policy, f.now)
}

func (f *fixture) want(stage reconcile.Stage, keys ...string) {
	f.Helper()
	for _, key := range keys {
		if got := f.Stage(key); got != stage {
			f.Fatalf("%s is at stage %d, want %d", key, got, stage)
		}
	}
}

func (f *fixture) wantHold(keys ...string) {
	f.Helper()
	switch hold := f.held(); {
	case hold == nil && len(keys) == 0:
	case hold == nil || !slices.Equal(hold.Names, keys) || int(hold.Count) != len(keys) || len(keys) == 0:
		f.Fatalf("the hold is %+v, want one of %q", hold, keys)
	}
	f.want(held, keys...)
}

// restart passes the status through JSON, as the API server does.
func (f *fixture) restart() {
	var status v1alpha1.RemovalStatus
	stored, err := json.Marshal(f.Status())
	if err = errors.Join(err, json.Unmarshal(stored, &status)); err != nil {
		f.Fatal(err)
	}
	f.Gate = removal.Gate{}
	f.Resume(status)
}

func keys(from, to int) (all []string) {
	for i := from; i < to; i++ {
		all = append(all, fmt.Sprintf("app%04d", i))
	}
	return all
}

// holding returns a gate that holds a, b and c.
func holding(t *testing.T) *fixture {
	f := newFixture(t)
	f.propose(removal.Inferred, "c", "a", "b")
	f.wait(0)
	f.wantHold("a", "b", "c")
	return f
}

func TestWhatIsHeld(t *testing.T) {
	for name, test := range map[string]struct {
		observed, inferred, doubtful, held []string
	}{
		"a few observed":                {observed: []string{"a", "b", "c", "d"}},
		"inferred up to the limit":      {inferred: []string{"a", "b"}},
		"observed ones are not counted": {observed: []string{"c", "d"}, inferred: []string{"a", "b"}},
		"one over the limit":            {observed: []string{"d"}, inferred: []string{"a", "b", "c"}, held: []string{"a", "b", "c"}},
		"one doubtful":                  {doubtful: []string{"a"}, held: []string{"a"}},
		"inferred beside a doubtful":    {observed: []string{"c"}, inferred: []string{"b"}, doubtful: []string{"a"}, held: []string{"a"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.propose(removal.Observed, test.observed...)
			f.propose(removal.Inferred, test.inferred...)
			f.propose(removal.Doubtful, test.doubtful...)
			free := slices.DeleteFunc(slices.Concat(test.observed, test.inferred), func(key string) bool { return slices.Contains(test.held, key) })
			f.wait(delay - time.Nanosecond)
			f.want(delayed, free...)
			f.wantHold(test.held...)
			f.wait(time.Nanosecond)
			f.want(due, free...)
			f.wait(1000 * time.Hour)
			f.wantHold(test.held...)
		})
	}
}

func TestNothingIsDueWithoutAProposalAndAReview(t *testing.T) {
	f := newFixture(t)
	f.policy.Delay = 0
	f.Withdraw("a")
	f.wait(delay)
	f.want(delayed, "a")
	f.propose(removal.Observed, "a")
	f.want(delayed, "a")
	f.wait(0)
	f.want(due, "a")
	f.Withdraw("a")
	f.want(delayed, "a")
}

func TestARepeatKeepsTheDelayAndAWithdrawalRestartsIt(t *testing.T) {
	f := newFixture(t)
	f.propose(removal.Observed, "repeated", "withdrawn")
	f.wait(delay / 2)
	f.Withdraw("withdrawn")
	f.propose(removal.Observed, "repeated", "withdrawn")
	if changed := f.wait(delay / 2); !slices.Equal(changed, []string{"repeated"}) {
		t.Errorf("the review returned %q", changed)
	}
	f.want(due, "repeated")
	f.want(delayed, "withdrawn")
	if got, want := f.NextReview(f.policy), f.now.Add(delay/2); !got.Equal(want) {
		t.Errorf("the next review is at %s, want %s", got, want)
	}
	f.wait(delay / 2)
	f.want(due, "withdrawn")
	if got := f.NextReview(f.policy); !got.IsZero() {
		t.Errorf("a review is asked for at %s, with no delay running", got)
	}
}

func TestAChangedDelayAppliesToRunningOnes(t *testing.T) {
	f := newFixture(t)
	f.propose(removal.Observed, "a")
	f.policy.Delay = 2 * delay
	f.wait(delay)
	f.want(delayed, "a")
	f.policy.Delay = delay
	f.wait(0)
	f.want(due, "a")
}

func TestOnlyInferredEvidenceCanBecomeDoubtful(t *testing.T) {
	f := newFixture(t)
	f.propose(removal.Inferred, "inferred")
	f.propose(removal.Observed, "observed")
	f.wait(delay)
	f.propose(removal.Doubtful, "inferred", "observed")
	f.propose(removal.Observed, "inferred")
	f.wait(0)
	f.wantHold("inferred")
	f.want(due, "observed")
}

func TestRemovalsThatAddUpOverTheLimitAreAllHeld(t *testing.T) {
	f := newFixture(t)
	f.propose(removal.Inferred, "a", "b")
	f.wait(delay)
	f.want(due, "a", "b")
	f.propose(removal.Inferred, "c")
	f.wait(0)
	f.wantHold("a", "b", "c")
}

func TestAHoldLastsUntilItIsEmpty(t *testing.T) {
	f := holding(t)
	since := f.held().Since
	f.Withdraw("a")
	f.Withdraw("b")
	f.wait(delay)
	f.wantHold("c")
	if !f.held().Since.Equal(&since) {
		t.Errorf("the hold began at %s, and now says %s", since, f.held().Since)
	}
	f.Withdraw("c")
	f.wait(0)
	f.wantHold()
}

func TestAnApprovalReleasesExactlyItsSetAtOnce(t *testing.T) {
	f := holding(t)
	f.policy.Approval = "another"
	f.wait(0)
	f.wantHold("a", "b", "c")
	f.policy.Approval = f.held().ID
	f.wait(0)
	f.wantHold()
	f.want(due, "a", "b", "c")

	f.propose(removal.Inferred, "d", "e", "f")
	f.wait(0)
	f.wantHold("d", "e", "f")
	f.want(due, "a", "b", "c")
}

func TestAnApprovalLapsesWhenTheSetChanges(t *testing.T) {
	grown, shrunk := holding(t), holding(t)
	grown.policy.Approval, shrunk.policy.Approval = grown.held().ID, shrunk.held().ID
	grown.propose(removal.Inferred, "d")
	shrunk.Withdraw("c")
	grown.wait(delay)
	shrunk.wait(delay)
	grown.wantHold("a", "b", "c", "d")
	shrunk.wantHold("a", "b")
}

func TestAnOldApprovalDoesNotReleaseTheSameSetLater(t *testing.T) {
	f := holding(t)
	f.policy.Approval = f.held().ID
	f.wait(0)
	for _, key := range []string{"a", "b", "c"} {
		f.Withdraw(key)
	}
	f.wait(time.Second)
	f.propose(removal.Inferred, "a", "b", "c")
	f.wait(0)
	f.wantHold("a", "b", "c")
}

func TestAnUnknownSourceRestartsWhatWasInferred(t *testing.T) {
	f := newFixture(t)
	f.propose(removal.Observed, "observed")
	f.propose(removal.Inferred, "inferred")
	f.wait(delay)
	f.ForgetInferred()
	f.propose(removal.Inferred, "inferred")
	f.wait(0)
	f.want(due, "observed")
	f.want(delayed, "inferred")
}

func TestAHoldOutlastsAnUnknownSource(t *testing.T) {
	f := holding(t)
	f.ForgetInferred()
	f.propose(removal.Inferred, "a")
	f.wait(delay)
	f.wantHold("a")
}

func TestAChangedLimitHasAHoldJudgedAnew(t *testing.T) {
	f := holding(t)
	f.policy.Deletion = new(int32(3))
	f.wait(delay)
	f.wantHold()
	f.want(due, "a", "b", "c")
}

func TestAHoldKeepsItsIDAcrossARestart(t *testing.T) {
	f := newFixture(t)
	f.now = f.now.Add(time.Millisecond)
	f.propose(removal.Inferred, "a", "b", "c")
	f.wait(0)
	id := f.held().ID
	f.restart()
	f.policy.Burst = new(intstr.FromString("25%")) // An older status names no burstLimit, and the spec has its default.
	f.propose(removal.Inferred, "b", "c", "a")
	f.wait(time.Hour)
	f.wantHold("a", "b", "c")
	f.policy.Approval = id
	f.wait(0)
	f.want(due, "a", "b", "c")
}

func TestAHoldBeyondWhatAStatusListsIsResumed(t *testing.T) {
	f, all := newFixture(t), keys(0, 1500)
	f.propose(removal.Inferred, all...)
	f.wait(0)
	if hold := f.held(); hold.Count != 1500 || len(hold.Names) != 1000 {
		t.Errorf("the status counts %d and lists %d", hold.Count, len(hold.Names))
	}
	f.restart()
	f.propose(removal.Inferred, all[1499])
	f.wait(time.Hour)
	f.wantHold(all[1499])
}

// A status and an approval outlive an upgrade, so the way in which an id is made must not change.
func TestTheIDIsStable(t *testing.T) {
	if got, want := holding(t).held().ID, "de5f47c768c1d647"; got != want {
		t.Errorf("the id is %s, want %s", got, want)
	}
}

// Callers look again only at the keys that they proposed or withdrew, and at those that Review returns.
func TestReviewReturnsEveryKeyWhoseStageChanged(t *testing.T) {
	for seed := range uint64(200) {
		f, random, stages := newFixture(t), rand.New(rand.NewPCG(seed, 0)), map[string]reconcile.Stage{}
		for step := range 60 {
			key := fmt.Sprint(random.IntN(20))
			switch random.IntN(6) {
			case 0, 1:
				f.Withdraw(key)
			case 2:
				if hold := f.held(); hold != nil {
					f.policy.Approval = hold.ID
				}
			default:
				f.propose(removal.Evidence(random.IntN(5)%3), key)
			}
			for _, changed := range append(f.wait(time.Duration(random.IntN(20))*time.Second), key) {
				stages[changed] = f.Stage(changed)
			}
			for _, key := range slices.Sorted(maps.Keys(stages)) {
				if got := f.Stage(key); got != stages[key] {
					t.Fatalf("seed %d, step %d: %s went from stage %d to %d unreported", seed, step, key, stages[key], got)
				}
			}
		}
	}
}

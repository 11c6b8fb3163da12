package removal_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/ownership/removal"
	"github.com/portico-k8s/portico/internal/reconcile"
)

const (
	delay              = 30 * time.Second
	due, delayed, held = reconcile.Due, reconcile.Delayed, reconcile.Held
)

// fixture is a gate with a limit of two, on a clock that only wait moves.
type fixture struct {
	*testing.T
	removal.Gate

	policy removal.Policy
	now    time.Time
}

func newFixture(t *testing.T) *fixture {
	return &fixture{T: t, policy: removal.Policy{Delay: delay, Limit: 2}, now: time.Unix(1e9, 0)}
}

func (f *fixture) propose(evidence removal.Evidence, keys ...string) {
	for _, key := range keys {
		f.Propose(key, evidence, f.now)
	}
}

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
	switch hold := f.Hold(); {
	case hold == nil && len(keys) == 0:
	case hold == nil || !slices.Equal(hold.Keys, keys) || hold.Count != len(keys) || len(keys) == 0:
		f.Fatalf("the hold is %+v, want one of %q", hold, keys)
	}
	f.want(held, keys...)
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
		"any number observed":           {observed: []string{"a", "b", "c", "d"}},
		"inferred up to the limit":      {inferred: []string{"a", "b"}},
		"observed ones are not counted": {observed: []string{"c", "d"}, inferred: []string{"a", "b"}},
		"one over the limit":            {observed: []string{"d"}, inferred: []string{"a", "b", "c"}, held: []string{"a", "b", "c"}},
		"one doubtful":                  {doubtful: []string{"a"}, held: []string{"a"}},
		"inferred beside a doubtful":    {observed: []string{"c"}, inferred: []string{"b"}, doubtful: []string{"a"}, held: []string{"a", "b"}},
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
	since := f.Hold().Since
	f.Withdraw("a")
	f.Withdraw("b")
	f.wait(delay)
	f.wantHold("c")
	if !f.Hold().Since.Equal(since) {
		t.Errorf("the hold began at %s, and now says %s", since, f.Hold().Since)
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
	f.policy.Approval = f.Hold().ID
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
	grown.policy.Approval, shrunk.policy.Approval = grown.Hold().ID, shrunk.Hold().ID
	grown.propose(removal.Inferred, "d")
	shrunk.Withdraw("c")
	grown.wait(delay)
	shrunk.wait(delay)
	grown.wantHold("a", "b", "c", "d")
	shrunk.wantHold("a", "b")
}

func TestAnOldApprovalDoesNotReleaseTheSameSetLater(t *testing.T) {
	f := holding(t)
	f.policy.Approval = f.Hold().ID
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

func TestARaisedLimitEndsAHoldOnlyAfterAReset(t *testing.T) {
	f := holding(t)
	f.policy.Limit = 3
	f.wait(delay)
	f.wantHold("a", "b", "c")
	f.ResetHold()
	f.wait(0)
	f.wantHold()
	f.want(due, "a", "b", "c")
}

func TestAHoldKeepsItsIDAcrossARestart(t *testing.T) {
	before, after := newFixture(t), newFixture(t)
	before.now = before.now.Add(time.Millisecond)
	before.propose(removal.Inferred, "a", "b", "c")
	before.wait(0)
	status := before.Hold().Status(nil)
	status.Since = status.Since.Rfc3339Copy() // As the API server stores it.

	after.policy.Limit = 10
	after.Resume(removal.Resumed(status, nil))
	after.propose(removal.Inferred, "b", "c", "a")
	after.wait(time.Hour)
	after.wantHold("a", "b", "c")
	after.policy.Approval = status.ID
	after.wait(0)
	after.want(due, "a", "b", "c")
}

// A status and an approval outlive an upgrade, so the way in which an id is made must not change.
func TestTheIDIsStable(t *testing.T) {
	if got, want := holding(t).Hold().ID, "de5f47c768c1d647"; got != want {
		t.Errorf("the id is %s, want %s", got, want)
	}
}

// Callers look again only at the keys that they proposed or withdrew, and at those that Review returns.
func TestReviewReturnsEveryKeyWhoseStageChanged(t *testing.T) {
	for seed := range uint64(200) {
		f, random, stages := newFixture(t), rand.New(rand.NewPCG(seed, 0)), map[string]reconcile.Stage{}
		for step := range 60 {
			key := fmt.Sprint(random.IntN(6))
			switch random.IntN(6) {
			case 0, 1:
				f.Withdraw(key)
			case 2:
				if hold := f.Hold(); hold != nil {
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

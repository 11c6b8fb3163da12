package condition_test

import (
	"io"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
)

func TestClipGivesValidTextThatFitsAnEvent(t *testing.T) {
	for _, text := range []string{strings.Repeat("é", 600), strings.Repeat("x", 1025), "a\xffb"} {
		if got := condition.Clip(text); len(got) > 1024 || !utf8.ValidString(got) || (len(text) > 1024) != strings.HasSuffix(got, "...") {
			t.Errorf("%d bytes became %q", len(text), got)
		}
	}
	if text := strings.Repeat("x", 1024); condition.Clip(text) != text {
		t.Error("a text that fits was changed")
	}
}

func TestTheTransitionTimeMovesOnlyWithTheStatus(t *testing.T) {
	then := metav1.NewTime(time.Unix(1e9, 0))
	conditions := []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, LastTransitionTime: then}}
	set := condition.Setter(&conditions, 2)
	set(v1alpha1.ConditionReady, condition.Failed(io.EOF))
	if got := conditions[0]; got.LastTransitionTime != then || got.Reason != "Unreachable" || got.ObservedGeneration != 2 {
		t.Errorf("after a failure: %+v", got)
	}
	set(v1alpha1.ConditionReady, condition.DryRun())
	if got := conditions[0]; got.LastTransitionTime == then || got.Status != metav1.ConditionTrue {
		t.Errorf("after a success: %+v", got)
	}
}

func TestWhichTransitionsGetAnEvent(t *testing.T) {
	const ready, held, sources = v1alpha1.ConditionReady, v1alpha1.ConditionDeletionsHeld, v1alpha1.ConditionSourcesReadable
	noneHeld, someHeld := condition.DeletionsHeld(nil, "", ""), condition.DeletionsHeld(&v1alpha1.HeldRemovals{Count: 6}, "the names", "lan")
	for name, test := range map[string]struct {
		conditionType string
		before, after condition.State
		want          int
	}{
		"Ready turns true":         {ready, condition.False("A", ""), condition.True("A", ""), 1},
		"Ready has another reason": {ready, condition.False("A", ""), condition.False("B", ""), 1},
		"only the message differs": {ready, condition.False("A", "one"), condition.False("A", "two"), 0},
		"a warning begins":         {held, noneHeld, someHeld, 1},
		"a warning ends":           {held, someHeld, noneHeld, 0},
		"Ready shows the same":     {sources, condition.SourcesReadable(nil), condition.SourcesReadable([]string{"forbidden"}), 0},
	} {
		var before, after []metav1.Condition
		condition.Setter(&before, 1)(test.conditionType, test.before)
		condition.Setter(&after, 1)(test.conditionType, test.after)
		if got := condition.Transitions(before, after); len(got) != test.want {
			t.Errorf("%s: got %+v, want %d", name, got, test.want)
		}
	}
}

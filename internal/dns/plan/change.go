package plan

import (
	"fmt"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// stageStates holds the State of a name whose change is at each stage.
var stageStates = []State{reconcile.Due: Pending, reconcile.Delayed: Leaving, reconcile.Held: Held}

// StateAt returns the word that plans show for a stage.
func StateAt(stage reconcile.Stage) State { return stageStates[stage] }

// Stage returns how far the change of a name in this state has come, if it has one.
func (s State) Stage() (stage reconcile.Stage, changes bool) {
	i := slices.Index(stageStates, s)
	return reconcile.Stage(max(i, 0)), i >= 0
}

// Change describes what is to happen to the name, if anything. Its Before and After are record.Sets, or nil for none.
func (l Line) Change() (reconcile.Change, bool) {
	stage, changes := l.State.Stage()
	if !changes {
		return reconcile.Change{}, false
	}
	write := record.Write{Before: l.Stored, After: *l.After}
	action, before, after, mark := write.Action(), write.Replaced(), write.After.Records, write.After.Mark
	if action == reconcile.Remove {
		mark = write.Before.Mark
	}
	change := reconcile.Change{
		Action: action, Subject: object.Ref{Name: write.Name()}, Object: mark.Holders[0], Stage: stage, Summary: summarize(action, before, after),
	}
	if len(before) > 0 {
		change.Before = before
	}
	if len(after) > 0 {
		change.After = after
	}
	return change, true
}

func summarize(action reconcile.Action, before, after record.Sets) string {
	switch {
	case action == reconcile.Create:
		return after.String()
	case action == reconcile.Remove:
		return before.String()
	case before.Equal(after):
		return after.String() + " (only the ownership mark)"
	case before.String() == after.String():
		return fmt.Sprintf("%s (TTL %d -> %d)", after, before[0].TTL, after[0].TTL)
	}
	return before.String() + " -> " + after.String()
}

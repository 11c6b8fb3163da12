package hosted

import (
	"context"
	"errors"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/dns/record"
)

// step gives a name a set, or with no values deletes its type.
type step struct {
	name string
	set  record.Set
}

// steps orders an update for an API without transactions. Wherever it is broken off, the mark covers each record of Portico's.
func (u *update[N]) steps() []step {
	var conditions, deletions, writes, marks []step
	for _, edit := range u.records {
		switch next := (step{edit.Name, edit.New}); {
		case edit.Keeps():
			conditions = append(conditions, next)
		case edit.Deletes():
			deletions = append(deletions, next)
		default:
			writes = append(writes, next)
			// The mark is about to cover this type, and after a crash it would cover whatever somebody has put there since the read.
			if !u.change.Before.Records.Has(edit.New.Type) {
				conditions = append(conditions, step{edit.Name, edit.oldSet()})
			}
		}
	}
	for _, edit := range u.marks {
		marks = append(marks, step{edit.Name, edit.New})
	}
	// The mark goes first. In a removal it is only a condition, and otherwise it covers both the old types and the new.
	first := step{name: u.marks[0].Name}
	if u.marks[0].Deletes() {
		first.set = u.marks[0].Old[0].Set
	} else {
		both := u.change.After
		for _, set := range u.change.Replaced() {
			both.Records = both.Records.With(set)
		}
		if first.set = markSet(txtmark.Text(both)); first.set.Equal(marks[0].set) {
			marks = marks[1:]
		}
	}
	if u.change.After.Records.Has(record.CNAME) || u.change.Replaced().Has(record.CNAME) {
		return slices.Concat(conditions, []step{first}, deletions, writes, marks) // A CNAME stands beside nothing.
	}
	return slices.Concat(conditions, []step{first}, writes, deletions, marks)
}

// sendInSteps undoes its steps if one is declined: the mark may cover a record that somebody has just made, or the name be without records.
func (b *Backend[N]) sendInSteps(ctx context.Context, z *zone[N], u *update[N]) error {
	var made []Edit[N]
	patience := maxWait
	for _, next := range u.steps() {
		edit := z.edit(next.name, next.set)
		err := b.change(ctx, z, patience, edit)
		switch {
		case err == nil && edit.Keeps():
		case err == nil:
			if made = append(made, edit); edit.Deletes() {
				patience = maxWaitAfterDeletion
			}
		case batcher.IsRejection(err):
			return b.undo(ctx, z, made, err)
		default:
			return err
		}
	}
	return nil
}

// undo returns the cause, in a form that says whether the name is as it was.
func (b *Backend[N]) undo(ctx context.Context, z *zone[N], made []Edit[N], cause error) error {
	for _, edit := range slices.Backward(made) {
		err := b.change(ctx, z, maxWaitAfterDeletion, z.edit(edit.Name, edit.oldSet()))
		if batcher.IsRejection(err) {
			rejection, _ := errors.AsType[batcher.Rejection](cause)
			return batcher.Rejection{Cause: backend.PartialWrite{Cause: rejection.Cause}}
		} else if err != nil {
			return err
		}
	}
	return cause
}

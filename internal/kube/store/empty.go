package store

import (
	"slices"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
)

// EmptyFiles says which objects may be missing only because a file is empty. Its methods take nil, for no such file.
type EmptyFiles struct {
	notes []string
	// held are the objects that the files had, and their kinds.
	held map[object.Ref]bool
	// elsewhere is nil unless a file's past is unknown. It may then have had any object but these.
	elsewhere map[object.Ref]bool
}

// NewEmptyFiles takes the sentences that name the files, and the objects that they held.
func NewEmptyFiles(notes []string, held []object.Ref) *EmptyFiles {
	e := &EmptyFiles{notes: notes, held: map[object.Ref]bool{}}
	for _, ref := range held {
		e.held[ownership.Holder(ref)], e.held[object.Ref{Kind: ref.Kind}] = true, true
	}
	return e
}

// MayHaveHeldAllBut is for a file that was empty when Portico first saw it. It takes the objects that other files have, or had.
func (e *EmptyFiles) MayHaveHeldAllBut(elsewhere []object.Ref) {
	e.elsewhere = map[object.Ref]bool{}
	for _, ref := range elsewhere {
		e.elsewhere[ownership.Holder(ref)] = true
	}
}

// Notes returns sentences that name the files.
func (e *EmptyFiles) Notes() []string {
	if e == nil {
		return nil
	}
	return e.notes
}

// Took reports whether any of the objects may have vanished with the content of a file. A Ref without a name stands for its whole kind.
func (e *EmptyFiles) Took(refs ...object.Ref) bool {
	return e != nil && slices.ContainsFunc(refs, func(ref object.Ref) bool {
		ref = ownership.Holder(ref)
		switch {
		case ref.Name == "", ref.Kind == object.EndpointSlice: // Slices go by the name of their Service.
			return e.held[object.Ref{Kind: ref.Kind}]
		case ref.Kind == object.Namespace: // Files need not define one, so its absence shows nothing.
			return e.held[ref]
		}
		return e.held[ref] || (e.elsewhere != nil && !e.elsewhere[ref])
	})
}

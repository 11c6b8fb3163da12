package store

import (
	"iter"

	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// Query says which objects of a kind a reader needs, and what to keep of each. The store holds one table for each
// Query, by its address, so readers that share a Query share its memory. What readers share must not be changed.
type Query[T any] struct {
	Selection

	// Reduce returns what is kept of an object. An edit that gives a deeply equal result is no event.
	Reduce func(full client.Object) T
	// Parent, if set, names the object in the same namespace that this one belongs to, such as the Service of an
	// EndpointSlice. Children finds objects by that name, and their events carry it in place of their own.
	Parent func(T) string
	// Groups, if set, names the groups in which Members finds an object.
	Groups func(T) []object.Ref
	// Indirect, if set, reports whether an edit is the consequence of something else. Its event is then not Observed.
	Indirect func(before, after T) bool
	// OnChange, if set, sees each change in order, where a Feed merges them. before is zero for a new object, and after
	// for one that is gone. It runs while the store is locked, so it must not block or call the Store.
	// After a broken watch it also sees the changes in between, if the API server still has them.
	OnChange func(before, after T)
}

// Selection is the part of a Query that says what is read.
type Selection struct {
	Kind *Kind
	// Namespace, if set, is the only one that is read. OperatorNamespace puts the operator's own in its place.
	Namespace         string
	OperatorNamespace bool
	LabelSelector     string
	// FieldSelector only saves work: files ignore it.
	FieldSelector string
	// ConfirmDeletions tells deleted objects from a deleted CRD, which takes the right to get that CRD.
	ConfirmDeletions bool
	// ValidNames refuses an object from a file whose name an API server would refuse, or that has only generateName.
	ValidNames bool
	// SkipImplied leaves out the Namespaces that files put objects in, but do not define.
	SkipImplied bool
	// Retain keeps the objects that a broken file may be hiding.
	Retain bool
}

// Whole returns a query that keeps whole objects, without their managedFields.
func Whole[T client.Object](selection Selection) *Query[T] {
	return &Query[T]{Selection: selection, Reduce: func(full client.Object) T {
		full.SetManagedFields(nil)
		return full.(T)
	}}
}

// Reducing returns a query for a reduce function that takes the kind's own type.
func Reducing[Full client.Object, T any](selection Selection, reduce func(Full) T) *Query[T] {
	return &Query[T]{Selection: selection, Reduce: func(full client.Object) T { return reduce(full.(Full)) }}
}

// Get returns one object. The namespace is empty for a kind that has none.
func (q *Query[T]) Get(view View, namespace, name string) (kept T, found bool) {
	kept, found = view.table(q).objects[key{namespace, name}].(T)
	return kept, found
}

// All returns the objects in no order.
func (q *Query[T]) All(view View) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, kept := range view.table(q).objects {
			if !yield(kept.(T)) {
				return
			}
		}
	}
}

// Children returns, in no order, the objects whose Parent is this one.
func (q *Query[T]) Children(view View, parent object.Ref) (children []T) {
	table := view.table(q)
	for _, name := range table.children[key{parent.Namespace, parent.Name}] {
		children = append(children, table.objects[key{parent.Namespace, name}].(T))
	}
	return children
}

// ByName returns whole objects of a kind that has no namespace.
func ByName[T client.Object](view View, query *Query[T]) map[string]T {
	objects := map[string]T{}
	for one := range query.All(view) {
		objects[one.GetName()] = one
	}
	return objects
}

// Need is a *Query of any type.
type Need interface {
	selection() *Selection
	reduce(full client.Object) value
	parent(kept value) (name string, has bool)
	indirect(before, after value) bool
	hasOnChange() bool
	changed(before, after value)
}

// value is the T of some Query. Only that Query looks inside.
type value any

func (q *Query[T]) selection() *Selection { return &q.Selection }

func (q *Query[T]) reduce(full client.Object) value { return q.Reduce(full) }

func (q *Query[T]) parent(kept value) (string, bool) {
	if q.Parent == nil {
		return "", false
	}
	return q.Parent(kept.(T)), true
}

func (q *Query[T]) indirect(before, after value) bool {
	return q.Indirect != nil && before != nil && q.Indirect(before.(T), after.(T))
}

func (q *Query[T]) hasOnChange() bool { return q.OnChange != nil }

func (q *Query[T]) changed(before, after value) {
	if q.OnChange != nil {
		previous, _ := before.(T)
		current, _ := after.(T)
		q.OnChange(previous, current)
	}
}

func (s *Selection) confirmsDeletions() bool { return s.ConfirmDeletions && s.Kind.Custom }

// labels panics on an invalid selector, since a Selection is written in the source.
func (s *Selection) labels() labels.Selector {
	selector, err := labels.Parse(s.LabelSelector)
	utilruntime.Must(err)
	return selector
}

package source

import (
	"iter"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
)

// Queries has one query for each kind, so that objects can be found by their Ref.
type Queries map[object.Kind]*store.Query[Object]

// Needs returns the queries of these kinds.
func (q Queries) Needs(kinds ...object.Kind) []store.Need {
	needs := make([]store.Need, len(kinds))
	for i, kind := range kinds {
		needs[i] = q[kind]
	}
	return needs
}

// In binds the queries to a view.
func (q Queries) In(view store.View) View { return View{q, view} }

// Reference returns the subject of an Event on an object, if that still exists.
func (q Queries) Reference(objects *store.Store, ref object.Ref) (subject corev1.ObjectReference, exists bool) {
	objects.Read(func(view store.View) {
		if found := q.In(view).Get(ref); found != nil {
			exists, subject = true, corev1.ObjectReference{
				APIVersion: q[ref.Kind].Kind.Resource.GroupVersion().String(),
				Kind:       ref.Kind.Spelling(), Namespace: ref.Namespace, Name: ref.Name, UID: types.UID(found.Metadata().UID),
			}
		}
	})
	return subject, exists
}

// View reads a store that is held still.
type View struct {
	queries Queries
	view    store.View
}

// Get returns one object, or nil.
func (v View) Get(ref object.Ref) Object {
	query := v.queries[ref.Kind]
	if query == nil {
		return nil
	}
	found, _ := query.Get(v.view, ref.Namespace, ref.Name)
	return found
}

// All returns the objects of a kind, in no order.
func (v View) All(kind object.Kind) iter.Seq[Object] { return v.queries[kind].All(v.view) }

// Members returns the objects whose GroupRefs has this one, in no order.
func (v View) Members(group object.Ref) []Object { return v.queries[group.Kind].Members(v.view, group) }

// Slices returns the EndpointSlices of a Service, in no order.
func (v View) Slices(service object.Ref) (slices []*EndpointSlice) {
	for _, slice := range v.queries[object.EndpointSlice].Children(v.view, service) {
		slices = append(slices, slice.(*EndpointSlice))
	}
	return slices
}

// Status returns the state of a kind.
func (v View) Status(kind object.Kind) store.Status { return v.view.Status(v.queries[kind]) }

// SlicesOf is the reference under which a feed reports a change to any EndpointSlice of a Service.
func SlicesOf(namespace, service string) object.Ref {
	return object.Ref{Kind: object.EndpointSlice, Namespace: namespace, Name: service}
}

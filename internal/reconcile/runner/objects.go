package runner

import (
	"maps"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube/store"
)

// ByName is a Controller's Desired where the desired state is the cluster-scoped object itself.
func ByName[T client.Object](query *store.Query[T]) func(store.View) map[string]T {
	return func(view store.View) map[string]T { return store.ByName(view, query) }
}

// CompareSpecs is a Controller's Compare that ignores the status and the labels, and cancels no sync for an edit.
func CompareSpecs[T client.Object](before, after T) Difference {
	switch {
	case before.GetUID() != after.GetUID():
		return Replaced
	case before.GetGeneration() != after.GetGeneration() || !maps.Equal(before.GetAnnotations(), after.GetAnnotations()):
		return Changed
	}
	return Same
}

// CompareVersions is a Controller's Compare for which every version of a stored object is a change.
func CompareVersions[T interface {
	client.Object
	comparable
}](before, after T) Difference {
	switch {
	case before.GetUID() != after.GetUID():
		return Replaced
	case before != after: // The store keeps the earlier pointer for an equal object.
		return Changed
	}
	return Same
}

package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube/listwatch"
)

// List reads a query once, in pages, and keeps nothing. The objects are in the order of the API server or the files.
// Beside a broken file there are objects although the kind is not Known.
func List[T any](ctx context.Context, s *Store, query *Query[T]) (objects []T, status Status) {
	status = s.list(ctx, &query.Selection, func(_ key, full client.Object) { objects = append(objects, query.Reduce(full)) })
	if status.Knowledge == Unknown {
		return nil, status
	}
	return objects, status
}

// Load reads those of the queries that are Unread into the store, side by side. It is for a store that watches nothing.
func (s *Store) Load(ctx context.Context, needs ...Need) {
	s.loading.Lock()
	defer s.loading.Unlock()
	s.Read(func(view View) { needs = view.Unread(needs...) })
	_ = s.load(ctx, needs) // Each query's Status has its error.
}

// Reload reads the queries again, and returns why any of them is not Known.
func (s *Store) Reload(ctx context.Context, needs ...Need) error {
	s.loading.Lock()
	defer s.loading.Unlock()
	return s.load(ctx, needs)
}

// SetFiles replaces the files, and the objects of every query with them, in one step.
func (s *Store) SetFiles(ctx context.Context, files *Files) {
	s.loading.Lock()
	defer s.loading.Unlock()
	s.files.Store(files)
	var needs []Need
	s.Read(func(View) { needs = slices.Collect(maps.Keys(s.tables)) })
	_ = s.load(ctx, needs) // Each query's Status has its error.
}

func (s *Store) load(ctx context.Context, needs []Need) (err error) {
	statuses, listed := make([]Status, len(needs)), make([]map[key]value, len(needs))
	var listing sync.WaitGroup
	for i, need := range needs {
		listed[i] = map[key]value{}
		listing.Go(func() {
			statuses[i] = s.list(ctx, need.selection(), func(id key, full client.Object) { listed[i][id] = need.reduce(full) })
		})
	}
	listing.Wait()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i, need := range needs {
		if statuses[i].Knowledge == Unknown {
			s.tableOf(need).setStatus(statuses[i])
		} else {
			s.tableOf(need).replace(statuses[i], listed[i])
		}
		err = errors.Join(err, statuses[i].Err)
	}
	return err
}

func (s *Store) list(ctx context.Context, selection *Selection, visit func(key, client.Object)) Status {
	if files := s.Files(); files != nil {
		return files.status(files.list(selection, s.namespaceOf(selection), visit))
	}
	source, err := locate(ctx, s.cluster.API, s.scopeOf(selection))
	if source != nil && selection.confirmsDeletions() {
		var uninstalling bool
		var crd types.UID
		crd, err = s.cluster.Installation(ctx, selection.Kind.Resource.GroupResource(), selection.Kind.MayLackCRD)
		uninstalling = err == nil && crd == ""
		if uninstalling || err != nil {
			source = nil
		}
	}
	if source != nil {
		_, _, err = listwatch.List(ctx, source, func(item runtime.Object) struct{} {
			visit(keyOf(item.(client.Object)), item.(client.Object))
			return struct{}{}
		})
	}
	s.outcomes.note(s.scopeOf(selection), err)
	if err != nil {
		return Status{Knowledge: Unknown, Err: err}
	}
	return Status{Knowledge: Known, Uninstalled: source == nil}
}

// Package store is the one reader of a cluster or of files. It says of each kind whether it is known:
// a kind that could not be read is unknown, which is never the same as empty.
//
// A reader states what it needs as a Query. A loop subscribes to queries with a Feed, and the store watches each
// kind once, for as long as some feed needs it. A command lists with List or Load. A decision that must not be
// made from a cache uses Reader.
package store

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/reconcile/fence"
)

// Store is safe for concurrent use.
type Store struct {
	// cluster is nil for files.
	cluster   *kube.Cluster
	files     atomic.Pointer[Files]
	namespace string
	// within, when set, is the only namespace that is read.
	within   string
	outcomes *outcomes
	demand   Signal
	pauses   *fence.Pauses
	// loading keeps an older list from replacing a newer one.
	loading sync.Mutex

	mutex  sync.RWMutex
	tables map[Need]*table
	feeds  map[*Feed]struct{}
}

// OfCluster returns a store that reads an API server. It does no I/O.
func OfCluster(cluster *kube.Cluster) *Store {
	s := newStore(cluster.Namespace)
	s.cluster = cluster
	return s
}

// OfFiles returns a store that reads manifests. namespace is the operator's.
func OfFiles(files *Files, namespace string) *Store {
	s := newStore(namespace)
	s.files.Store(files)
	return s
}

func newStore(namespace string) *Store {
	return &Store{
		namespace: namespace, demand: NewSignal(), pauses: fence.NewPauses(), tables: map[Need]*table{}, feeds: map[*Feed]struct{}{},
		outcomes: &outcomes{byScope: map[scope]error{}},
	}
}

// Namespace returns the operator's.
func (s *Store) Namespace() string { return s.namespace }

// Cluster returns nil for a store of files.
func (s *Store) Cluster() *kube.Cluster { return s.cluster }

// Pauses are those of the process. After each, Run lists a cluster again and marks the epoch as read.
// For files, the caller of SetFiles marks it.
func (s *Store) Pauses() *fence.Pauses { return s.pauses }

// Files returns nil for a store of a cluster.
func (s *Store) Files() *Files { return s.files.Load() }

// Reader gets and lists with no cache. For files it reads them as they are now.
func (s *Store) Reader() client.Reader {
	if s.cluster != nil {
		return s.cluster.Client
	}
	return s.Files().Client
}

// Read holds the store still. Watches wait while read runs, so it must do no I/O, and must not call the Store.
func (s *Store) Read(read func(View)) {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	read(View{s})
}

// Run follows the queries that feeds need, and no others, until ctx ends.
func (s *Store) Run(ctx context.Context) {
	running := watches{}
	defer running.update(ctx, s, nil)
	for epoch := s.pauses.Epoch(); ; {
		needs := s.demanded()
		if s.cluster != nil {
			running.update(ctx, s, needs)
			if !s.awaitsRelist() {
				epoch.MarkRead()
			}
		} else {
			s.Load(ctx, needs...)
		}
		select {
		case <-ctx.Done():
			return
		case <-s.demand:
		case <-epoch.Ended():
			epoch = s.pauses.Epoch()
			running.relist(ctx)
		}
	}
}

func (s *Store) awaitsRelist() (waits bool) {
	s.Read(func(View) {
		for _, table := range s.tables {
			waits = waits || table.awaitsRelist
		}
	})
	return waits
}

// demanded gives each query that a feed needs a table, drops the other tables, and returns those queries.
func (s *Store) demanded() (needs []Need) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	kept := map[Need]*table{}
	for feed := range s.feeds {
		for need := range feed.needs {
			if kept[need] == nil {
				kept[need], needs = s.tableOf(need), append(needs, need)
			}
		}
	}
	s.tables = kept
	return needs
}

// tableOf needs the mutex.
func (s *Store) tableOf(need Need) *table {
	if s.tables[need] == nil {
		s.tables[need] = s.newTable(need)
	}
	return s.tables[need]
}

func (s *Store) namespaceOf(selection *Selection) string {
	if selection.OperatorNamespace {
		return s.namespace
	}
	return cmp.Or(selection.Namespace, s.within)
}

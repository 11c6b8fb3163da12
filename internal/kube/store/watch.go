package store

import (
	"context"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube/listwatch"
)

// watches are those that run. Only Store.Run uses them.
type watches map[scope]*watch

// update starts and stops watches, so that exactly these queries are served. A query that is new to a kind
// restarts its watch, since the store keeps no whole objects from which to fill the new table.
func (running watches) update(ctx context.Context, s *Store, needs []Need) {
	wanted := s.group(needs)
	for scope, current := range running {
		tables, needed := wanted[scope]
		if needed && current.narrow(tables) {
			continue
		}
		current.stop()
		delete(running, scope)
	}
	for scope, tables := range wanted {
		if running[scope] == nil {
			running[scope] = s.startWatch(ctx, scope, tables)
		}
	}
}

// group sorts tables by the watch that fills them. A query with a label selector
// has a watch of its own only while nothing watches the whole kind.
func (s *Store) group(needs []Need) map[scope][]*table {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	asked := map[scope]bool{}
	for _, need := range needs {
		asked[s.scopeOf(need.selection())] = true
	}
	grouped := map[scope][]*table{}
	for _, need := range needs {
		own := s.scopeOf(need.selection())
		whole := own
		whole.labelSelector = ""
		if asked[whole] {
			own = whole
		}
		grouped[own] = append(grouped[own], s.tables[need])
	}
	return grouped
}

// watch carries one scope from the API server to the tables of its queries. It is a listwatch.Sink.
type watch struct {
	store *Store
	scope scope
	log   logr.Logger
	stop  func()
	// selectors has an entry for each table that the watch fills. The store's mutex guards it, and it is replaced, never edited.
	selectors map[*table]labels.Selector
	// confirmDeletions is true if any query asks for it.
	confirmDeletions bool

	// crd is the UID of the kind's CRD, as last seen.
	crd types.UID
	// uninstalled is true from when that CRD is found missing or replaced until the kind has objects again.
	uninstalled bool
}

// reduced is one object, as each table that selects it keeps it.
type reduced struct {
	id   key
	rows []row
}

type row struct {
	table *table
	kept  value
}

func (r *reduced) keptBy(wanted *table) value {
	for _, row := range r.rows {
		if row.table == wanted {
			return row.kept
		}
	}
	return nil
}

func (s *Store) startWatch(ctx context.Context, scope scope, tables []*table) *watch {
	w := &watch{store: s, scope: scope, log: logr.FromContextOrDiscard(ctx), selectors: map[*table]labels.Selector{}}
	for _, table := range tables {
		selection := table.need.selection()
		w.selectors[table] = selection.labels()
		w.confirmDeletions = w.confirmDeletions || (selection.ConfirmDeletions && scope.kind.Custom)
	}
	ctx, cancel := context.WithCancel(ctx)
	var streaming sync.WaitGroup
	streaming.Go(func() { listwatch.Retry(ctx, w.Fail, func() error { return w.stream(ctx) }) })
	w.stop = func() {
		cancel()
		streaming.Wait()
	}
	return w
}

// narrow drops the tables that are not among these. It reports false, and does nothing, if one of them is new.
func (w *watch) narrow(tables []*table) bool {
	w.store.mutex.Lock()
	defer w.store.mutex.Unlock()
	if slices.ContainsFunc(tables, func(one *table) bool { return w.selectors[one] == nil }) {
		return false
	}
	kept := map[*table]labels.Selector{}
	for _, table := range tables {
		kept[table] = w.selectors[table]
	}
	w.selectors = kept
	return true
}

// stream returns at once, with no error, while the kind is not installed. Its repetition then looks out for the CRD.
func (w *watch) stream(ctx context.Context) error {
	source, crd, err := locate(ctx, w.store.cluster.API, w.scope, w.confirmDeletions)
	switch {
	case err != nil:
		return err
	case source == nil:
		w.uninstall()
		return nil
	case !w.confirmDeletions:
		w.uninstalled = false
		return listwatch.Stream(ctx, source, w.reduce, w)
	}
	w.uninstalled = w.uninstalled || (w.crd != "" && w.crd != crd)
	w.crd = crd
	return w.streamConfirmed(ctx, source)
}

func (w *watch) reduce(item runtime.Object) *reduced {
	full := item.(client.Object)
	w.store.mutex.RLock()
	selectors := w.selectors
	w.store.mutex.RUnlock()
	result := &reduced{id: keyOf(full)}
	for table, selector := range selectors {
		if selector.Matches(labels.Set(full.GetLabels())) {
			result.rows = append(result.rows, row{table, table.need.reduce(full)})
		}
	}
	return result
}

func (w *watch) eachTable(edit func(*table)) {
	w.store.mutex.Lock()
	defer w.store.mutex.Unlock()
	for table := range w.selectors {
		edit(table)
	}
}

func (w *watch) uninstall() {
	w.uninstalled = true
	w.Replace(nil)
}

func (w *watch) Replace(objects []*reduced) {
	w.log.V(1).Info("Listed", "kind", w.scope.kind.Name, "objects", len(objects))
	w.uninstalled = w.uninstalled && len(objects) == 0
	w.eachTable(func(table *table) {
		listed := map[key]value{}
		for _, one := range objects {
			if kept := one.keptBy(table); kept != nil {
				listed[one.id] = kept
			}
		}
		// A restarted watch has not seen the CRD go, but the table has.
		stillEmpty := w.confirmDeletions && table.status.Uninstalled && len(objects) == 0
		table.replace(Status{Knowledge: Known, Uninstalled: w.uninstalled || stillEmpty}, listed)
	})
}

func (w *watch) Put(current *reduced) {
	w.uninstalled = false
	w.eachTable(func(table *table) { table.set(current.id, current.keptBy(table)) })
}

func (w *watch) Delete(gone *reduced) {
	w.eachTable(func(table *table) { table.set(gone.id, nil) })
}

func (w *watch) Fail(err error) {
	w.log.V(1).Info("Kind is unknown", "kind", w.scope.kind.Name, "cause", err.Error())
	w.eachTable(func(table *table) { table.setStatus(Status{Knowledge: Unknown, Err: err}) })
}

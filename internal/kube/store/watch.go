package store

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube/listwatch"
	"github.com/portico-k8s/portico/internal/reconcile/background"
)

// relistTimeout is how long tables stay Known while a watch that was restarted, for a new query or after a pause, has yet to list.
const relistTimeout = 10 * time.Second

// watch carries one scope from the API server to the tables of its queries. It is a listwatch.Sink.
type watch struct {
	store *Store
	scope scope
	log   logr.Logger
	stop  func()
	// selectors has an entry for each table that the watch fills. The store's mutex guards it, and it is replaced, never edited.
	selectors map[*table]labels.Selector
	// answered is true once a list has ended, either way. The store's mutex guards it.
	answered bool
	// confirmDeletions is true if any query asks for it.
	confirmDeletions bool

	// crd is the UID of the kind's CRD, as last seen.
	crd types.UID
	// replay returns the events between two versions, as far as the API server still has them.
	replay func(from, until string) []listwatch.Event[*reduced]
}

// reduced is one object, as each table that selects it keeps it.
type reduced struct {
	id      key
	version string
	rows    []row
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
		w.confirmDeletions = w.confirmDeletions || selection.confirmsDeletions()
	}
	w.start(ctx)
	return w
}

func (w *watch) start(ctx context.Context) {
	w.stop = background.Go(ctx, func(ctx context.Context) {
		defer background.Go(ctx, w.expire)()
		listwatch.Retry(ctx, w.Fail, func() error { return w.stream(ctx) })
	})
}

// relist starts over with a list, since nothing tells how far a watch is behind. What the watch has delivered stays observed.
func (w *watch) relist(ctx context.Context) {
	w.stop()
	w.store.mutex.Lock()
	defer w.store.mutex.Unlock()
	w.answered = false
	for table := range w.selectors {
		table.awaitsRelist = table.status.Knowledge == Known
	}
	w.start(ctx)
}

// expire marks the objects of an earlier watch as out of date, if this one takes too long to replace them.
func (w *watch) expire(ctx context.Context) {
	select {
	case <-ctx.Done():
		return
	case <-time.After(relistTimeout):
	}
	w.store.mutex.Lock()
	defer w.store.mutex.Unlock()
	for table := range w.selectors {
		if !w.answered && table.status.Knowledge == Known {
			table.setStatus(Status{Knowledge: Unknown, Err: notListed(w.scope.kind)})
		}
	}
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
	source, err := locate(ctx, w.store.cluster.API, w.scope)
	w.replay = func(from, until string) []listwatch.Event[*reduced] {
		return listwatch.Replay(ctx, source, from, until, w.reduce)
	}
	switch {
	case err != nil:
		return err
	case source == nil:
		w.crd = ""
		w.eachTable((*table).uninstall)
		return nil
	case w.confirmDeletions:
		return w.streamConfirmed(ctx, source)
	}
	return listwatch.Stream(ctx, source, w.reduce, w)
}

func (w *watch) reduce(item runtime.Object) *reduced {
	full := item.(client.Object)
	w.store.mutex.RLock()
	selectors := w.selectors
	w.store.mutex.RUnlock()
	result := &reduced{id: keyOf(full), version: full.GetResourceVersion()}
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
	w.answered = true
	for table := range w.selectors {
		edit(table)
	}
}

func (w *watch) Replace(objects []*reduced, version string) {
	w.log.V(1).Info("Listed", "kind", w.scope.kind.Name, "objects", len(objects))
	missed := w.missedEvents(objects, version)
	w.eachTable(func(table *table) {
		for _, event := range missed[table] {
			var kept value
			if !event.Deleted {
				kept = event.Item.keptBy(table)
			}
			table.set(event.Item.id, kept, false)
		}
		table.fill(objects, version)
	})
}

// missedEvents returns what happened between the last watch and this list, for the tables that have OnChange and are behind.
func (w *watch) missedEvents(objects []*reduced, version string) map[*table][]listwatch.Event[*reduced] {
	behind := map[*table]string{}
	w.eachTable(func(table *table) {
		if table.need.hasOnChange() && table.version != "" && version != "" && !reflect.DeepEqual(table.objects, rowsOf(table, objects)) {
			behind[table] = table.version
		}
	})
	missed := map[*table][]listwatch.Event[*reduced]{}
	for table, from := range behind {
		missed[table] = w.replay(from, version)
	}
	return missed
}

func rowsOf(table *table, objects []*reduced) map[key]value {
	rows := map[key]value{}
	for _, one := range objects {
		if kept := one.keptBy(table); kept != nil {
			rows[one.id] = kept
		}
	}
	return rows
}

func (w *watch) Put(current *reduced) {
	w.eachTable(func(table *table) { table.observe(current.id, current.keptBy(table), current.version) })
}

func (w *watch) Delete(gone *reduced) {
	w.eachTable(func(table *table) { table.observe(gone.id, nil, gone.version) })
}

func (w *watch) Fail(err error) {
	w.log.V(1).Info("Kind is unknown", "kind", w.scope.kind.Name, "cause", err.Error())
	w.eachTable(func(table *table) { table.setStatus(Status{Knowledge: Unknown, Err: err}) })
}

package status

import (
	"context"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/runner"
)

type comparableObject interface {
	Object
	comparable
}

// Background writes statuses for workers that must not wait for the API server. It keeps each object's
// last report, and writes it again if the status comes to differ. It is safe for concurrent use.
type Background[T comparableObject] struct {
	*runner.Runner[T]

	writer *Writer
	query  *store.Query[T]

	mutex   sync.Mutex
	reports map[string]*report[T]
}

type report[T comparableObject] struct {
	// of is the version of the object that the report was made from.
	of    T
	apply func(T)
}

// NewBackground returns one that writes nothing until Run.
func NewBackground[T comparableObject](writer *Writer, objects *store.Store, query *store.Query[T]) *Background[T] {
	b := &Background[T]{writer: writer, query: query, reports: map[string]*report[T]{}}
	b.Runner = runner.New(objects, writer.Log, runner.Controller[T]{
		Name: strings.ToLower(string(query.Kind.Name)) + "-status", Needs: []store.Need{query},
		Desired: runner.ByName(query), Compare: runner.CompareVersions[T],
		NewWorker: func(*runner.Handle) runner.Worker[T] { return &worker[T]{background: b} },
	})
	return b
}

// Set replaces an object's report. apply is given a copy of the stored object, as long as that has the generation of this one.
func (b *Background[T]) Set(of T, apply func(T)) {
	b.mutex.Lock()
	b.reports[of.GetName()] = &report[T]{of, apply}
	b.mutex.Unlock()
	b.Wake(of.GetName())
}

// Forget drops an object's report, and leaves its status as it is.
func (b *Background[T]) Forget(name string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	delete(b.reports, name)
}

type worker[T comparableObject] struct {
	background *Background[T]
	logged     []metav1.Condition
	// written is the last report that was saved, and over is the version that it replaced, which the store may still hold.
	written *report[T]
	over    T
}

func (w *worker[T]) Sync(ctx context.Context, stored T) (time.Time, error) {
	b := w.background
	b.mutex.Lock()
	last, found := b.reports[stored.GetName()]
	b.mutex.Unlock()
	if !found || last.of.GetUID() != stored.GetUID() || last.of.GetGeneration() != stored.GetGeneration() {
		return time.Time{}, nil
	}
	if last == w.written && stored == w.over {
		return time.Time{}, nil
	}
	updated := stored.DeepCopyObject().(T)
	last.apply(updated)
	if err := b.writer.write(ctx, b.query.Kind.Name, stored, updated, w.logged); err != nil {
		return time.Time{}, err
	}
	w.logged, w.written, w.over = updated.GetConditions(), last, stored
	return time.Time{}, nil
}

func (w *worker[T]) Close() {}

package store

import (
	"context"
	"errors"
	"maps"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/portico-k8s/portico/internal/kube/listwatch"
)

var errUninstalled = errors.New("the CRD was deleted")

// crdError is errUninstalled, or a failure to get the CRD. It concerns only the queries that have ConfirmDeletions.
type crdError struct{ error }

// streamConfirmed is listwatch.Stream for a watch that has queries with ConfirmDeletions.
func (w *watch) streamConfirmed(ctx context.Context, source *listwatch.Source) error {
	err := w.streamWhileInstalled(ctx, source)
	cause, onlyCRD := errors.AsType[crdError](err)
	if !onlyCRD || ctx.Err() != nil {
		return err
	}
	// The other queries get a list at each retry: an object that waits for its finalizer keeps its CRD from going.
	var objects []*reduced
	var version string
	if w.hasUnconfirmed() {
		if objects, version, err = listwatch.List(ctx, source, w.reduce); err != nil {
			return err
		}
	}
	uninstalled := errors.Is(cause.error, errUninstalled)
	if uninstalled {
		w.crd = ""
	}
	w.eachTable(func(table *table) {
		switch {
		case !table.need.selection().confirmsDeletions():
			table.fill(objects, version)
		case uninstalled:
			table.uninstall()
		default:
			table.setStatus(Status{Knowledge: Unknown, Err: cause.error})
		}
	})
	return nil
}

func (w *watch) hasUnconfirmed() (found bool) {
	w.store.Read(func(View) {
		for table := range w.selectors {
			found = found || !table.need.selection().confirmsDeletions()
		}
	})
	return found
}

func (w *watch) streamWhileInstalled(ctx context.Context, source *listwatch.Source) error {
	if err := w.checkCRD(ctx); err != nil {
		return err
	}
	checked := &deletionCheck{watch: w, waiting: map[key]*reduced{}, wake: NewSignal()}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return checked.confirm(ctx) })
	group.Go(func() error { return listwatch.Stream(ctx, source, w.reduce, checked) })
	return group.Wait()
}

// checkCRD returns a crdError unless the CRD is installed, and is the one that was last seen.
func (w *watch) checkCRD(ctx context.Context) error {
	crd, err := w.store.cluster.Installation(ctx, w.scope.kind.Resource.GroupResource(), w.scope.kind.MayLackCRD)
	if err != nil {
		return crdError{err}
	}
	if crd == "" || (w.crd != "" && w.crd != crd) {
		return crdError{errUninstalled}
	}
	w.crd = crd
	return nil
}

// deletionCheck holds each deletion back until the CRD is known to have outlived it: a CRD that is
// deleted takes its objects along, and on a watch that looks as if users had deleted them one by one.
// One request covers a whole burst, and other events do not wait for it.
type deletionCheck struct {
	*watch

	mutex   sync.Mutex
	waiting map[key]*reduced
	wake    Signal
}

func (d *deletionCheck) Put(current *reduced) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	delete(d.waiting, current.id)
	d.watch.Put(current)
}

func (d *deletionCheck) Delete(gone *reduced) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.waiting[gone.id] = gone
	d.wake.Notify()
}

// confirm passes deletions on, until it fails or finds the CRD going, gone or replaced.
func (d *deletionCheck) confirm(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-d.wake:
		}
		d.mutex.Lock()
		covered := maps.Clone(d.waiting)
		d.mutex.Unlock()
		if err := d.checkCRD(ctx); err != nil {
			return err
		}
		d.release(covered)
	}
}

func (d *deletionCheck) release(covered map[key]*reduced) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for id, gone := range covered {
		if d.waiting[id] == gone {
			delete(d.waiting, id)
			d.watch.Delete(gone)
		}
	}
}

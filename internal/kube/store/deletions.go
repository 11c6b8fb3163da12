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

// streamConfirmed is listwatch.Stream for queries that have ConfirmDeletions.
func (w *watch) streamConfirmed(ctx context.Context, source *listwatch.Source) error {
	checked := &deletionCheck{watch: w, waiting: map[key]*reduced{}, wake: NewSignal()}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return checked.confirm(ctx) })
	group.Go(func() error { return listwatch.Stream(ctx, source, w.reduce, checked) })
	if err := group.Wait(); !errors.Is(err, errUninstalled) {
		return err
	}
	w.uninstall()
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
		crd, err := d.store.cluster.Installation(ctx, d.scope.kind.Resource.GroupResource())
		if err != nil {
			return err
		}
		if crd != d.crd {
			return errUninstalled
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

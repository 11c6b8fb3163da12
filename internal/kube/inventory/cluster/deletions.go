package cluster

import (
	"context"
	"errors"
	"maps"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/portico-k8s/portico/internal/kube/inventory"
	"github.com/portico-k8s/portico/internal/kube/listwatch"
	"github.com/portico-k8s/portico/internal/kube/object"
)

var errUninstalled = errors.New("the CRD was deleted")

// streamCustom is listwatch.Stream for a kind whose CRD can be deleted.
func (r *kindReader) streamCustom(ctx context.Context, source *listwatch.Source) error {
	checked := &deletionCheck{kindReader: r, waiting: map[object.Ref]inventory.Object{}, wake: make(chan struct{}, 1)}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return checked.confirm(ctx) })
	group.Go(func() error { return listwatch.Stream(ctx, source, r.info.Reduce, checked) })
	if err := group.Wait(); !errors.Is(err, errUninstalled) {
		return err
	}
	r.uninstalled()
	return nil
}

// deletionCheck holds each deletion back until the CRD is known to have outlived it: a CRD that is
// deleted takes its objects along, and on a watch that looks as if users had deleted them one by one.
// One request covers a whole burst, and other events do not wait for it.
type deletionCheck struct {
	*kindReader

	mu      sync.Mutex
	waiting map[object.Ref]inventory.Object
	wake    chan struct{}
}

func (d *deletionCheck) Put(current inventory.Object) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.waiting, current.Metadata().Ref)
	d.kindReader.Put(current)
}

func (d *deletionCheck) Delete(gone inventory.Object) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.waiting[gone.Metadata().Ref] = gone
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

// confirm passes deletions on, until it fails or finds the CRD going, gone or replaced.
func (d *deletionCheck) confirm(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-d.wake:
		}
		d.mu.Lock()
		covered := maps.Clone(d.waiting)
		d.mu.Unlock()
		installation, err := d.api.Installation(ctx, d.info.Resource.GroupResource())
		if err != nil {
			return err
		}
		if installation != d.installation {
			return errUninstalled
		}
		d.release(covered)
	}
}

func (d *deletionCheck) release(covered map[object.Ref]inventory.Object) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for ref, gone := range covered {
		if d.waiting[ref] == gone {
			delete(d.waiting, ref)
			d.kindReader.Delete(gone)
		}
	}
}

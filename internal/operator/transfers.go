package operator

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/kube/catalog"
	"github.com/portico-k8s/portico/internal/kube/listwatch"
)

// offerTransfers tells the built-in server which zones may be transferred, and with which keys.
func (p *process) offerTransfers(objects *catalog.Catalog) {
	var transfers []builtin.Transfer
	for _, target := range objects.SortedTargets() {
		// The error is the leader's to report, in the target's status.
		if transfer, _ := connect.Transfer(target, objects); transfer != nil {
			transfers = append(transfers, *transfer)
		}
	}
	p.server.SetTransfers(transfers)
}

// followTransfers keeps the offers current on a replica, whether or not it leads.
func (r *replica) followTransfers(ctx context.Context) error {
	source, err := r.api.Source(v1alpha1.GroupVersion.WithResource("dnstargets"), "DNSTarget")
	if err != nil {
		return err
	}
	targets := &targetWatch{log: r.Log, changed: make(chan struct{}, 1), byName: map[string]v1alpha1.DNSTarget{}}
	r.secrets.listen(ctx, func(string) { targets.wake() })
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() {
		listwatch.Follow(ctx, source, func(full runtime.Object) v1alpha1.DNSTarget { return *full.(*v1alpha1.DNSTarget) }, targets)
	})
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-targets.changed:
			r.offerTransfers(catalog.New(targets.all(), nil, r.secrets.get))
		}
	}
}

// targetWatch holds the last known DNSTargets, even while its watch is broken.
type targetWatch struct {
	log     logr.Logger
	changed chan struct{}

	mu     sync.Mutex
	byName map[string]v1alpha1.DNSTarget
}

func (w *targetWatch) all() []v1alpha1.DNSTarget {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Values(w.byName))
}

func (w *targetWatch) Replace(all []v1alpha1.DNSTarget) {
	w.edit(func() {
		clear(w.byName)
		for _, target := range all {
			w.byName[target.Name] = target
		}
	})
}

func (w *targetWatch) Put(target v1alpha1.DNSTarget) {
	w.edit(func() { w.byName[target.Name] = target })
}

func (w *targetWatch) Delete(target v1alpha1.DNSTarget) {
	w.edit(func() { delete(w.byName, target.Name) })
}

func (w *targetWatch) Fail(err error) {
	w.log.Error(err, "Zone transfers keep their last known settings")
}

func (w *targetWatch) edit(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	w.wake()
}

func (w *targetWatch) wake() {
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

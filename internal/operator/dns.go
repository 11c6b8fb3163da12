package operator

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/catalog"
	"github.com/portico-k8s/portico/internal/kube/inventory"
	"github.com/portico-k8s/portico/internal/kube/inventory/cluster"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

// headStart is how long sources are read without a publisher asking. A long list then overlaps the manager's start.
const headStart = 5 * time.Second

// controllers is what the reconcilers of the DNS part share.
type controllers struct {
	*replica

	env       part.Env
	client    client.Client
	inventory *inventory.Inventory
	journal   journal
}

// runDNS is the part that publishes names.
func (r *replica) runDNS(ctx context.Context, env part.Env) error {
	mgr, err := env.NewManager(manager.Options{})
	if err != nil {
		return err
	}
	r.shared.Objects = mgr.GetAPIReader()
	c := &controllers{replica: r, env: env, client: mgr.GetClient(), inventory: inventory.New(), journal: journal{r.Log}}
	targets := newTargetReconciler(c)
	err = errors.Join(
		targets.register(mgr),
		(&routerReconciler{c}).register(mgr),
		mgr.Add(manager.RunnableFunc(untilDone(targets.remind))),
	)
	if err != nil {
		return fmt.Errorf("setting up the controllers: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	var following sync.WaitGroup
	defer following.Wait()
	defer cancel()
	following.Go(func() {
		defer time.AfterFunc(headStart, c.inventory.Expect(selectedKinds(ctx, mgr.GetAPIReader())).Close).Stop()
		cluster.Follow(ctx, r.api.API, c.inventory, inventory.Kinds)
		targets.fleet.Close()
	})
	return mgr.Start(ctx)
}

// selectedKinds is a hint, so whatever fails here is left for the targets to report.
func selectedKinds(ctx context.Context, reader client.Reader) (kinds []object.Kind) {
	ctx, cancel := context.WithTimeout(ctx, headStart)
	defer cancel()
	var list v1alpha1.DNSTargetList
	_ = reader.List(ctx, &list)
	for i := range list.Items {
		if selector, err := claim.NewSelector(&list.Items[i]); err == nil {
			kinds = append(kinds, selector.Kinds()...)
		}
	}
	return kinds
}

func (c *controllers) catalog(ctx context.Context) (*catalog.Catalog, error) {
	return kube.Catalog(ctx, c.client, c.secrets.get)
}

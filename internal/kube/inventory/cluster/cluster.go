// Package cluster fills an inventory from an API server.
package cluster

import (
	"context"
	"slices"
	"sync"

	"github.com/go-logr/logr"

	"github.com/portico-k8s/portico/internal/kube/inventory"
	"github.com/portico-k8s/portico/internal/kube/listwatch"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingresses,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=services;namespaces;nodes,verbs=list;watch
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=list;watch
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=gateways;listenersets;httproutes;grpcroutes;tlsroutes;tcproutes;udproutes,verbs=list;watch
// +kubebuilder:rbac:groups=externaldns.k8s.io,resources=dnsendpoints,verbs=list;watch
// +kubebuilder:rbac:groups=portico.dev,resources=ingresscontrollers,verbs=list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=gateways.gateway.networking.k8s.io;listenersets.gateway.networking.k8s.io;httproutes.gateway.networking.k8s.io;grpcroutes.gateway.networking.k8s.io;tlsroutes.gateway.networking.k8s.io;tcproutes.gateway.networking.k8s.io;udproutes.gateway.networking.k8s.io;dnsendpoints.externaldns.k8s.io;ingresscontrollers.portico.dev

// Follow watches the kinds that the inventory's feeds need, and no others, until ctx ends. kinds says how each is read.
func Follow(ctx context.Context, api listwatch.API, inv *inventory.Inventory, kinds map[object.Kind]inventory.KindInfo) {
	stops := map[object.Kind]func(){}
	defer func() {
		for _, stop := range stops {
			stop()
		}
	}()
	for {
		needed := inv.Demand()
		for kind, stop := range stops {
			if !slices.Contains(needed, kind) {
				stop()
				delete(stops, kind)
				inv.Replace(inventory.Status{Knowledge: inventory.Unread}, map[object.Kind][]inventory.Object{kind: nil})
			}
		}
		for _, kind := range needed {
			if stops[kind] == nil {
				stops[kind] = start(ctx, &kindReader{api: api, inventory: inv, kind: kind, info: kinds[kind], log: logr.FromContextOrDiscard(ctx)})
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-inv.DemandChanged():
		}
	}
}

// Load lists those of the kinds that are Unread. One that cannot be listed becomes Unknown.
func Load(ctx context.Context, api listwatch.API, inv *inventory.Inventory, kinds []object.Kind) {
	var loading sync.WaitGroup
	for _, kind := range kinds {
		if inv.Status(kind).Knowledge != inventory.Unread {
			continue
		}
		loading.Go(func() {
			reader := &kindReader{api: api, inventory: inv, kind: kind, info: inventory.Kinds[kind], log: logr.Discard()}
			if err := reader.list(ctx); err != nil {
				reader.Fail(err)
			}
		})
	}
	loading.Wait()
}

func start(ctx context.Context, reader *kindReader) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { listwatch.Retry(ctx, reader.Fail, func() error { return reader.stream(ctx) }) })
	return func() {
		cancel()
		running.Wait()
	}
}

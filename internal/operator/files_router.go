package operator

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/catalog"
	"github.com/portico-k8s/portico/internal/kube/inventory"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile/part"
	"github.com/portico-k8s/portico/internal/router/source"
	"github.com/portico-k8s/portico/internal/router/upkeep"
)

// fileRouters is the part router, for files.
type fileRouters struct {
	upkeep.Journal

	runner    *fileRunner
	scheme    *runtime.Scheme
	files     latestFiles
	inventory *inventory.Inventory
	fleet     *upkeep.Fleet
	logged    map[string][]metav1.Condition
}

func newFileRouters(runner *fileRunner) (*fileRouters, error) {
	scheme, err := kube.NewScheme()
	r := &fileRouters{Journal: upkeep.Journal{Log: runner.Log}, runner: runner, scheme: scheme, inventory: inventory.New(), logged: map[string][]metav1.Condition{}}
	r.fleet = upkeep.NewFleet(upkeep.Options{Inventory: r.inventory, Gates: runner.shared.Gates, Reader: &r.files, Resync: runner.Resync, Observer: r})
	return r, err
}

// Reported implements upkeep.Observer.
func (r *fileRouters) Reported(name string) { r.runner.Reported(name) }

// dropEdited keeps an edited Router from seeing the new objects with its old selection, even for a moment.
func (r *fileRouters) dropEdited(before, after *catalog.Catalog) {
	for _, firewall := range before.PackageRouters() {
		if !reflect.DeepEqual(after.Routers[firewall.Name], firewall) {
			r.fleet.Remove(firewall.Name)
		}
	}
}

func (r *fileRouters) fill(ctx context.Context, set manifest.Set, objects *catalog.Catalog) {
	needs := map[object.Kind]bool{}
	for _, firewall := range objects.PackageRouters() {
		maps.Copy(needs, source.Needs(&firewall.Spec))
		if !slices.Contains(r.runner.Parts, routerPart) {
			r.Log.Error(nil, "Nothing keeps this Router's haproxy or bgp; add router to --parts", "name", firewall.Name)
		}
	}
	if len(needs) > 0 {
		r.files.Store(manifest.NewClient(set, r.scheme))
		source.Load(ctx, &r.files, r.inventory, needs)
	}
}

func (r *fileRouters) reconcile(objects *catalog.Catalog) error {
	if !slices.Contains(r.runner.Parts, routerPart) {
		return nil
	}
	for _, firewall := range objects.PackageRouters() {
		r.fleet.Ensure(firewall, objects)
		report := r.fleet.Report(firewall.Name)
		if report == nil {
			continue
		}
		updated, changed := report.Applied(firewall)
		if changed {
			if err := r.runner.space.SaveRouterStatus(firewall.Name, updated.Status); err != nil {
				return fmt.Errorf("saving the status of %s: %w", firewall.Name, err)
			}
		}
		part.LogTransitions(r.Log, "Router", firewall.Name, r.logged[firewall.Name], updated.Status.Conditions)
		r.logged[firewall.Name] = updated.Status.Conditions
	}
	return nil
}

// latestFiles reads the manifests as they were last loaded.
type latestFiles struct {
	atomic.Pointer[manifest.Client]
}

func (f *latestFiles) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	return f.Load().Get(ctx, key, into, options...)
}

func (f *latestFiles) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	return f.Load().List(ctx, into, options...)
}

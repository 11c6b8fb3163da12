package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/portico-k8s/portico/internal/kube/inventory"
	"github.com/portico-k8s/portico/internal/kube/listwatch"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// kindReader carries one kind from the API server to the inventory.
type kindReader struct {
	api       listwatch.API
	inventory *inventory.Inventory
	kind      object.Kind
	info      inventory.KindInfo
	log       logr.Logger

	// installation is the UID of the kind's CRD, as last seen.
	installation types.UID
	// wiped is true from when that CRD is found missing or replaced until the kind has objects again.
	wiped bool
}

func (r *kindReader) list(ctx context.Context) error {
	source, err := r.locate(ctx)
	if source == nil {
		return err
	}
	objects, _, err := listwatch.List(ctx, source, r.info.Reduce)
	if err == nil {
		r.Replace(objects)
	}
	return err
}

// stream returns at once, with no error, while the kind is not installed. Its repetition then looks out for the CRD.
func (r *kindReader) stream(ctx context.Context) error {
	source, err := r.locate(ctx)
	if source == nil {
		return err
	}
	if r.info.Custom {
		return r.streamCustom(ctx, source)
	}
	return listwatch.Stream(ctx, source, r.info.Reduce, r)
}

// locate returns where the kind is served. If it is not installed, it records that and returns nil.
func (r *kindReader) locate(ctx context.Context) (*listwatch.Source, error) {
	resource := r.info.Resource
	if r.info.Custom {
		var err error
		if resource.Version, err = r.discover(ctx); err != nil {
			return nil, err
		}
		if resource.Version == "" {
			r.uninstalled()
			return nil, nil
		}
	}
	api, version := r.api, resource.GroupVersion()
	api.Scheme = runtime.NewScheme()
	api.Scheme.AddKnownTypeWithName(version.WithKind(string(r.kind)), r.info.New())
	api.Scheme.AddKnownTypeWithName(version.WithKind(string(r.kind)+"List"), r.info.NewList())
	metav1.AddToGroupVersion(api.Scheme, version)
	source, err := api.Source(resource, string(r.kind))
	if err == nil {
		source.LabelSelector = r.info.LabelSelector
	}
	return source, err
}

// discover returns the best version at which a custom kind is served, or nothing if its CRD is going or gone.
func (r *kindReader) discover(ctx context.Context) (string, error) {
	resource := r.info.Resource.GroupResource()
	served, err := r.api.ServedVersions(ctx, resource)
	if len(served) == 0 {
		return "", err
	}
	installation, err := r.api.Installation(ctx, resource)
	if installation == "" {
		return "", err
	}
	r.wiped = r.wiped || (r.installation != "" && r.installation != installation)
	r.installation = installation
	for _, version := range r.info.Versions {
		if slices.Contains(served, version) {
			return version, nil
		}
	}
	return "", fmt.Errorf("%s are served as %s, and this Portico reads %s; upgrade it, or leave the kind out of spec.select.kinds",
		resource, strings.Join(served, ", "), strings.Join(r.info.Versions, ", "))
}

func (r *kindReader) uninstalled() {
	r.wiped = true
	r.inventory.Replace(inventory.Status{Knowledge: inventory.Known, Uninstalled: true}, map[object.Kind][]inventory.Object{r.kind: nil})
}

func (r *kindReader) Replace(objects []inventory.Object) {
	r.log.V(1).Info("Listed", "kind", r.kind, "objects", len(objects))
	r.wiped = r.wiped && len(objects) == 0
	r.inventory.Replace(inventory.Status{Knowledge: inventory.Known, Uninstalled: r.wiped}, map[object.Kind][]inventory.Object{r.kind: objects})
}

func (r *kindReader) Put(current inventory.Object) {
	r.wiped = false
	r.inventory.Put(current)
}

func (r *kindReader) Delete(gone inventory.Object) { r.inventory.Delete(gone) }

func (r *kindReader) Fail(err error) {
	r.log.V(1).Info("Kind is unknown", "kind", r.kind, "cause", err.Error())
	r.inventory.Fail(r.kind, err.Error())
}

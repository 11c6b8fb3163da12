package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/portico-k8s/portico/internal/kube/listwatch"
)

// scope is what one list or watch asks the API server for.
type scope struct {
	kind                                    *Kind
	namespace, labelSelector, fieldSelector string
}

func (s *Store) scopeOf(selection *Selection) scope {
	return scope{selection.Kind, s.namespaceOf(selection), selection.LabelSelector, selection.FieldSelector}
}

func keyOf(full metav1.Object) key {
	return key{unique.Make(full.GetNamespace()).Value(), full.GetName()}
}

// locate returns where a kind is served, or nil if it is not installed.
func locate(ctx context.Context, api listwatch.API, wanted scope) (source *listwatch.Source, err error) {
	kind, resource := wanted.kind, wanted.kind.Resource
	if kind.Custom {
		if resource.Version, err = bestVersion(ctx, api, kind); resource.Version == "" {
			return nil, err
		}
	}
	version := resource.GroupVersion()
	api.Scheme = runtime.NewScheme()
	api.Scheme.AddKnownTypeWithName(version.WithKind(kind.Name.Spelling()), kind.New())
	api.Scheme.AddKnownTypeWithName(version.WithKind(kind.Name.Spelling()+"List"), kind.NewList())
	metav1.AddToGroupVersion(api.Scheme, version)
	// Each watch of a deprecated kind, such as Endpoints, would log a warning.
	api.Config = rest.CopyConfig(api.Config)
	api.Config.WarningHandlerWithContext = rest.NoWarnings{}
	if source, err = api.Source(resource, kind.Name.Spelling()); err != nil {
		return nil, err
	}
	source.Namespace, source.LabelSelector, source.FieldSelector = wanted.namespace, wanted.labelSelector, wanted.fieldSelector
	return source, nil
}

// bestVersion returns nothing if the kind is not served.
func bestVersion(ctx context.Context, api listwatch.API, kind *Kind) (string, error) {
	resource := kind.Resource.GroupResource()
	served, err := api.ServedVersions(ctx, resource)
	if len(served) == 0 {
		return "", err
	}
	for _, version := range kind.Versions {
		if slices.Contains(served, version) {
			return version, nil
		}
	}
	return "", fmt.Errorf("%s are served as %s, and this Portico reads %s; upgrade it, or leave the kind out of spec.select.kinds",
		resource, strings.Join(served, ", "), strings.Join(kind.Versions, ", "))
}

package listwatch

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
)

var crds = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// Uninstalling reports whether a resource's CRD is being deleted, or is gone. The server marks the CRD before
// it deletes the first object, so asking after an object's deletion tells the two apart without a race.
func (api API) Uninstalling(ctx context.Context, resource schema.GroupResource) (bool, error) {
	installation, err := api.Installation(ctx, resource, false)
	return err == nil && installation == "", err
}

// Installation returns the UID of a resource's CRD, or nothing if that is being deleted or is gone.
// For a resource that may be served without one, it returns a UID that stands for none.
func (api API) Installation(ctx context.Context, resource schema.GroupResource, mayLackCRD bool) (types.UID, error) {
	client, err := metadata.NewForConfigAndClient(api.Config, api.HTTP)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	crd, err := client.Resource(crds).Get(ctx, resource.String(), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && mayLackCRD:
		return "aggregated", nil
	case apierrors.IsNotFound(err):
		return "", nil
	case apierrors.IsForbidden(err):
		return "", fmt.Errorf("cannot tell whether the CRD is being deleted; grant {apiGroups: [%q], resources: [%q], resourceNames: [%q], verbs: [get]} in a ClusterRole",
			crds.Group, crds.Resource, resource)
	case err != nil:
		return "", fmt.Errorf("cannot tell whether the CRD %s is being deleted: %w", resource, err)
	case crd.DeletionTimestamp != nil:
		return "", nil
	}
	return crd.UID, nil
}

// ServedVersions returns the versions at which the server offers a resource. There are none if its CRD is not installed.
func (api API) ServedVersions(ctx context.Context, resource schema.GroupResource) (versions []string, err error) {
	client, err := discovery.NewDiscoveryClientForConfigAndClient(api.Config, api.HTTP)
	if err != nil {
		return nil, err
	}
	get := func(path string, into runtime.Object) error {
		err := client.RESTClient().Get().AbsPath("/apis", path).Timeout(pageTimeout).Do(ctx).Into(into)
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("cannot discover whether %s are served: %w", resource, err)
		}
		return nil
	}
	var group metav1.APIGroup
	if err := get(resource.Group, &group); err != nil {
		return nil, err
	}
	for _, version := range group.Versions {
		var served metav1.APIResourceList
		if err := get(version.GroupVersion, &served); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(served.APIResources, func(offered metav1.APIResource) bool { return offered.Name == resource.Resource }) {
			versions = append(versions, version.Version)
		}
	}
	return versions, nil
}

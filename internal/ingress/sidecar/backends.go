package sidecar

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/routing/traffic"
)

const lookupTimeout = 10 * time.Second

// works reports whether a backend has a pod. One that cannot be read is taken to have one.
func works(ctx context.Context, cluster client.Reader, backend traffic.Backend) bool {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	namespace, name, _ := strings.Cut(backend.Service, "/")
	var service corev1.Service
	if err := cluster.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &service); err != nil || service.Spec.Type == corev1.ServiceTypeExternalName {
		return !apierrors.IsNotFound(err)
	}
	if !(traffic.Objects{Services: map[string]*corev1.Service{backend.Service: &service}}).Has(backend, traffic.Lookup{}) {
		return false
	}
	var list discoveryv1.EndpointSliceList
	err := cluster.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabels{discoveryv1.LabelServiceName: name})
	return err != nil || slices.ContainsFunc(list.Items, func(slice discoveryv1.EndpointSlice) bool {
		return slices.ContainsFunc(slice.Endpoints, func(endpoint discoveryv1.Endpoint) bool { return ptr.Deref(endpoint.Conditions.Serving, true) })
	})
}

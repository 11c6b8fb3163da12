// Package stored is the read step of an audit: it lists or follows objects, and keeps of each only a rules.Subject.
package stored

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/policy/rules"
)

// +kubebuilder:rbac:groups="",resources=services;endpoints;pods;serviceaccounts;namespaces,verbs=list;watch
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=list;watch

var kinds = map[object.Kind]struct {
	resource  schema.GroupVersionResource
	emptyList client.ObjectList
}{
	object.Service:        {corev1.SchemeGroupVersion.WithResource("services"), &corev1.ServiceList{}},
	object.Namespace:      {corev1.SchemeGroupVersion.WithResource("namespaces"), &corev1.NamespaceList{}},
	object.Endpoints:      {corev1.SchemeGroupVersion.WithResource("endpoints"), &corev1.EndpointsList{}}, //nolint:staticcheck // Still served.
	object.EndpointSlice:  {discoveryv1.SchemeGroupVersion.WithResource("endpointslices"), &discoveryv1.EndpointSliceList{}},
	object.Pod:            {corev1.SchemeGroupVersion.WithResource("pods"), &corev1.PodList{}},
	object.ServiceAccount: {corev1.SchemeGroupVersion.WithResource("serviceaccounts"), &corev1.ServiceAccountList{}},
}

// Read lists, once and in pages, each kind that one of the policies needs. A failure makes that kind unknown.
func Read(ctx context.Context, reader client.Reader, policies ...*rules.Policy) rules.Snapshot {
	snapshot := rules.Snapshot{}
	for _, policy := range policies {
		for _, kind := range policy.Kinds() {
			if _, read := snapshot[kind]; !read {
				snapshot[kind] = list(ctx, reader, kind)
			}
		}
	}
	return snapshot
}

func list(ctx context.Context, reader client.Reader, kind object.Kind) rules.Listing {
	var subjects []*rules.Subject
	err := kube.EachListed(ctx, reader, kinds[kind].emptyList, func(item runtime.Object) { subjects = append(subjects, rules.Reduce(item)) })
	if err != nil {
		return rules.Listing{Err: fmt.Errorf("cannot list %s: %w", kinds[kind].resource.GroupResource(), err)}
	}
	return rules.NewListing(subjects...)
}

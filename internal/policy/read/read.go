// Package read is the read step of an ExposurePolicy. It lists or follows objects, and keeps of each only a plan.Subject.
package read

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/policy/plan"
)

// +kubebuilder:rbac:groups="",resources=services;endpoints;pods;serviceaccounts;namespaces,verbs=list;watch
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=list;watch

//nolint:staticcheck // Deprecated, but still served.
var endpoints = store.NewKind[corev1.Endpoints, corev1.EndpointsList](object.Endpoints, corev1.SchemeGroupVersion, "endpoints")

var queries = subjectQueries(store.Services, store.Namespaces, endpoints, store.EndpointSlices, store.Pods, store.ServiceAccounts)

func subjectQueries(kinds ...*store.Kind) map[object.Kind]*store.Query[*plan.Subject] {
	byKind := map[object.Kind]*store.Query[*plan.Subject]{}
	for _, kind := range kinds {
		// The labels of a Namespace that no file defines are unknown, which an audit must say.
		selection := store.Selection{Kind: kind, SkipImplied: true}
		byKind[kind.Name] = store.Reducing(selection, func(full client.Object) *plan.Subject { return plan.Reduce(full) })
	}
	return byKind
}

// Needs returns the queries that Current reads.
func Needs(policy *plan.Policy) (needs []store.Need) {
	for _, kind := range policy.Kinds() {
		needs = append(needs, queries[kind])
	}
	return needs
}

// Current returns what a store holds for the audit of a policy. It leaves out a kind whose first list has not ended.
func Current(view store.View, policy *plan.Policy) plan.Snapshot {
	snapshot := plan.Snapshot{}
	for _, kind := range policy.Kinds() {
		if status := view.Status(queries[kind]); status.Knowledge != store.Unread {
			snapshot[kind] = listing(kind, slices.Collect(queries[kind].All(view)), status)
		}
	}
	return snapshot
}

// List lists, once, each kind that one of the policies needs. A failure makes that kind unknown.
// visit, unless it is nil, sees each whole object.
func List(ctx context.Context, objects *store.Store, visit func(object.Kind, metav1.Object), policies ...*plan.Policy) plan.Snapshot {
	snapshot := plan.Snapshot{}
	for _, policy := range policies {
		for _, kind := range policy.Kinds() {
			if _, listed := snapshot[kind]; listed {
				continue
			}
			subjects, status := store.List(ctx, objects, store.Reducing(queries[kind].Selection, func(full client.Object) *plan.Subject {
				if visit != nil {
					visit(kind, full)
				}
				return plan.Reduce(full)
			}))
			snapshot[kind] = listing(kind, subjects, status)
		}
	}
	return snapshot
}

func listing(kind object.Kind, subjects []*plan.Subject, status store.Status) plan.Listing {
	switch status.Knowledge {
	case store.Known:
		return plan.NewListing(subjects...)
	case store.Incomplete: // The error names a file, and not the kind.
		return plan.Listing{Err: fmt.Errorf("cannot list %s: %w", queries[kind].Kind.Resource.GroupResource(), status.Err)}
	default:
		return plan.Listing{Err: status.Err}
	}
}

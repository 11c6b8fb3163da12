package stored

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/policy/rules"
)

//nolint:staticcheck // Deprecated, but still served.
var endpoints = store.NewKind[corev1.Endpoints, corev1.EndpointsList](object.Endpoints, corev1.SchemeGroupVersion, "endpoints")

var queries = subjectQueries(store.Services, store.Namespaces, endpoints, store.EndpointSlices, store.Pods, store.ServiceAccounts)

func subjectQueries(kinds ...*store.Kind) map[object.Kind]*store.Query[*rules.Subject] {
	byKind := map[object.Kind]*store.Query[*rules.Subject]{}
	for _, kind := range kinds {
		byKind[kind.Name] = store.Reducing(store.Selection{Kind: kind}, func(full client.Object) *rules.Subject { return rules.Reduce(full) })
	}
	return byKind
}

// Needs returns the queries that Current reads.
func Needs(policy *rules.Policy) (needs []store.Need) {
	for _, kind := range policy.Kinds() {
		needs = append(needs, queries[kind])
	}
	return needs
}

// Current returns what a store holds for the audit of a policy. It leaves out a kind whose first list has not ended.
func Current(view store.View, policy *rules.Policy) rules.Snapshot {
	snapshot := rules.Snapshot{}
	for _, kind := range policy.Kinds() {
		switch status := view.Status(queries[kind]); status.Knowledge {
		case store.Unread:
		case store.Known:
			snapshot[kind] = rules.NewListing(slices.Collect(queries[kind].All(view))...)
		default:
			snapshot[kind] = rules.Listing{Err: status.Err}
		}
	}
	return snapshot
}

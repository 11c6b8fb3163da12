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
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// +kubebuilder:rbac:groups="",resources=services;endpoints;pods;serviceaccounts;namespaces,verbs=list;watch
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=list;watch
// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingresses,verbs=list;watch
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=gateways;listenersets;httproutes;grpcroutes;tlsroutes;tcproutes;udproutes,verbs=list;watch
// +kubebuilder:rbac:groups=externaldns.k8s.io,resources=dnsendpoints,verbs=list;watch
// +kubebuilder:rbac:groups=traefik.io,resources=ingressroutes;ingressroutetcps,verbs=list;watch
// +kubebuilder:rbac:groups=networking.istio.io,resources=gateways;virtualservices,verbs=list;watch
// +kubebuilder:rbac:groups=route.openshift.io,resources=routes,verbs=list;watch

//nolint:staticcheck // Deprecated, but still served.
var endpoints = store.NewKind[corev1.Endpoints, corev1.EndpointsList](object.Endpoints, corev1.SchemeGroupVersion, "endpoints")

var queries = subjectQueries(append(hostKinds(), store.Namespaces, endpoints, store.EndpointSlices, store.Pods, store.ServiceAccounts))

// custom keeps a whole spec, since the source kinds decode only the fields that they publish.
type custom = store.Foreign[any, struct{}]

func hostKinds() (all []*store.Kind) {
	for _, name := range plan.KindsWithHosts() {
		kind := kinds.ByName[name].Watch.Kind
		if kind.Custom {
			kind = store.ForeignKind[any, struct{}](name, kind.Resource.Group, kind.Resource.Resource, kind.Versions...)
		}
		all = append(all, kind)
	}
	return all
}

func subjectQueries(all []*store.Kind) map[object.Kind]*store.Query[*plan.Subject] {
	byKind := map[object.Kind]*store.Query[*plan.Subject]{}
	for _, kind := range all {
		// The labels of a Namespace that no file defines are unknown, which an audit must say.
		selection := store.Selection{Kind: kind, SkipImplied: true}
		byKind[kind.Name] = store.Reducing(selection, func(full client.Object) *plan.Subject {
			if foreign, ok := full.(*custom); ok {
				return plan.ReduceCustom(kind.Name, foreign, foreign.Spec)
			}
			return plan.Reduce(full)
		})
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
	var needed []object.Kind
	for _, policy := range policies {
		needed = source.AppendNew(needed, policy.Kinds()...)
	}
	return ListKinds(ctx, objects, visit, needed)
}

// ListKinds is List for kinds that some policy could need.
func ListKinds(ctx context.Context, objects *store.Store, visit func(object.Kind, metav1.Object), needed []object.Kind) plan.Snapshot {
	snapshot := plan.Snapshot{}
	for _, kind := range needed {
		subjects, status := store.List(ctx, objects, store.Reducing(queries[kind].Selection, func(full client.Object) *plan.Subject {
			if visit != nil {
				visit(kind, full)
			}
			return queries[kind].Reduce(full)
		}))
		snapshot[kind] = listing(kind, subjects, status)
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

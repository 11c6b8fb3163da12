package source

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=list;watch

// The kinds that any other may look up. They claim nothing.
var (
	Namespaces     = &Kind{Watch: Query(store.Namespaces, reduceNamespace)}
	EndpointSlices = &Kind{Watch: sliceQuery()}
)

func reduceNamespace(full *corev1.Namespace) *Meta {
	return new(MetaOf(object.Namespace, &full.ObjectMeta))
}

// CompileSelector compiles a selector in a spec, where one that is left out selects everything.
func CompileSelector(written *metav1.LabelSelector) (labels.Selector, error) {
	return metav1.LabelSelectorAsSelector(cmp.Or(written, &metav1.LabelSelector{}))
}

// NamespaceMatches reports whether a selector matches a namespace. It looks that up only if the selector is not empty.
func NamespaceMatches(selector labels.Selector, name string, get func(object.Ref) Object) bool {
	if selector.Empty() {
		return true
	}
	namespace := get(object.Ref{Kind: object.Namespace, Name: name})
	return namespace != nil && selector.Matches(namespace.Metadata().Labels)
}

func sliceQuery() *store.Query[Object] {
	query := Query(store.EndpointSlices, reduceEndpointSlice)
	query.Parent = func(slice Object) string { return slice.(*EndpointSlice).Service }
	return query
}

// EndpointSlice is a discovery.k8s.io EndpointSlice. Its Meta has only Ref.
type EndpointSlice struct {
	Meta
	Service   string
	Endpoints []Endpoint
}

// Endpoint is one pod, or other backend, of a Service.
type Endpoint struct {
	Address, Hostname, Node string
	Ready                   bool
	// Serving is like Ready, but stays true while the pod terminates.
	Serving bool
}

func reduceEndpointSlice(full *discoveryv1.EndpointSlice) *EndpointSlice {
	slice := &EndpointSlice{
		Meta:    Meta{Ref: object.Ref{Kind: object.EndpointSlice, Namespace: Intern(full.Namespace), Name: full.Name}},
		Service: full.Labels[discoveryv1.LabelServiceName],
	}
	if full.AddressType == discoveryv1.AddressTypeFQDN {
		return slice
	}
	for _, endpoint := range full.Endpoints {
		if len(endpoint.Addresses) == 0 {
			continue
		}
		ready := ptr.Deref(endpoint.Conditions.Ready, true)
		slice.Endpoints = append(slice.Endpoints, Endpoint{
			Address:  endpoint.Addresses[0], // The API gives the others no meaning.
			Hostname: ptr.Deref(endpoint.Hostname, ""),
			Node:     Intern(ptr.Deref(endpoint.NodeName, "")),
			Ready:    ready,
			Serving:  ptr.Deref(endpoint.Conditions.Serving, ready),
		})
	}
	return slice
}

package controller

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/ownership/reserved"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
	"github.com/portico-k8s/portico/internal/source/node"
)

// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingresses,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=configmaps;services;namespaces;nodes,verbs=list;watch
// +kubebuilder:rbac:groups=portico.dev,resources=exposurepolicies,verbs=list;watch

// queries keep more of an Ingress and a Service than DNS does. The store fills both from one watch.
var queries = source.Queries{
	object.Namespace: kinds.Queries[object.Namespace],
	object.Node:      kinds.Queries[object.Node],
	object.Ingress:   source.Query(store.Ingresses, haproxy.ReduceIngress),
	object.Service:   source.Query(store.Services, haproxy.ReduceService),
	object.ConfigMap: declaringConfigMaps(),
}

func declaringConfigMaps() *store.Query[source.Object] {
	query := source.Query(store.ConfigMaps, haproxy.ReduceConfigMap)
	query.LabelSelector = haproxy.DeclaringLabel
	return query
}

// kindsFor returns the kinds that a Router's spec calls for.
func kindsFor(spec *v1alpha1.RouterSpec) (kinds []object.Kind) {
	declared := spec.HAProxy != nil && spec.HAProxy.Declared != nil
	if declared {
		kinds = append(kinds, object.ConfigMap, object.Service)
	}
	if declared || spec.BGP != nil {
		kinds = append(kinds, object.Node)
	}
	if spec.HAProxy != nil && spec.HAProxy.Ingresses != nil {
		kinds = append(kinds, object.Ingress)
		if selection := spec.HAProxy.Ingresses.Select; selection != nil && selection.NamespaceSelector != nil {
			kinds = append(kinds, object.Namespace)
		}
	}
	return kinds
}

// obeysPolicies reports whether the Router mirrors Ingresses, whose hosts an ExposurePolicy may reserve.
func (s *syncer) obeysPolicies() bool { return slices.Contains(s.needs(), object.Ingress) }

// queries returns all that the syncer reads.
func (s *syncer) queries() []store.Need {
	if s.obeysPolicies() {
		return append(queries.Needs(s.needs()...), s.policies.Needs()...)
	}
	return queries.Needs(s.needs()...)
}

// statuses returns the status of each kind that the syncer reads. Of two queries for Namespaces, one that is not known counts.
func (s *syncer) statuses(view store.View) map[object.Kind]store.Status {
	statuses := map[object.Kind]store.Status{}
	if s.obeysPolicies() {
		statuses = s.policies.Statuses(view)
	}
	for _, kind := range s.needs() {
		if other, read := statuses[kind]; !read || other.Knowledge == store.Known {
			statuses[kind] = view.Status(queries[kind])
		}
	}
	return statuses
}

// snapshot returns the objects of the needed kinds, or nil until the first read of each has ended.
func (s *syncer) snapshot(view store.View) *haproxy.Objects {
	objects := &haproxy.Objects{
		Services: map[object.Ref]*haproxy.Service{}, Namespaces: map[string]labels.Labels{}, Unknown: map[object.Kind]string{},
	}
	for kind, status := range s.statuses(view) {
		switch {
		case status.Knowledge == store.Unread:
			return nil
		case status.Settling:
			objects.Unknown[haproxy.UnsettledFiles] = status.Cause()
		case status.Knowledge != store.Known:
			objects.Unknown[kind] = status.Cause()
		}
	}
	if cause := cmp.Or(objects.Unknown[object.Ingress], objects.Unknown[object.Namespace], objects.Unknown[object.ExposurePolicy]); cause != "" {
		objects.Unknown[object.Ingress] = cause // None of them can be judged.
	}
	for _, kind := range s.needs() {
		if objects.Unknown[kind] != "" {
			continue
		}
		for one := range queries.In(view).All(kind) {
			add(objects, one)
		}
	}
	objects.Policies = detached(s.policies.Policies, objects.Ingresses)
	slices.SortFunc(objects.ConfigMaps, byAge)
	slices.SortFunc(objects.Ingresses, byAge)
	slices.SortFunc(objects.Nodes, byAge)
	return objects
}

// detached copies the labels that the Ingresses need, since a plan is made after the store is let go.
func detached(policies reserved.Policies, ingresses []*haproxy.Ingress) reserved.Policies {
	known := map[string]map[string]string{}
	for _, ingress := range ingresses {
		known[ingress.Ref.Namespace] = policies.Labels(ingress.Ref.Namespace)
	}
	policies.Labels = func(namespace string) map[string]string { return known[namespace] }
	return policies
}

func add(objects *haproxy.Objects, one source.Object) {
	switch one := one.(type) {
	case *haproxy.ConfigMap:
		objects.ConfigMaps = append(objects.ConfigMaps, one)
	case *haproxy.Ingress:
		objects.Ingresses = append(objects.Ingresses, one)
	case *haproxy.Service:
		objects.Services[one.Ref] = one
	case *node.Node:
		objects.Nodes = append(objects.Nodes, one)
	case *source.Meta:
		objects.Namespaces[one.Ref.Name] = one.Labels
	}
}

func byAge[T source.Object](a, b T) int {
	return cmp.Or(cmp.Compare(a.Metadata().Created, b.Metadata().Created), a.Metadata().Ref.Compare(b.Metadata().Ref))
}

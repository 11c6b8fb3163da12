package controller

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
	"github.com/portico-k8s/portico/internal/source/node"
)

// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingresses,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=configmaps;services;namespaces;nodes,verbs=list;watch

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

// snapshot returns the objects of the needed kinds, or nil until the first read of each has ended.
func snapshot(view source.View, needs []object.Kind) *haproxy.Objects {
	objects := &haproxy.Objects{
		Services: map[object.Ref]*haproxy.Service{}, Namespaces: map[string]labels.Labels{}, Unknown: map[object.Kind]string{},
	}
	for _, kind := range needs {
		switch status := view.Status(kind); {
		case status.Knowledge == store.Unread:
			return nil
		case status.Settling:
			objects.Unknown[haproxy.UnsettledFiles] = status.Cause()
		case status.Knowledge != store.Known:
			objects.Unknown[kind] = status.Cause()
			continue
		}
		for one := range view.All(kind) {
			add(objects, one)
		}
	}
	if cause := objects.Unknown[object.Namespace]; cause != "" && objects.Unknown[object.Ingress] == "" {
		objects.Ingresses, objects.Unknown[object.Ingress] = nil, cause // None of them can be judged.
	}
	slices.SortFunc(objects.ConfigMaps, byAge)
	slices.SortFunc(objects.Ingresses, byAge)
	slices.SortFunc(objects.Nodes, byAge)
	return objects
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

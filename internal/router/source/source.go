// Package source fills an inventory with the objects that frontends, backends and neighbours are made of.
// It keeps more of an Ingress and a Service than DNS does, so the two never share one.
package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/inventory"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/router/haproxy"
)

// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingresses,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=configmaps;services;namespaces;nodes,verbs=list;watch

// Kinds are all that this package reads.
var Kinds = map[object.Kind]inventory.KindInfo{
	object.Namespace: inventory.Kinds[object.Namespace],
	object.Node:      inventory.Kinds[object.Node],
	object.Ingress:   reducing(inventory.Kinds[object.Ingress], haproxy.ReduceIngress),
	object.Service:   reducing(inventory.Kinds[object.Service], haproxy.ReduceService),
	object.ConfigMap: reducing(inventory.KindInfo{
		Resource:      corev1.SchemeGroupVersion.WithResource("configmaps"),
		LabelSelector: haproxy.DeclaringLabel,
		New:           func() runtime.Object { return &corev1.ConfigMap{} },
		NewList:       func() runtime.Object { return &corev1.ConfigMapList{} },
	}, haproxy.ReduceConfigMap),
}

func reducing[Full *networkingv1.Ingress | *corev1.Service | *corev1.ConfigMap, Kept inventory.Object](info inventory.KindInfo, reduce func(Full) Kept) inventory.KindInfo {
	info.Reduce = func(full runtime.Object) inventory.Object { return reduce(full.(Full)) }
	return info
}

// Needs returns the kinds that a Router's spec calls for.
func Needs(spec *v1alpha1.RouterSpec) map[object.Kind]bool {
	needs := map[object.Kind]bool{}
	if spec.BGP != nil {
		needs[object.Node] = true
	}
	if spec.HAProxy != nil && spec.HAProxy.Declared != nil {
		needs[object.ConfigMap], needs[object.Service], needs[object.Node] = true, true, true
	}
	if spec.HAProxy != nil && spec.HAProxy.Ingresses != nil {
		needs[object.Ingress] = true
		if selection := spec.HAProxy.Ingresses.Select; selection != nil && selection.NamespaceSelector != nil {
			needs[object.Namespace] = true
		}
	}
	return needs
}

// Load lists kinds once, from a cluster or from files. Those that can be listed are replaced in one step.
func Load(ctx context.Context, reader client.Reader, inv *inventory.Inventory, kinds map[object.Kind]bool) {
	listed := map[object.Kind][]inventory.Object{}
	for kind := range kinds {
		if objects, err := list(ctx, reader, kind); err != nil {
			inv.Fail(kind, strings.ReplaceAll(err.Error(), "\n", "; "))
		} else {
			listed[kind] = objects
		}
	}
	if _, ok := listed[object.Namespace]; ok {
		// Files need not define the namespaces that they use.
		for _, ingress := range listed[object.Ingress] {
			ref := object.Ref{Kind: object.Namespace, Name: ingress.Metadata().Ref.Namespace}
			if !slices.ContainsFunc(listed[object.Namespace], func(one inventory.Object) bool { return one.Metadata().Ref == ref }) {
				listed[object.Namespace] = append(listed[object.Namespace], &inventory.Meta{Ref: ref, Labels: inventory.Pairs{corev1.LabelMetadataName, ref.Name}})
			}
		}
	}
	inv.Replace(inventory.Status{Knowledge: inventory.Known}, listed)
}

func list(ctx context.Context, reader client.Reader, kind object.Kind) (objects []inventory.Object, err error) {
	selector, err := labels.Parse(Kinds[kind].LabelSelector)
	if err != nil {
		return nil, err
	}
	all := Kinds[kind].NewList().(client.ObjectList)
	if err := reader.List(ctx, all, client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return nil, err
	}
	err = meta.EachListItem(all, func(full runtime.Object) error {
		// No API server has checked what comes from files, and these names go into marks and into haproxy.cfg.
		written := full.(metav1.Object)
		if len(validation.IsDNS1123Subdomain(written.GetName())) > 0 || (written.GetNamespace() != "" && len(validation.IsDNS1123Label(written.GetNamespace())) > 0) {
			return fmt.Errorf("%s %q is not a valid name; use lower-case letters, digits, hyphens and dots", kind, written.GetNamespace()+"/"+written.GetName())
		}
		if kind == object.Namespace {
			written.SetLabels(labels.Merge(written.GetLabels(), labels.Set{corev1.LabelMetadataName: written.GetName()}))
		}
		objects = append(objects, Kinds[kind].Reduce(full))
		return nil
	})
	return objects, err
}

// Snapshot returns the objects of the needed kinds, or nil until the first read of each has ended.
func Snapshot(view inventory.View, needs map[object.Kind]bool) *haproxy.Objects {
	objects := &haproxy.Objects{
		Services: map[object.Ref]*haproxy.Service{}, Namespaces: map[string]labels.Labels{}, Unknown: map[object.Kind]string{},
	}
	for kind := range needs {
		switch status := view.Status(kind); status.Knowledge {
		case inventory.Unread:
			return nil
		case inventory.Known:
			for one := range view.All(kind) {
				add(objects, one)
			}
		default:
			objects.Unknown[kind] = status.Cause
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

func add(objects *haproxy.Objects, one inventory.Object) {
	switch one := one.(type) {
	case *haproxy.ConfigMap:
		objects.ConfigMaps = append(objects.ConfigMaps, one)
	case *haproxy.Ingress:
		objects.Ingresses = append(objects.Ingresses, one)
	case *haproxy.Service:
		objects.Services[one.Ref] = one
	case *inventory.Node:
		objects.Nodes = append(objects.Nodes, one)
	case *inventory.Meta:
		objects.Namespaces[one.Ref.Name] = one.Labels
	}
}

func byAge[T inventory.Object](a, b T) int {
	return cmp.Or(cmp.Compare(a.Metadata().Created, b.Metadata().Created), a.Metadata().Ref.Compare(b.Metadata().Ref))
}

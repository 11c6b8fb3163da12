package manifest

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// clusterScoped are the kinds without a namespace that Portico reads, apart from its own.
var clusterScoped = []string{
	"Namespace", "Node", "IngressClass", "GatewayClass", "ClusterRole", "ClusterRoleBinding", "CustomResourceDefinition",
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
}

// Client reads a Set as it would a cluster to which the Set was applied. Kubernetes' own kinds get no defaults.
type Client struct {
	scheme *runtime.Scheme
	byKind map[schema.GroupKind][]Object
	// incomplete, when set, is why an object that is not here may exist all the same.
	incomplete error
}

// NewClient puts the objects that name no namespace, and need one, into "default".
func NewClient(set Set, scheme *runtime.Scheme) *Client {
	c := &Client{scheme: scheme, byKind: map[schema.GroupKind][]Object{}, incomplete: errors.Join(set.Errors...)}
	for _, object := range set.Objects {
		if object.GVK.Group == v1alpha1.GroupVersion.Group || slices.Contains(clusterScoped, object.GVK.Kind) {
			object.Namespace = ""
		} else if object.Namespace == "" {
			object.Namespace = metav1.NamespaceDefault
		}
		c.byKind[object.GVK.GroupKind()] = append(c.byKind[object.GVK.GroupKind()], object)
	}
	return c
}

// Get implements client.Reader. While a file is broken, no object is reported as not found.
func (c *Client) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	kind, err := apiutil.GVKForObject(into, c.scheme)
	if err != nil {
		return err
	}
	for _, object := range c.byKind[kind.GroupKind()] {
		if object.Namespace == key.Namespace && object.Name == key.Name {
			return object.decodeAs(kind, into)
		}
	}
	if c.incomplete != nil {
		return c.incomplete
	}
	return apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, key.Name)
}

// List implements client.Reader, by namespace and labels, in one page. While a file is broken, it
// fills the list with what could be read and also returns an error.
func (c *Client) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	kind, err := apiutil.GVKForObject(list, c.scheme)
	if err != nil {
		return err
	}
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	wanted := (&client.ListOptions{LabelSelector: labels.Everything()}).ApplyOptions(options)
	if wanted.FieldSelector != nil {
		return errors.New("files cannot be listed by field")
	}
	slice, err := meta.GetItemsPtr(list)
	if err != nil {
		return err
	}
	var items []runtime.Object
	failures := []error{c.incomplete}
	for _, object := range c.byKind[kind.GroupKind()] {
		if wanted.Namespace != "" && object.Namespace != wanted.Namespace {
			continue
		}
		item := reflect.New(reflect.TypeOf(slice).Elem().Elem()).Interface().(client.Object)
		if err := object.decodeAs(kind, item); err != nil {
			failures = append(failures, err)
		} else if wanted.LabelSelector.Matches(labels.Set(item.GetLabels())) {
			items = append(items, item)
		}
	}
	return errors.Join(append(failures, meta.SetList(list, items))...)
}

func (o Object) decodeAs(kind schema.GroupVersionKind, into client.Object) error {
	if o.GVK != kind {
		return o.Errorf("apiVersion %s is not supported; use %s", o.GVK.GroupVersion(), kind.GroupVersion())
	}
	if err := o.Decode(into); err != nil {
		return err
	}
	into.SetNamespace(o.Namespace)
	return nil
}

package manifest

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Client reads a Set as it would a cluster to which the Set was applied. Kubernetes' own kinds get no defaults.
type Client struct {
	scheme *runtime.Scheme
	byKind map[schema.GroupKind][]Object
	// incomplete, when set, is why an object that is not here may exist all the same.
	incomplete error
}

// NewClient indexes a Set.
func NewClient(set Set, scheme *runtime.Scheme) *Client {
	c := &Client{scheme: scheme, byKind: map[schema.GroupKind][]Object{}, incomplete: errors.Join(set.Errors...)}
	for _, object := range set.Objects {
		c.byKind[object.GVK.GroupKind()] = append(c.byKind[object.GVK.GroupKind()], object)
	}
	return c
}

// OfKind returns the objects of a kind that are written in one of these versions, and why there may be more.
func (c *Client) OfKind(kind schema.GroupVersionKind, versions []string) (objects []Object, incomplete error) {
	failures := []error{c.incomplete}
	for _, written := range slices.SortedFunc(maps.Keys(c.byKind), compareKinds) {
		if (written.Group != kind.Group && written.Group != "extensions") || !resembles(written.Kind, kind.Kind) {
			continue
		}
		for _, object := range c.byKind[written] {
			switch {
			case written.Kind != kind.Kind:
				failures = append(failures, object.Errorf("%w", misspelt(object.GVK, kind.Kind)))
			case written.Group != kind.Group || !slices.Contains(versions, object.GVK.Version):
				failures = append(failures, object.unsupported(kind))
			default:
				objects = append(objects, object)
			}
		}
	}
	return objects, errors.Join(failures...)
}

func compareKinds(a, b schema.GroupKind) int { return strings.Compare(a.String(), b.String()) }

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
		return o.unsupported(kind)
	}
	return o.DecodeApplied(into)
}

func (o Object) unsupported(wanted schema.GroupVersionKind) error {
	return o.Errorf("apiVersion %s is not supported; use %s", o.GVK.GroupVersion(), wanted.GroupVersion())
}

package manifest

import (
	"context"
	"errors"
	"iter"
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
	byKind map[schema.GroupKind][]*Object
	// kinds are the keys of byKind, in the order of the files.
	kinds []schema.GroupKind
	// incomplete, when set, is why an object that is not here may exist all the same.
	incomplete error
	// conflicts are the errors that bear on one object each.
	conflicts []*Error
}

// NewClient indexes a Set, whose objects must not change afterwards.
func NewClient(set Set, scheme *runtime.Scheme) *Client {
	c := &Client{scheme: scheme, byKind: map[schema.GroupKind][]*Object{}}
	var failures []error
	for _, err := range set.Errors {
		if fault, is := errors.AsType[*Error](err); is && fault.First != "" {
			c.conflicts = append(c.conflicts, fault)
		} else {
			failures = append(failures, err)
		}
	}
	for _, unread := range set.Unread {
		if (!set.Waived || unread.Unwaivable) && !set.asWritten {
			failures = append(failures, unread)
		}
	}
	c.incomplete = Join(failures...)
	for i := range set.Objects {
		object := &set.Objects[i]
		kind := object.GVK.GroupKind()
		if c.byKind[kind] == nil {
			c.kinds = append(c.kinds, kind)
		}
		c.byKind[kind] = append(c.byKind[kind], object)
	}
	return c
}

// ofKind yields the objects of a kind. One whose kind is misspelt, or whose apiVersion is not among these, comes with an error.
func (c *Client) ofKind(kind schema.GroupVersionKind, versions ...string) iter.Seq2[*Object, error] {
	return func(yield func(*Object, error) bool) {
		for _, written := range c.kinds {
			if (written.Group != kind.Group && written.Group != "extensions") || !resembles(written.Kind, kind.Kind) {
				continue
			}
			for _, object := range c.byKind[written] {
				var err error
				switch {
				case written.Kind != kind.Kind:
					err = object.Errorf("%w", misspelt(object.GVK, kind.Kind))
				case written.Group != kind.Group || !slices.Contains(versions, object.GVK.Version):
					err = object.Errorf("apiVersion %s is not supported; use %s", object.GVK.GroupVersion(), kind.GroupVersion())
				}
				if !yield(object, err) {
					return
				}
			}
		}
	}
}

// failuresOf returns why the objects of a kind may not be all, or not the right ones.
func (c *Client) failuresOf(kind schema.GroupVersionKind) []error {
	failures := []error{c.incomplete}
	for _, conflict := range c.conflicts {
		if conflict.kind == kind.GroupKind() {
			failures = append(failures, conflict)
		}
	}
	return failures
}

// OfKind returns the objects of a kind that are written in one of these versions, and why there may be more.
func (c *Client) OfKind(kind schema.GroupVersionKind, versions []string) (objects []Object, incomplete error) {
	failures := c.failuresOf(kind)
	objects = slices.Grow(objects, len(c.byKind[kind.GroupKind()]))
	for object, err := range c.ofKind(kind, versions...) {
		if err != nil {
			failures = append(failures, err)
		} else {
			objects = append(objects, *object)
		}
	}
	return objects, Join(failures...)
}

// Get implements client.Reader. While a file is broken, no object is reported as not found.
func (c *Client) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	kind, err := apiutil.GVKForObject(into, c.scheme)
	if err != nil {
		return err
	}
	for object, err := range c.ofKind(kind, kind.Version) {
		if object.Namespace != key.Namespace || object.Name != key.Name {
			continue
		}
		if err != nil {
			return err
		}
		return object.Decode(into)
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
	failures := c.failuresOf(kind)
	for object, err := range c.ofKind(kind, kind.Version) {
		if wanted.Namespace != "" && object.Namespace != wanted.Namespace {
			continue
		}
		item := reflect.New(reflect.TypeOf(slice).Elem().Elem()).Interface().(client.Object)
		if err == nil {
			err = object.Decode(item)
		}
		if err != nil {
			failures = append(failures, err)
		} else if wanted.LabelSelector.Matches(labels.Set(item.GetLabels())) {
			items = append(items, item)
		}
	}
	return Join(append(failures, meta.SetList(list, items))...)
}

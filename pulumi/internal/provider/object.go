package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

const fieldManager = "pulumi-portico"

var crdResource = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

// objectType reads and writes the resources that are one Kubernetes object each.
type objectType struct {
	resource schema.GroupVersionResource
	kind     string
	// body returns the fields of the object besides its kind and its metadata.
	body func(inputs fields) fields
}

func (o objectType) client(c *call, inputs fields) dynamic.ResourceInterface {
	return c.api.Resource(o.resource).Namespace(at[string](inputs, "namespace"))
}

func (o objectType) title(inputs fields) string { return o.kind + " " + at[string](inputs, "name") }

func (o objectType) manifest(inputs fields) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: o.body(inputs)}
	object.Object["metadata"] = fields{"name": inputs["name"], "labels": inputs["labels"], "annotations": inputs["annotations"]}
	object.SetGroupVersionKind(o.resource.GroupVersion().WithKind(o.kind))
	return object
}

// isAbsent is true only if the API server itself says so. A proxy's 404, or an unserved kind's, says nothing.
func isAbsent(err error) bool {
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)
}

func (o objectType) lacksCRD(ctx context.Context, c *call, err error) bool {
	if o.resource.Group == "" || !apierrors.IsNotFound(err) {
		return false
	}
	_, err = c.api.Resource(crdResource).Get(ctx, o.resource.GroupResource().String(), metav1.GetOptions{})
	return isAbsent(err)
}

// get returns nil for an object that is certainly gone.
func (o objectType) get(ctx context.Context, c *call, inputs fields) (*unstructured.Unstructured, error) {
	live, err := o.client(c, inputs).Get(ctx, at[string](inputs, "name"), metav1.GetOptions{})
	if err != nil && !isAbsent(err) && !o.lacksCRD(ctx, c, err) {
		return nil, fmt.Errorf("reading %s: %w", o.title(inputs), err)
	}
	return live, nil
}

// getOwn is get, and fails if the object has another UID than the one in the state.
func (o objectType) getOwn(ctx context.Context, c *call, state fields) (*unstructured.Unstructured, error) {
	live, err := o.get(ctx, c, state)
	if live != nil && string(live.GetUID()) != state["uid"] {
		return nil, namesake(o.title(state))
	}
	return live, err
}

func namesake(title string) error {
	return fmt.Errorf("this cluster's %s is not the one in the stack, and is left alone; "+
		"check the provider's kubeconfig and context, or run `pulumi refresh` to manage this one", title)
}

func (o objectType) post(ctx context.Context, c *call, inputs fields) (*unstructured.Unstructured, error) {
	options := metav1.CreateOptions{FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict}
	live, err := o.client(c, inputs).Create(ctx, o.manifest(inputs), options)
	switch {
	case apierrors.IsAlreadyExists(err):
		return nil, c.alreadyExists(o.title(inputs), inputs)
	case o.lacksCRD(ctx, c, err):
		return nil, fmt.Errorf("the cluster has no kind %s; add an Installation and name it in dependsOn, or install Portico first", o.kind)
	}
	return live, err
}

func (c *call) alreadyExists(title string, inputs fields) error {
	return fmt.Errorf("%s already exists, and is left alone; to manage it here, run `pulumi import %s %s %s`", title, c.urn.Type(), c.urn.Name(), c.id(inputs))
}

// patch writes what the diff showed and no more, so fields that others set or changed stay.
func (o objectType) patch(ctx context.Context, c *call, before, after fields) (*unstructured.Unstructured, error) {
	live, err := o.getOwn(ctx, c, before)
	if err != nil {
		return nil, err
	} else if live == nil {
		return nil, fmt.Errorf("%s is gone; run `pulumi up --refresh` to make it again", o.title(before))
	}
	wanted := o.manifest(after)
	wanted.SetUID(live.GetUID()) // In the patch it is a precondition.
	from, fromErr := json.Marshal(o.manifest(before))
	to, toErr := json.Marshal(wanted)
	patch, err := jsonpatch.CreateMergePatch(from, to)
	if err := errors.Join(fromErr, toErr, err); err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict}
	return o.client(c, after).Patch(ctx, live.GetName(), types.MergePatchType, patch, options)
}

func (o objectType) delete(ctx context.Context, c *call, state fields) error {
	live, err := o.getOwn(ctx, c, state)
	if live == nil {
		return err
	}
	uid := live.GetUID()
	if err := o.client(c, state).Delete(ctx, live.GetName(), *metav1.NewPreconditionDeleteOptions(string(uid))); err != nil && !isAbsent(err) {
		return err
	}
	return c.await(ctx, o.title(state)+" to go", "", func(ctx context.Context) (string, error) {
		live, err := o.get(ctx, c, state)
		if live == nil || live.GetUID() != uid {
			return "", err
		}
		obstacle := "it is held by " + strings.Join(live.GetFinalizers(), ", ")
		if ready := condition(live, "Ready"); ready != nil && ready.Status != metav1.ConditionTrue {
			obstacle += "; " + ready.Reason + ": " + ready.Message
		}
		return obstacle, nil
	})
}

// follow updates those entries of the map inputs[key] that it has already. The others belong to someone else.
func follow(inputs fields, key string, live map[string]string) {
	stated := at[fields](inputs, key)
	for name := range stated {
		if value, present := live[name]; present {
			stated[name] = value
		} else {
			delete(stated, name)
		}
	}
}

func followMetadata(inputs fields, live *unstructured.Unstructured) {
	follow(inputs, "labels", live.GetLabels())
	follow(inputs, "annotations", live.GetAnnotations())
}

func condition(live *unstructured.Unstructured, name string) *metav1.Condition {
	for _, item := range at[[]any](live.Object, "status", "conditions") {
		if found, _ := item.(fields); found["type"] == name {
			return &metav1.Condition{
				Status: metav1.ConditionStatus(at[string](found, "status")), Reason: at[string](found, "reason"),
				Message: at[string](found, "message"), ObservedGeneration: at[int64](found, "observedGeneration"),
			}
		}
	}
	return nil
}

// mutable is part of the behaviour of a resource in which only the identity cannot change.
type mutable struct{}

func (mutable) refuses(_, _ fields) bool     { return false }
func (mutable) holdsImmutable([]string) bool { return false }

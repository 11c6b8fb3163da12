package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/manifest"
)

const ingressController = "IngressController"

// kind is one of Portico's kinds. Its defaults, its checks and its immutable fields all come from its CRD.
type kind struct {
	objectType

	schema *structural.Structural
	rules  func() *cel.Validator
}

func newKind(crd *apiextensionsv1.CustomResourceDefinition) (*kind, error) {
	version := crd.Spec.Versions[0]
	var source apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &source, nil); err != nil {
		return nil, err
	}
	root, err := structural.NewStructural(&source)
	return &kind{
		objectType: objectType{
			resource: schema.GroupVersionResource{Group: crd.Spec.Group, Version: version.Name, Resource: crd.Spec.Names.Plural},
			kind:     crd.Spec.Names.Kind,
			body:     func(inputs fields) fields { return fields{"spec": inputs["spec"]} },
		},
		schema: root,
		rules:  sync.OnceValue(func() *cel.Validator { return cel.NewValidator(root, true, celconfig.PerCallLimit) }),
	}, err
}

func (k *kind) identity() []string { return []string{"name"} }

func (k *kind) complete(inputs fields) {
	fillIn(inputs, fields{"spec": fields{}, "labels": fields{}, "annotations": fields{}, "waitForReady": true})
	defaulting.Default(inputs["spec"], new(k.schema.Properties["spec"]))
}

func (k *kind) validate(inputs fields) error {
	text, err := json.Marshal(k.manifest(inputs))
	if err != nil {
		return err
	}
	if err := errors.Join(manifest.Read([]string{"-"}, bytes.NewReader(text)).Errors...); err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "standard input: "))
	}
	return nil
}

// refuses runs the CRD's rules with and without an old object. Errors that only the first run finds come from the change.
func (k *kind) refuses(before, after fields) bool {
	object := k.manifest(after).Object
	onCreate, _ := k.rules().Validate(context.Background(), nil, k.schema, object, nil, celconfig.RuntimeCELCostBudget)
	onUpdate, _ := k.rules().Validate(context.Background(), nil, k.schema, object, k.manifest(before).Object, celconfig.RuntimeCELCostBudget)
	return len(onUpdate) > len(onCreate)
}

func (k *kind) holdsImmutable(path []string) bool {
	node := *k.schema
	for _, key := range path {
		node = node.Properties[key]
	}
	return hasTransitionRule(node)
}

func hasTransitionRule(node structural.Structural) bool {
	for _, rule := range node.XValidations {
		if strings.Contains(rule.Rule, "oldSelf") {
			return true
		}
	}
	for _, child := range node.Properties {
		if hasTransitionRule(child) {
			return true
		}
	}
	return false
}

// excludes looks for something that only one object can own. A second object would wait for it until the time-out.
func (k *kind) excludes(before, after fields) bool {
	keeps := func(path ...string) bool {
		held := at[any](at[fields](before, "spec"), path...)
		return held != nil && reflect.DeepEqual(held, at[any](at[fields](after, "spec"), path...))
	}
	switch k.kind {
	case "ClusterDNS":
		return keeps("configMap")
	case ingressController:
		onHost := at[string](after, "spec", "publish", "type") == string(v1alpha1.PublishHostNetwork) && keeps("publish", "type")
		return onHost || keeps("className") || keeps("publish", "serviceName") || keeps("publish", "addresses") || keeps("publish", "nodePorts")
	}
	return false
}

// checkReplacement keeps a new load balancer from being open to all because the old one's ranges were not in the spec.
func (k *kind) checkReplacement(ctx context.Context, c *call, before, after fields) error {
	publish := at[fields](after, "spec", "publish")
	if k.kind != ingressController || publish["type"] != string(v1alpha1.PublishLoadBalancer) || publish["allowedSourceRanges"] != nil {
		return nil
	}
	if err := c.connect(); err != nil {
		return err
	}
	live, err := k.get(ctx, c, before)
	if live == nil {
		return err
	}
	if ranges := at[[]any](live.Object, "status", "allowedSourceRanges"); len(ranges) > 0 {
		return fmt.Errorf("this change replaces the load balancer, which admits only the ranges in status.allowedSourceRanges of %s; "+
			"copy them to spec.publish.allowedSourceRanges, or write 0.0.0.0/0 there to open the new one up", k.title(before))
	}
	return nil
}

func (k *kind) create(ctx context.Context, c *call, inputs fields) (fields, error) {
	live, err := k.post(ctx, c, inputs)
	if err != nil {
		return nil, err
	}
	return k.awaitReady(ctx, c, inputs, live)
}

func (k *kind) update(ctx context.Context, c *call, before, after fields) (fields, error) {
	live, err := k.patch(ctx, c, before, after)
	if err != nil {
		return nil, err
	}
	return k.awaitReady(ctx, c, after, live)
}

func (k *kind) awaitReady(ctx context.Context, c *call, inputs fields, latest *unstructured.Unstructured) (fields, error) {
	if !at[bool](inputs, "waitForReady") {
		return k.observe(latest), nil
	}
	err := c.await(ctx, k.title(inputs)+" to be Ready", unready(latest), func(ctx context.Context) (string, error) {
		live, err := k.get(ctx, c, inputs)
		if err != nil {
			return "", err
		} else if live == nil || live.GetUID() != latest.GetUID() || live.GetDeletionTimestamp() != nil {
			return "", errVanished
		}
		latest = live
		return unready(live), nil
	})
	return k.observe(latest), err
}

// unready says what keeps an object from being Ready. A condition that is about an earlier spec does not count.
func unready(live *unstructured.Unstructured) string {
	ready := condition(live, v1alpha1.ConditionReady)
	switch {
	case ready == nil || cmp.Or(ready.ObservedGeneration, at[int64](live.Object, "status", "observedGeneration")) < live.GetGeneration():
		return "Portico has not reported on this spec yet, which takes a running operator with this kind's part enabled"
	case ready.Status != metav1.ConditionTrue:
		return ready.Reason + ": " + ready.Message
	}
	return ""
}

func (k *kind) observe(live *unstructured.Unstructured) fields {
	observed := fields{"uid": string(live.GetUID()), "status": k.known(live, "status")}
	if k.kind == ingressController {
		observed["address"] = ""
		if addresses := at[[]any](live.Object, "status", "addresses"); len(addresses) > 0 {
			observed["address"] = addresses[0]
		}
	}
	return observed
}

// known returns the spec or the status without the fields of a newer CRD, which no program could name.
func (k *kind) known(live *unstructured.Unstructured, key string) fields {
	part := clone(at[fields](live.Object, key))
	pruning.Prune(part, new(k.schema.Properties[key]), false)
	return part
}

func (k *kind) read(ctx context.Context, c *call, inputs fields) (fields, error) {
	live, err := k.get(ctx, c, inputs)
	if live == nil {
		return nil, err
	}
	followMetadata(inputs, live)
	spec := k.known(live, "spec")
	dropDefaults(spec, inputs["spec"], k.schema.Properties["spec"])
	if len(spec) > 0 || inputs["spec"] != nil {
		inputs["spec"] = spec
	}
	if obstacle := unready(live); obstacle != "" {
		return k.observe(live), errors.New(obstacle)
	}
	return k.observe(live), nil
}

// dropDefaults takes out of live the defaults that the program did not state.
func dropDefaults(live, stated any, node structural.Structural) {
	switch live := live.(type) {
	case fields:
		stated, _ := stated.(fields)
		for key, child := range node.Properties {
			dropDefaults(live[key], stated[key], child)
			if stated[key] == nil && reflect.DeepEqual(live[key], child.Default.Object) {
				delete(live, key)
			}
		}
	case []any:
		stated, _ := stated.([]any)
		stated = append(stated, make([]any, len(live))...)
		for i, item := range live {
			dropDefaults(item, stated[i], *node.Items)
		}
	}
}

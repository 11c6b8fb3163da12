package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
)

const defaultNamespace = "portico-system"

// behaviour is what sets one type of resource apart. Its methods see no marks of secrecy.
// Where create or update returns both outputs and an error, the write was made and the resource stays in the state.
type behaviour interface {
	// identity names the inputs that make up the ID.
	identity() []string
	// complete fills in the defaults.
	complete(inputs fields)
	validate(inputs fields) error
	// refuses says whether the API server would refuse to turn before into after.
	refuses(before, after fields) bool
	// holdsImmutable says whether the object at a path has a field that cannot change.
	holdsImmutable(path []string) bool
	// excludes says whether after cannot work while before exists, though their IDs differ.
	excludes(before, after fields) bool
	// checkReplacement fails if replacing before with after would do harm.
	checkReplacement(ctx context.Context, c *call, before, after fields) error

	create(ctx context.Context, c *call, inputs fields) (observed fields, err error)
	update(ctx context.Context, c *call, before, after fields) (observed fields, err error)
	// read brings inputs into line with the cluster. It returns nothing if the resource is certainly gone.
	// An error that comes with outputs says why the resource is not ready.
	read(ctx context.Context, c *call, inputs fields) (observed fields, err error)
	delete(ctx context.Context, c *call, state fields) error
}

func (t *resourceType) completed(inputs resource.PropertyMap) fields {
	result := plainFields(inputs)
	t.complete(result)
	return result
}

func (t *resourceType) id(inputs fields) resource.ID {
	var parts []string
	for _, key := range t.identity() {
		parts = append(parts, at[string](inputs, key))
	}
	return resource.ID(strings.Join(parts, "/"))
}

// conceal marks what is secret in the schema or in any of the models.
func (t *resourceType) conceal(values fields, models ...resource.PropertyMap) resource.PropertyMap {
	properties := resource.NewPropertyMapFromMap(values)
	for _, model := range models {
		concealLike(properties, model)
	}
	for key, value := range properties {
		if t.Inputs[key].Secret {
			properties[key] = makeSecret(value)
		}
	}
	return properties
}

func (c *call) outputs(inputs, observed fields, models ...resource.PropertyMap) resource.PropertyMap {
	values := clone(inputs)
	c.complete(values)
	maps.Copy(values, observed)
	outputs := c.conceal(values, models...)
	if outputs["spec"].ContainsSecrets() { // A status repeats parts of the spec, in any form.
		outputs["status"] = makeSecret(outputs["status"])
	}
	if address := at[string](values, "address"); c.redactor.Replace(address) != address {
		outputs["address"] = makeSecret(outputs["address"])
	}
	return outputs
}

func (c *call) preview(inputs resource.PropertyMap, observed fields) resource.PropertyMap {
	completed := c.completed(inputs)
	for key := range c.Outputs {
		if _, known := completed[string(key)]; !known {
			fillIn(observed, fields{string(key): unknown})
		}
	}
	return c.outputs(completed, observed, inputs)
}

// Check needs no cluster, except to judge a replacement. It runs before anything is deleted.
func (p *Provider) Check(ctx context.Context, request plugin.CheckRequest) (plugin.CheckResponse, error) {
	c, err := p.begin(request.URN, 0, request.Olds, request.News)
	if err != nil {
		return plugin.CheckResponse{}, err
	}
	values := plainFields(request.News)
	if _, named := c.Inputs["name"]; named {
		// Giving the resource an alias, or leaving its name out, must not replace the object.
		fillIn(values, fields{"name": plainFields(request.Olds)["name"]})
		if values["name"] == nil {
			values["name"] = request.URN.Name()
		}
	}
	response := plugin.CheckResponse{Properties: c.conceal(values, request.News)}
	if response.Failures = c.checkShape(response.Properties); len(response.Failures) > 0 || response.Properties.ContainsUnknowns() {
		return response, nil // At the update Pulumi checks again, with every value known.
	}
	before, after := c.completed(request.Olds), c.completed(response.Properties)
	err = c.validate(after)
	if err == nil && len(request.Olds) > 0 && c.replaces(before, after) {
		if name := values["name"]; name != nil && name != request.URN.Name() && plainFields(request.News)["name"] == nil {
			// Pulumi checks a replacement again without the old inputs, which would rename the object.
			err = fmt.Errorf("this change replaces the object; set name to %q to keep its name", name)
		} else {
			err = c.checkReplacement(ctx, c, before, after)
		}
	}
	if err != nil {
		response.Failures = []plugin.CheckFailure{{Reason: c.redact(err).Error()}}
	}
	return response, nil
}

func (t *resourceType) checkShape(inputs resource.PropertyMap) (failures []plugin.CheckFailure) {
	for _, key := range inputs.StableKeys() {
		declared, exists := t.Inputs[key]
		wanted, actual := declared.Type, strings.Replace(resource.NewPropertyValue(plain(inputs[key])).TypeString(), "bool", "boolean", 1)
		if wanted == "" { // A reference to a type.
			wanted = "object"
		}
		reason := ""
		switch {
		case strings.HasPrefix(string(key), "__"): // Pulumi's own.
		case !exists:
			reason = fmt.Sprintf("there is no such input; choose from %v", slices.Sorted(maps.Keys(t.Inputs)))
		case inputs[key].ContainsSecrets() && slices.Contains(t.identity(), string(key)):
			reason = "cannot be a secret, because it becomes the resource's ID, which Pulumi stores in the clear"
		case actual != wanted && !isUnknown(plain(inputs[key])):
			reason = fmt.Sprintf("must be of type %s, not %s", wanted, actual)
		}
		if reason != "" {
			failures = append(failures, plugin.CheckFailure{Property: key, Reason: reason})
		}
	}
	return failures
}

func (p *Provider) Create(ctx context.Context, request plugin.CreateRequest) (plugin.CreateResponse, error) {
	c, err := p.begin(request.URN, request.Timeout, request.Properties)
	if err != nil {
		return plugin.CreateResponse{}, err
	}
	if request.Preview {
		return plugin.CreateResponse{Properties: c.preview(request.Properties, fields{})}, nil
	}
	inputs := c.completed(request.Properties)
	outputs, err := c.write(ctx, nil, request.Properties, func() (fields, error) { return c.create(ctx, c, inputs) })
	return plugin.CreateResponse{ID: c.id(inputs), Properties: outputs}, err
}

func (p *Provider) Update(ctx context.Context, request plugin.UpdateRequest) (plugin.UpdateResponse, error) {
	c, err := p.begin(request.URN, request.Timeout, request.OldInputs, request.NewInputs, only(request.OldOutputs, "spec", "values"))
	if err != nil {
		return plugin.UpdateResponse{}, err
	}
	if request.Preview {
		return plugin.UpdateResponse{Properties: c.preview(request.NewInputs, plainFields(only(request.OldOutputs, "uid", "cluster")))}, nil
	}
	outputs, err := c.write(ctx, request.OldOutputs, request.NewInputs, func() (fields, error) {
		return c.update(ctx, c, c.completed(request.OldOutputs), c.completed(request.NewInputs))
	})
	return plugin.UpdateResponse{Properties: outputs}, err
}

// write runs a create or an update, and has Pulumi keep a resource that was written but is not ready.
func (c *call) write(ctx context.Context, state, inputs resource.PropertyMap, operation func() (fields, error)) (resource.PropertyMap, error) {
	cluster, err := c.enter(ctx, state)
	if err != nil {
		return nil, err
	}
	observed, err := operation()
	if err = c.redact(err); observed == nil {
		return nil, err
	}
	observed["cluster"] = cluster
	outputs := c.outputs(plainFields(inputs), observed, inputs)
	if err == nil {
		return outputs, nil
	}
	return nil, unfinished(c.id(c.completed(inputs)), inputs, outputs, err)
}

// unfinished returns the error with which Pulumi keeps a resource, and updates it the next time even without a diff.
func unfinished(id resource.ID, inputs, outputs resource.PropertyMap, reason error) error {
	options := plugin.MarshalOptions{KeepSecrets: true}
	encodedInputs, inputsErr := plugin.MarshalProperties(inputs, options)
	encodedOutputs, outputsErr := plugin.MarshalProperties(outputs, options)
	if err := errors.Join(inputsErr, outputsErr); err != nil {
		return errors.Join(reason, err)
	}
	return rpcerror.WithDetails(rpcerror.New(codes.Unknown, reason.Error()), &pulumirpc.ErrorResourceInitFailed{
		Id: string(id), Inputs: encodedInputs, Properties: encodedOutputs, Reasons: []string{reason.Error()},
	})
}

// Read serves both a refresh and an import, which has no inputs yet.
func (p *Provider) Read(ctx context.Context, request plugin.ReadRequest) (plugin.ReadResponse, error) {
	c, err := p.begin(request.URN, 0, request.Inputs, only(request.State, "spec", "values"))
	if err != nil {
		return plugin.ReadResponse{}, err
	}
	inputs, parts := plainFields(request.Inputs), strings.Split(string(request.ID), "/")
	if len(parts) != len(c.identity()) || slices.Contains(parts, "") {
		return plugin.ReadResponse{}, fmt.Errorf("the ID %q is not of the form %s", request.ID, strings.ToUpper(strings.Join(c.identity(), "/")))
	}
	for i, key := range c.identity() {
		if c.completed(request.Inputs)[key] != parts[i] {
			inputs[key] = parts[i]
		}
	}
	ctx, release := c.interruptible(ctx)
	defer release()
	cluster, err := c.enter(ctx, request.State)
	if err != nil {
		return plugin.ReadResponse{}, err
	}
	observed, err := c.read(ctx, c, inputs)
	if observed == nil {
		return plugin.ReadResponse{}, c.redact(err)
	}
	observed["cluster"] = cluster
	result := plugin.ReadResult{
		ID:      request.ID,
		Inputs:  c.conceal(inputs, request.Inputs, request.State),
		Outputs: c.outputs(inputs, observed, request.Inputs, request.State),
	}
	// A plain answer would clear the mark of a time-out, and the next update would succeed without waiting.
	if err != nil && at[bool](plainFields(request.State), "waitForReady") {
		return plugin.ReadResponse{}, unfinished(result.ID, result.Inputs, result.Outputs, c.redact(err))
	}
	return plugin.ReadResponse{ReadResult: result}, nil
}

func (p *Provider) Delete(ctx context.Context, request plugin.DeleteRequest) (plugin.DeleteResponse, error) {
	c, err := p.begin(request.URN, request.Timeout, request.Inputs, only(request.Outputs, "spec", "values"))
	if err == nil {
		_, err = c.enter(ctx, request.Outputs)
	}
	if err != nil {
		return plugin.DeleteResponse{}, err
	}
	return plugin.DeleteResponse{}, c.redact(c.delete(ctx, c, c.completed(request.Outputs)))
}

func only(properties resource.PropertyMap, keys ...resource.PropertyKey) resource.PropertyMap {
	kept := maps.Clone(properties)
	maps.DeleteFunc(kept, func(key resource.PropertyKey, _ resource.PropertyValue) bool { return !slices.Contains(keys, key) })
	return kept
}

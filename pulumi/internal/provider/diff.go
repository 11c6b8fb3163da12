package provider

import (
	"context"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// Server returns the provider as the gRPC service that Pulumi calls.
func (p *Provider) Server() pulumirpc.ResourceProviderServer {
	return detailedServer{plugin.NewProviderServer(p)}
}

// detailedServer sets the flag without which Pulumi ignores a detailed diff. The SDK's server leaves it out.
type detailedServer struct {
	pulumirpc.ResourceProviderServer
}

func (s detailedServer) Diff(ctx context.Context, request *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	response, err := s.ResourceProviderServer.Diff(ctx, request)
	if err == nil {
		response.HasDetailedDiff = true
	}
	return response, err
}

// change is one difference. Lists and secrets differ as wholes.
type change struct {
	path          []string
	before, after resource.PropertyValue
}

func (p *Provider) Diff(ctx context.Context, request plugin.DiffRequest) (plugin.DiffResponse, error) {
	c, err := p.begin(request.URN, 0, request.NewInputs)
	if err != nil {
		return plugin.DiffResult{}, err
	}
	before, after := c.completed(request.OldOutputs), c.completed(request.NewInputs)
	maps.DeleteFunc(after, func(key string, _ any) bool {
		_, declared := c.Outputs[resource.PropertyKey(key)]
		return !declared
	})
	maps.DeleteFunc(before, func(key string, _ any) bool { return after[key] == nil })
	changes := compare(nil, c.conceal(before, request.OldOutputs), c.conceal(after, request.NewInputs))
	if len(changes) == 0 {
		return plugin.DiffResult{Changes: plugin.DiffNone}, nil
	}

	assumed := assume(before, after, true)
	replace := c.replaces(before, assumed)
	result := plugin.DiffResult{
		Changes: plugin.DiffSome, DetailedDiff: map[string]plugin.PropertyDiff{},
		DeleteBeforeReplace: replace && (c.id(before) == c.id(assumed) || c.excludes(before, assumed)),
	}
	causes := slices.DeleteFunc(slices.Clone(changes), func(one change) bool {
		return !replace || !c.replaces(before, with(before, one.path, at[any](assumed, one.path...)))
	})
	for _, one := range changes {
		kind := one.kind()
		// If no single change is refused alone, the changes together cause the replacement.
		if replace && (len(causes) == 0 || slices.ContainsFunc(causes, func(cause change) bool { return slices.Equal(cause.path, one.path) })) {
			kind = kind.AsReplace()
		}
		result.DetailedDiff[one.name()] = plugin.PropertyDiff{Kind: kind}
		if !replace && isUnknown(plain(one.after)) && (slices.Contains(c.identity(), one.path[0]) || c.holdsImmutable(one.path)) {
			c.warn(ctx, one.name()+" is not known yet. If that changes an immutable field, the resource will be replaced, not updated.")
		}
	}
	return result, nil
}

func (t *resourceType) replaces(before, after fields) bool {
	return t.id(before) != t.id(after) || t.refuses(before, after)
}

func compare(path []string, before, after resource.PropertyMap) (changes []change) {
	both := maps.Clone(before)
	maps.Copy(both, after)
	for _, key := range both.StableKeys() {
		here := change{append(slices.Clone(path), string(key)), before[key], after[key]}
		if here.before.IsObject() && here.after.IsObject() {
			changes = append(changes, compare(here.path, here.before.ObjectValue(), here.after.ObjectValue())...)
		} else if !here.before.DeepEquals(here.after) {
			changes = append(changes, here)
		}
	}
	return changes
}

func (c change) kind() plugin.DiffKind {
	switch {
	case c.before.IsNull():
		return plugin.DiffAdd
	case c.after.IsNull():
		return plugin.DiffDelete
	}
	return plugin.DiffUpdate
}

func (c change) name() string {
	var path resource.PropertyPath
	for _, key := range c.path {
		path = append(path, key)
	}
	return path.String()
}

// assume settles what is unknown in after. A single field is taken to change, so that a preview shows the worst case.
// A whole input or object is taken to stay: before Pulumi replaces a resource, it asks about each one that depends
// on it with those inputs unknown, and deletes any that answers with a replacement.
func assume(before, after fields, topLevel bool) fields {
	assumed := fields{}
	for key, value := range after {
		_, wasObject := before[key].(fields)
		if object, isObject := value.(fields); isObject {
			value = assume(at[fields](before, key), object, false)
		} else if isUnknown(value) && (topLevel || wasObject) {
			value = before[key]
		} else if resource.NewPropertyValue(value).ContainsUnknowns() {
			value = "(not known yet)"
		}
		assumed[key] = value
	}
	return assumed
}

// with returns object with the value at a path set, or removed if that is nil.
func with(object fields, path []string, value any) fields {
	if len(path) > 1 {
		value = with(at[fields](object, path[0]), path[1:], value)
	}
	result := fields{}
	maps.Copy(result, object)
	result[path[0]] = value
	if value == nil {
		delete(result, path[0])
	}
	return result
}

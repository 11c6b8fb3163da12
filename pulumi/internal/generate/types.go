package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	pulumi "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/portico-k8s/portico/pulumi/schema"
)

var (
	text      = pulumi.TypeSpec{Type: "string"}
	boolean   = pulumi.TypeSpec{Type: "boolean"}
	textMap   = pulumi.TypeSpec{Type: "object", AdditionalProperties: &text}
	anyObject = pulumi.TypeSpec{Type: "object", AdditionalProperties: &pulumi.TypeSpec{Ref: "pulumi.json#/Any"}}
)

// converter turns JSON schemas into Pulumi's types, each named after the path that leads to it.
type converter struct {
	types map[string]pulumi.ComplexTypeSpec
	// chart is set for the chart's values. There an object without properties takes any; in a CRD it takes none.
	chart  *apiextensionsv1.JSONSchemaProps
	faults []error
}

func (c *converter) property(name string, source apiextensionsv1.JSONSchemaProps) pulumi.PropertySpec {
	return pulumi.PropertySpec{TypeSpec: c.convert(name, source), Description: describe(source)}
}

func (c *converter) convert(name string, source apiextensionsv1.JSONSchemaProps) pulumi.TypeSpec {
	switch {
	case source.Ref != nil && c.chart != nil:
		return c.convert(name, c.chart.Definitions[strings.TrimPrefix(*source.Ref, "#/definitions/")])
	case source.XIntOrString:
		return pulumi.TypeSpec{OneOf: []pulumi.TypeSpec{{Type: "integer"}, text}}
	case source.Type == "array" && source.Items != nil && source.Items.Schema != nil:
		return pulumi.TypeSpec{Type: "array", Items: new(c.convert(name, *source.Items.Schema))}
	case source.Type == "object":
		return c.object(name, source)
	case slices.Contains([]string{"string", "integer", "number", "boolean"}, source.Type):
		// Not an enum type, which in Go and .NET would refuse another resource's string output.
		return pulumi.TypeSpec{Type: source.Type}
	case len(source.Enum) > 0 && source.Enum[0].Raw[0] == '"':
		return text
	}
	c.faults = append(c.faults, fmt.Errorf("%s has no type that Pulumi can express", name))
	return text
}

func (c *converter) object(name string, source apiextensionsv1.JSONSchemaProps) pulumi.TypeSpec {
	if values := source.AdditionalProperties; values != nil && values.Schema != nil {
		return pulumi.TypeSpec{Type: "object", AdditionalProperties: new(c.convert(name, *values.Schema))}
	}
	if source.XPreserveUnknownFields != nil && *source.XPreserveUnknownFields || c.chart != nil && len(source.Properties) == 0 {
		return anyObject
	}
	object := pulumi.ObjectTypeSpec{Type: "object", Description: source.Description, Properties: map[string]pulumi.PropertySpec{}}
	for _, key := range slices.Sorted(maps.Keys(source.Properties)) {
		field := source.Properties[key]
		object.Properties[key] = c.property(name+strings.ToUpper(key[:1])+key[1:], field)
		if slices.Contains(source.Required, key) && field.Default == nil {
			object.Required = append(object.Required, key)
		}
	}
	token := schema.Token(name)
	if _, taken := c.types[token]; taken {
		c.faults = append(c.faults, fmt.Errorf("two fields have paths that both spell %s; rename one", name))
	}
	c.types[token] = pulumi.ComplexTypeSpec{ObjectTypeSpec: object}
	return pulumi.TypeSpec{Ref: "#/types/" + token}
}

// describe tells of the choices and the default. An SDK that filled the default in would pass it off as the user's.
func describe(source apiextensionsv1.JSONSchemaProps) string {
	sentences := []string{source.Description}
	var choices []string
	for _, choice := range source.Enum {
		choices = append(choices, string(choice.Raw))
	}
	if len(choices) > 0 {
		sentences = append(sentences, "One of "+strings.Join(choices, ", ")+".")
	}
	if source.Default != nil && source.Type != "object" {
		sentences = append(sentences, "The default is "+string(source.Default.Raw)+".")
	}
	return strings.TrimSpace(strings.Join(sentences, "\n"))
}

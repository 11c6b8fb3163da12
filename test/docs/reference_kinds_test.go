package docs_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

type schema = apiextensionsv1.JSONSchemaProps

func TestReferenceOfKinds(t *testing.T) {
	files, err := fs.Glob(api.CRDs, "crds/*.yaml")
	harness.Must(t, err)
	for _, file := range files {
		text, err := api.CRDs.ReadFile(file)
		harness.Must(t, err)
		var crd apiextensionsv1.CustomResourceDefinition
		harness.Must(t, yaml.Unmarshal(text, &crd))
		checkReference(t, crd.Spec.Names.Singular, describeKind(*crd.Spec.Versions[0].Schema.OpenAPIV3Schema))
	}
}

// describeKind gives each object in the spec a section of its own.
func describeKind(kind schema) string {
	spec := kind.Properties["spec"]
	var rows table
	var objects string
	for _, name := range fieldNames(spec) {
		row := fieldRow(spec, name, "")
		if inner := allFields(spec.Properties[name], ""); len(inner) > 0 {
			row[0] = fmt.Sprintf("[%s](#spec%s)", row[0], strings.ToLower(name))
			objects += section("spec."+name, inner)
		}
		rows = append(rows, row)
	}
	checked := "The API server also checks these rules:\n\n- " + strings.Join(append(rules(kind), rules(spec)...), "\n- ") + "\n\n"
	return section("spec", rows) + checked + objects + section("status", allFields(kind.Properties["status"], ""))
}

func section(path string, rows table) string {
	return "## " + path + "\n\n" + append(table{{"Field", "Type", "Default", "Limits", "Description"}}, rows...).String()
}

func allFields(object schema, prefix string) (rows table) {
	object = element(object)
	for _, name := range fieldNames(object) {
		field, path := object.Properties[name], prefix+name
		if field.Items != nil {
			path += "[]"
		}
		rows = slices.Concat(rows, table{fieldRow(object, name, prefix)}, allFields(field, path+"."))
	}
	return rows
}

func fieldRow(object schema, name, prefix string) []string {
	field, value := object.Properties[name], ""
	if field.Default != nil && string(field.Default.Raw) != "{}" {
		value = literal(strings.Trim(string(field.Default.Raw), `"`))
	} else if slices.Contains(object.Required, name) {
		value = "required"
	}
	return []string{literal(prefix + name), typeName(field), value, strings.Join(limits(field), "; "), prose(field.Description)}
}

// element returns the schema of a list's items, and any other as it is.
func element(field schema) schema {
	if field.Items != nil {
		return *field.Items.Schema
	}
	return field
}

// sharedTypes are not spelt out at each use. Each is known by a field that no other type has.
var sharedTypes = map[string]string{
	"matchLabels": "LabelSelector", "lastTransitionTime": "Condition", "tolerationSeconds": "Toleration", "claims": "ResourceRequirements",
	"keys": "[SecretRef](dnstarget.md#secretref)",
}

func sharedType(field schema) string {
	for name := range field.Properties {
		if shared, ok := sharedTypes[name]; ok {
			return shared
		}
	}
	return ""
}

func fieldNames(field schema) []string {
	if field = element(field); sharedType(field) != "" {
		return nil
	}
	return slices.Sorted(maps.Keys(field.Properties))
}

func typeName(field schema) string {
	switch {
	case field.Items != nil:
		return "list of " + typeName(element(field))
	case field.AdditionalProperties != nil && field.AdditionalProperties.Schema != nil:
		return "map of " + typeName(*field.AdditionalProperties.Schema)
	case field.XIntOrString:
		return "integer or string"
	case field.Format == "date-time":
		return "time"
	}
	return cmp.Or(sharedType(field), field.Type, "string")
}

func limits(field schema) []string {
	var values []string
	for _, value := range field.Enum {
		values = append(values, literal(cmp.Or(strings.Trim(string(value.Raw), `"`), `""`)))
	}
	found := []string{
		strings.Join(values, ", "), bounds(field.Minimum, field.Maximum, ""), bounds(nil, field.MaxLength, " characters"),
		bounds(field.MinItems, field.MaxItems, " items"), bounds(field.MinProperties, field.MaxProperties, " keys"),
	}
	if field.Items != nil {
		item := element(field)
		item.MaxLength = nil
		found = append(found, limits(item)...)
	}
	return slices.DeleteFunc(append(found, rules(field)...), func(limit string) bool { return limit == "" })
}

func bounds[T int64 | float64](least, most *T, unit string) string {
	switch {
	case least != nil && most != nil:
		return fmt.Sprintf("%d to %d%s", int64(*least), int64(*most), unit)
	case most != nil:
		return fmt.Sprintf("up to %d%s", int64(*most), unit)
	case least != nil:
		return fmt.Sprintf("%d or more%s", int64(*least), unit)
	}
	return ""
}

func rules(field schema) (messages []string) {
	for _, rule := range field.XValidations {
		if rule.Rule == "self == oldSelf" {
			rule.Message = "immutable"
		}
		messages = append(messages, prose(rule.Message))
	}
	return messages
}

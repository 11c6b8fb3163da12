package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// fields is an object as Kubernetes decodes it from JSON. During a preview it may also hold unknown.
type fields = map[string]any

var unknown = resource.Computed{Element: resource.NewProperty("")}

func isUnknown(value any) bool {
	_, is := value.(resource.Computed)
	return is
}

// plain copies a value without its nulls and its marks of secrecy.
func plain(value resource.PropertyValue) any {
	switch {
	case value.IsSecret():
		return plain(value.SecretValue().Element)
	case value.IsObject():
		return plainFields(value.ObjectValue())
	case value.IsArray():
		items := make([]any, len(value.ArrayValue()))
		for i, item := range value.ArrayValue() {
			items[i] = plain(item)
		}
		return items
	case value.IsNumber() && value.NumberValue() == math.Trunc(value.NumberValue()) && math.Abs(value.NumberValue()) <= 1<<53:
		return int64(value.NumberValue())
	}
	return value.V
}

func plainFields(properties resource.PropertyMap) fields {
	result := fields{}
	for key, property := range properties {
		if value := plain(property); value != nil {
			result[string(key)] = value
		}
	}
	return result
}

func clone(object fields) fields { return plainFields(resource.NewPropertyMapFromMap(object)) }

// at returns what lies at a path, or the zero value if that is missing or of another type.
func at[T any](object fields, path ...string) T {
	for _, key := range path[:len(path)-1] {
		object, _ = object[key].(fields)
	}
	value, _ := object[path[len(path)-1]].(T)
	return value
}

func fillIn(object, defaults fields) {
	for key, value := range defaults {
		if _, present := object[key]; !present {
			object[key] = value
		}
	}
}

func makeSecret(value resource.PropertyValue) resource.PropertyValue {
	if value.IsSecret() || value.IsNull() {
		return value
	}
	return resource.MakeSecret(value)
}

// concealLike marks as secret what is secret in model. A list is marked whole, because its items may have moved.
func concealLike(properties, model resource.PropertyMap) {
	for key, value := range properties {
		if value.IsObject() && model[key].IsObject() {
			concealLike(value.ObjectValue(), model[key].ObjectValue())
		} else if model[key].ContainsSecrets() {
			properties[key] = makeSecret(value)
		}
	}
}

// shortestSecret is Pulumi's own limit. Hiding anything shorter would garble every message.
const shortestSecret = 3

// newRedactor hides the secrets among the properties, also as an API server or Helm would quote them.
func newRedactor(all ...resource.PropertyMap) *strings.Replacer {
	var texts []string
	for _, properties := range all {
		texts = append(texts, secretTexts(resource.NewProperty(properties), false)...)
	}
	slices.SortFunc(texts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, text := range texts {
		if len(text) >= shortestSecret {
			pairs = append(pairs, text, "[secret]")
		}
	}
	return strings.NewReplacer(pairs...)
}

func secretTexts(value resource.PropertyValue, secret bool) (texts []string) {
	switch {
	case value.IsSecret():
		return secretTexts(value.SecretValue().Element, true)
	case value.IsObject():
		for _, field := range value.ObjectValue() {
			texts = append(texts, secretTexts(field, secret)...)
		}
	case value.IsArray():
		for _, item := range value.ArrayValue() {
			texts = append(texts, secretTexts(item, secret)...)
		}
	case secret && (value.IsString() || value.IsNumber()):
		for line := range strings.Lines(fmt.Sprint(plain(value))) { // A message may quote one line of a Corefile.
			text := strings.TrimSpace(line)
			asJSON, _ := json.Marshal(text) // Any string can be encoded.
			asGo := strconv.Quote(text)
			texts = append(texts, text, asGo[1:len(asGo)-1], string(asJSON[1:len(asJSON)-1]))
		}
	}
	return texts
}

package podinfo

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"
)

// Reference finds what the kubelet replaces in an argument or a variable.
var Reference = regexp.MustCompile(`\$\$|\$\([\w.-]+\)`)

// Variables are those of a container whose values its manifest gives.
type Variables map[string]string

// VariablesOf leaves out those that come from another object, or that only a running pod knows.
func VariablesOf(container corev1.Container, namespace string) Variables {
	known := Variables{}
	for _, variable := range container.Env {
		value, given := known.Expand(variable.Value)
		if from := variable.ValueFrom; from != nil {
			value, given = namespace, from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace"
		}
		if known[variable.Name] = value; !given {
			delete(known, variable.Name)
		}
	}
	return known
}

// Expand replaces $(NAME) and $$ as the kubelet does. It leaves any other name as it is, and reports whether there was none.
func (v Variables) Expand(text string) (expanded string, known bool) {
	known = true
	expanded = Reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, defined := v[match[2:len(match)-1]]; defined {
			return value
		}
		known = false
		return match
	})
	return expanded, known
}

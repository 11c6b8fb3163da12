package docs_test

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/portico-k8s/portico/charts"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

// commentedOut is a list in values.yaml that has no default.
var commentedOut = regexp.MustCompile(`(?m)# (\w+:) \[.*$`)

func TestReferenceOfTheChart(t *testing.T) {
	var values yaml.Node
	harness.Must(t, yaml.Unmarshal(commentedOut.ReplaceAll(chartFile(t, "values.yaml"), []byte("$1")), &values))
	var all schema
	harness.Must(t, json.Unmarshal(chartFile(t, "values.schema.json"), &all))

	rows := append(table{{"Value", "Type", "Default", "Limits", "Description"}}, valueRows(t, values.Content[0], all, all.Definitions, "")...)
	checkReference(t, "chart", "## Values\n\n"+rows.String()+"## Alerts\n\n"+alertRows(t).String())
}

func chartFile(t *testing.T, name string) []byte {
	text, err := charts.Files.ReadFile("portico/" + name)
	harness.Must(t, err)
	return text
}

// valueRows has a row for each key with a comment, and then for those that only the schema has. A key without a comment is a group.
func valueRows(t *testing.T, group *yaml.Node, object schema, definitions map[string]schema, prefix string) (rows table) {
	rest := maps.Clone(object.Properties)
	for pair := range slices.Chunk(group.Content, 2) {
		key, value := pair[0], pair[1]
		field, listed := object.Properties[key.Value]
		if !listed {
			field = *object.AdditionalProperties.Schema
		} else if field.Ref != nil {
			field = definitions[path.Base(*field.Ref)]
		}
		delete(rest, key.Value)
		switch {
		case key.HeadComment != "":
			rows = append(rows, valueRow(prefix+key.Value, field, flow(t, value), strings.ReplaceAll(key.HeadComment, "# ", "")))
		case value.Kind == yaml.MappingNode && len(value.Content) > 0:
			rows = append(rows, valueRows(t, value, field, definitions, prefix+key.Value+".")...)
		default:
			t.Errorf("%s%s needs a comment in values.yaml", prefix, key.Value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(rest)) {
		rows = append(rows, valueRow(prefix+name, rest[name], "", rest[name].Description))
	}
	return rows
}

func valueRow(name string, field schema, preset, description string) []string {
	return []string{literal(name), typeName(field), literal(preset), strings.Join(limits(field), "; "), prose(description)}
}

// flow writes a value on one line, and an empty one not at all.
func flow(t *testing.T, value *yaml.Node) string {
	if len(value.Content) == 0 {
		return value.Value
	}
	value.Style = yaml.FlowStyle
	text, err := yaml.Marshal(value)
	harness.Must(t, err)
	return strings.TrimSpace(string(text))
}

var alertVariable = regexp.MustCompile(`\{\{ \$(?:labels\.)?(\w+) \}\}`)

func alertRows(t *testing.T) table {
	var file struct {
		Groups []struct {
			Rules []struct {
				Alert, For          string
				Labels, Annotations map[string]string
			}
		}
	}
	harness.Must(t, yaml.Unmarshal(chartFile(t, "alerts.yaml"), &file))
	rows := table{{"Alert", "Severity", "Fires after", "Summary"}}
	for _, group := range file.Groups {
		for _, rule := range group.Rules {
			rows = append(rows, []string{literal(rule.Alert), rule.Labels["severity"], rule.For, alertVariable.ReplaceAllString(rule.Annotations["summary"], "*$1*")})
		}
	}
	return rows
}

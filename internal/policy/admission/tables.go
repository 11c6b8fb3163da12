package admission

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/portico-k8s/portico/internal/ownership/reserved"
)

// partLength keeps a variable well under the 100,000 characters that CEL parses.
const partLength = 50_000

// table is a constant map with texts as keys. CEL builds a constant once, so a lookup costs the same whatever its size.
type table struct {
	keys []string
	// variables each hold a part of it.
	variables []admissionv1.Variable
}

// newTable takes the CEL of each value.
func newTable(name string, rows map[string]string) table {
	t := table{keys: slices.Sorted(maps.Keys(rows))}
	var part []string
	length := 0
	for i, key := range t.keys {
		part = append(part, literal(key)+":"+rows[key])
		if length += len(part[len(part)-1]); length > partLength || i == len(t.keys)-1 {
			t.variables = append(t.variables, admissionv1.Variable{Name: fmt.Sprint(name, len(t.variables)), Expression: "{" + strings.Join(part, ",") + "}"})
			part, length = nil, 0
		}
	}
	return t
}

// lookup gives an optional value.
func (t table) lookup(key string) string {
	found := fmt.Sprintf("variables.%s[?%s]", t.variables[0].Name, key)
	for _, part := range t.variables[1:] {
		found += fmt.Sprintf(".or(variables.%s[?%s])", part.Name, key)
	}
	return found
}

// ownerTable holds namespace selectors as data, so that a request pays only for those that it meets.
type ownerTable struct {
	// ids has the key of each selector's row, by its text.
	ids, rows map[string]string
}

func newOwnerTable() ownerTable { return ownerTable{map[string]string{}, map[string]string{}} }

// add returns the CEL list that stands for the owners.
func (o ownerTable) add(owners reserved.Owners) string {
	var ids []string
	for _, selector := range owners {
		text := selector.String()
		if o.ids[text] == "" {
			o.ids[text] = strconv.Itoa(len(o.ids))
			o.rows[o.ids[text]] = requirementsOf(selector)
		}
		ids = append(ids, o.ids[text])
	}
	return literals(slices.Compact(slices.Sorted(slices.Values(ids))))
}

// requirementsOf writes each requirement as a map with its "key", "=" before each value, "any" if it has none, and "not" if it is negated.
func requirementsOf(selector labels.Selector) string {
	requirements, _ := selector.Requirements()
	if len(requirements) == 0 {
		return `[{"key":"","not":""}]` // It holds for all, and gives the list its type.
	}
	var written []string
	for _, requirement := range requirements {
		fields := []string{`"key":` + literal(requirement.Key())}
		for _, value := range requirement.Values().List() {
			fields = append(fields, literal("="+value)+`:""`)
		}
		if len(fields) == 1 {
			fields = append(fields, `"any":""`)
		}
		if operator := requirement.Operator(); operator == selection.NotIn || operator == selection.DoesNotExist {
			fields = append(fields, `"not":""`)
		}
		written = append(written, "{"+strings.Join(fields, ",")+"}")
	}
	return "[" + strings.Join(written, ",") + "]"
}

func (o ownerTable) variables() []admissionv1.Variable {
	return newTable("selectors", o.rows).variables
}

// includes says that the request's namespace is among the owners in a list that add gave. Call it after the last add.
func (o ownerTable) includes(owners string) string {
	// Every namespace has labels: the API server puts its name among them.
	const own = "namespaceObject.metadata.labels"
	const holds = `(r.key in ` + own + ` && ("any" in r || "=" + ` + own + `[r.key] in r)) != ("not" in r)`
	return fmt.Sprintf("%s.exists(id, %s.value().all(r, %s))", owners, newTable("selectors", o.rows).lookup("id"), holds)
}

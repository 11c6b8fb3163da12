package nametemplate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Nested calls of replace grow exponentially. tooLong is no host name, so it is reported as one that is invalid.
const (
	maxResult = 4096
	tooLong   = "<over-4096-characters>"
)

type function struct {
	// arguments is how many it takes, or with variadic the least.
	arguments int
	variadic  bool
	evaluate  func(a ...string) string
}

// functions take their arguments as those of external-dns's --fqdn-template do.
var functions = map[string]function{
	"contains":   {2, false, func(a ...string) string { return truth(strings.Contains(a[0], a[1])) }},
	"replace":    {3, false, func(a ...string) string { return strings.ReplaceAll(a[2], a[0], a[1]) }},
	"toLower":    {1, false, func(a ...string) string { return strings.ToLower(a[0]) }},
	"trim":       {1, false, func(a ...string) string { return strings.TrimSpace(a[0]) }},
	"trimPrefix": {2, false, func(a ...string) string { return strings.TrimPrefix(a[0], a[1]) }},
	"trimSuffix": {2, false, func(a ...string) string { return strings.TrimSuffix(a[0], a[1]) }},
	"eq":         {2, true, func(a ...string) string { return truth(slices.Contains(a[1:], a[0])) }},
	"ne":         {2, false, func(a ...string) string { return truth(a[0] != a[1]) }},
	"not":        {1, false, func(a ...string) string { return truth(a[0] == "") }},
	"or":         {1, true, cmp.Or[string]},
	"and":        {1, true, and},
	"printf":     {1, true, printf},
}

func call(name string, arguments []Template) (Template, error) {
	called, known := functions[name]
	switch given := len(arguments); {
	case !known:
		return nil, fmt.Errorf("there is no function %s; there are %s", name, strings.Join(slices.Sorted(maps.Keys(functions)), ", "))
	case given < called.arguments || (given > called.arguments && !called.variadic):
		return nil, fmt.Errorf("%s is given the wrong number of arguments: %d instead of %d", name, given, called.arguments)
	}
	return apply(func(values ...string) string {
		if result := called.evaluate(values...); len(result) <= maxResult {
			return result
		}
		return tooLong
	}, arguments), nil
}

func truth(holds bool) string {
	if holds {
		return "true"
	}
	return ""
}

func and(values ...string) string {
	if slices.Contains(values, "") {
		return ""
	}
	return values[len(values)-1]
}

func printf(values ...string) string {
	operands := make([]any, len(values)-1)
	for i, value := range values[1:] {
		operands[i] = value
	}
	return fmt.Sprintf(values[0], operands...)
}

package manifest_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestLimits(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	inJSON := func(spec string) string { return strings.TrimSuffix(serviceJSON("c"), "}") + `, "spec": ` + spec + "}" }
	inYAML := func(spec string) string { return service("c") + "spec: " + spec }
	keys := func(count int, format string) (text string) {
		pairs := make([]string, count)
		for i := range pairs {
			pairs[i] = strings.ReplaceAll(format, "N", fmt.Sprint(i))
		}
		return "{" + strings.Join(pairs, ", ") + "}"
	}
	copies := func(count int) string {
		return "[&a " + strings.Repeat("x", 100_000) + strings.Repeat(", *a", count) + "]"
	}
	deepAlias := "[&a " + nested(150) + ", " + strings.Replace(nested(150), "[]", "[*a]", 1) + "]"
	laughs := "\n  l0: &l0 [a]"
	for i := 1; i < 30; i++ {
		laughs += fmt.Sprintf("\n  l%d: &l%[1]d [*l%d, *l%[2]d, *l%[2]d]", i, i-1)
	}
	for name, test := range map[string]struct{ text, want string }{
		"YAML at the deepest":         {inYAML(nested(199)), ""},
		"JSON at the deepest":         {inJSON(nested(199)), ""},
		"YAML too deep":               {inYAML(nested(200)), "nested more than 200 levels"},
		"JSON too deep":               {inJSON(nested(200)), "nested more than 200 levels"},
		"too deep for the parsers":    {inJSON(nested(100_000)), "exceeded max depth"},
		"too deep through aliases":    {inYAML(deepAlias), "nested more than 200 levels"},
		"some aliases":                {inYAML(copies(5)), ""},
		"a long text repeated":        {inYAML(copies(100_000)), "aliases in this file stand for more than 64 MiB"},
		"aliases of aliases":          {inYAML(laughs), "aliases in this file stand for more than 64 MiB"},
		"many keys":                   {inYAML(keys(2000, "kN: a")), ""},
		"too many keys":               {inYAML(keys(20_001, "kN: a")), "more than 20000 keys"},
		"one key over and over":       {inYAML(keys(20_000, "k: N")), `"k" already defined`},
		"an anchor that is in itself": {inYAML("&a [*a]"), "contains itself"},
	} {
		t.Run(name, func(t *testing.T) {
			if set := readText(service("a") + "---\n" + test.text + "\n---\n" + service("b")); test.want == "" {
				expect(t, set, "a c b")
			} else {
				expect(t, set, "a b", test.want)
			}
		})
	}
}

package nametemplate_test

import (
	"regexp"
	"strings"
	"testing"
	"text/template"

	"github.com/portico-k8s/portico/internal/dns/nametemplate"
)

// Go's templates print a truth value, where ours have only text.
var truthFunctions = regexp.MustCompile(`\b(eq|ne|not|contains)\b`)

// Whatever compiles gives what Go's own templates give.
func FuzzCompile(f *testing.F) {
	f.Add(`{{.Name}}.{{ .Namespace | toLower }}{{- /* c */ -}} {{index .Labels "a.b/c" | replace "_" "-"}}`)
	f.Add(`{{if .Labels.absent}}a{{else if and .Kind .Labels.env}}{{or "" (trimPrefix .Name "w")}}{{end}}{{printf "%.2s" .Name}}`)
	f.Add(`{{if eq .Kind "Service"}}a{{end}}`)
	type object struct {
		Kind, Name, Namespace string
		Labels                map[string]string
	}
	full := object{"Service", "web", "Shop", map[string]string{"env": "Prod", "a.b/c": "x_y"}}
	reduced := nametemplate.Object{Kind: full.Kind, Name: full.Name, Namespace: full.Namespace, Label: func(key string) string { return full.Labels[key] }}
	functions := template.FuncMap{
		"toLower": strings.ToLower, "trim": strings.TrimSpace, "trimPrefix": strings.TrimPrefix, "trimSuffix": strings.TrimSuffix,
		"replace": func(from, to, text string) string { return strings.ReplaceAll(text, from, to) },
	}
	f.Fuzz(func(t *testing.T, text string) {
		compiled, err := nametemplate.Compile(text)
		if err != nil || len(text) > 200 {
			return
		}
		got := compiled(reduced)
		if truthFunctions.MatchString(text) || strings.Contains(text, "Meta") {
			return
		}
		var want strings.Builder
		reference, err := template.New("template").Funcs(functions).Option("missingkey=zero").Parse(text)
		if err == nil {
			err = reference.Execute(&want, full)
		}
		if err != nil || (got != want.String() && !strings.Contains(got, "<over-")) {
			t.Errorf("%q gives %q, and in Go %q, %v", text, got, want.String(), err)
		}
	})
}

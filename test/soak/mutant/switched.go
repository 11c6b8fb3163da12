package mutant

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/program"
)

// Variable is the one in the environment that names the mutant that a binary from BuildAll is.
const Variable = "PORTICO_MUTANT"

// BuildAll is Build for many at the cost of one link. Each guard must be in the body of a Go function,
// which gets a mutated copy of itself to run instead.
func BuildAll(t *testing.T, mutants []Mutant, pkg string, command ...string) (binary string) {
	t.Helper()
	byPath, texts := map[string][]Mutant{}, map[string]string{}
	for _, m := range mutants {
		path, _ := m.Source(t)
		byPath[path] = append(byPath[path], m)
	}
	for path, inFile := range byPath {
		original, err := os.ReadFile(path)
		program.Must(t, err)
		texts[path] = withSwitches(t, string(original), inFile)
	}
	return build(t, texts, pkg, command)
}

func withSwitches(t *testing.T, text string, mutants []Mutant) string {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	program.Must(t, err)
	offset := func(position token.Pos) int { return int(position - file.FileStart) }
	for _, declaration := range slices.Backward(file.Decls) { // From the end, so that the offsets stay true.
		function, ok := declaration.(*ast.FuncDecl)
		if !ok {
			continue
		}
		start := offset(function.Body.Lbrace)
		body, results := text[start:offset(function.Body.End())], text[offset(function.Type.Params.End()):start]
		for _, m := range mutants {
			if !strings.Contains(body, m.Guard) {
				continue
			}
			instead := "func()" + results + strings.Replace(body, m.Guard, m.Without, 1) + "()"
			if function.Type.Results == nil {
				instead += "; return"
			} else {
				instead = "return " + instead
			}
			text = text[:start+1] + fmt.Sprintf("if mutantos.Getenv(%q) == %q { %s };", Variable, m.Name, instead) + text[start+1:]
		}
	}
	return text[:offset(file.Name.End())] + `; import mutantos "os"` + text[offset(file.Name.End()):]
}

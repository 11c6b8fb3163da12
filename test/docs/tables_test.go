package docs_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/golden"
)

// checkReference compares the generated part of a page in docs/reference. `make generate-docs` writes it.
func checkReference(t *testing.T, name, got string) {
	t.Helper()
	golden.CheckPage(t, filepath.Join(root, "docs/reference", name+".md"), strings.TrimSpace(got)+"\n")
}

// table is a Markdown table whose first row is its head.
type table [][]string

func (rows table) String() string {
	var text strings.Builder
	for i, row := range rows {
		for _, cell := range row {
			text.WriteString(strings.TrimRight("| "+strings.ReplaceAll(cell, "|", `\|`), " ") + " ")
		}
		text.WriteString("|\n")
		if i == 0 {
			text.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return text.String() + "\n"
}

var markupOrCode = regexp.MustCompile("`[^`]*`|[*<]")

// prose puts a comment or a help text on one line. Of Markdown, only its backquotes keep their meaning.
func prose(text string) string {
	return markupOrCode.ReplaceAllStringFunc(strings.Join(strings.Fields(text), " "), func(match string) string {
		if len(match) == 1 {
			return `\` + match
		}
		return match
	})
}

func literal(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

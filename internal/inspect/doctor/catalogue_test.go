package doctor_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
)

var update = flag.Bool("update", false, "write the catalogue into docs/doctor.md")

func TestDocsHaveTheCatalogue(t *testing.T) {
	const path, head = "../../../docs/doctor.md", "| Code | Check | Severity | Cause | Fix |\n|---|---|---|---|---|\n"
	page, err := os.ReadFile(path)
	must(t, err)
	before, table, _ := strings.Cut(string(page), head)
	_, after, _ := strings.Cut(table, "\n\n")
	fresh := []byte(before + head)
	for _, entry := range doctor.Catalogue {
		fresh = fmt.Appendf(fresh, "| `%s` | %s | %s | %s | %s |\n", entry.Code, entry.Check, entry.Severity, entry.Cause, entry.Fix)
	}
	if fresh = append(fresh, "\n"+after...); *update {
		must(t, os.WriteFile(path, fresh, 0o644))
	} else if !slices.Equal(fresh, page) {
		t.Error("docs/doctor.md is out of date; run `go test ./internal/inspect/doctor -run Docs -update`")
	}
}

func TestEveryCodeHasACase(t *testing.T) {
	var wanted []string
	for _, test := range objectCases {
		wanted = append(wanted, test.want)
	}
	for _, test := range previewCases {
		wanted = append(wanted, test.want...)
	}
	for _, entry := range doctor.Catalogue {
		if entry.Check != doctor.CheckRequest && !slices.ContainsFunc(wanted, func(fragment string) bool { return strings.HasPrefix(fragment, string(entry.Code)+" ") }) {
			t.Errorf("no case gives %s", entry.Code)
		}
	}
}

package doctor_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/test/fixtures/golden"
)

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
	golden.Check(t, path, string(fresh)+"\n"+after)
}

func TestEveryCodeHasACase(t *testing.T) {
	var wanted []string
	for _, test := range objectCases {
		wanted = append(wanted, test.want)
	}
	for _, test := range installedCases {
		wanted = append(wanted, test.want)
	}
	for _, test := range previewCases {
		wanted = append(wanted, test.want...)
	}
	for _, entry := range doctor.Catalogue {
		givesIt := func(fragment string) bool { return strings.HasPrefix(fragment, string(entry.Code)+" ") }
		if entry.Check != doctor.CheckRequest && entry.Code != doctor.ManifestBroken && !slices.ContainsFunc(wanted, givesIt) {
			t.Errorf("no case gives %s", entry.Code)
		}
	}
}

package migrate_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/test/fixtures/golden"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestDomainsOfRegex(t *testing.T) {
	expressions, err := os.ReadFile("testdata/regexes.txt")
	program.Must(t, err)
	var got strings.Builder
	for expression := range strings.FieldsSeq(string(expressions)) {
		fmt.Fprintf(&got, "%-48s %v\n", expression, migrate.DomainsOfRegex(expression))
	}
	golden.Check(t, "testdata/regexes.golden", got.String())
}

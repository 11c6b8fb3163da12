package docs_test

import (
	"testing"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
)

func TestReferenceOfFindings(t *testing.T) {
	rows := table{{"Code", "Check", "Severity", "Cause", "Fix"}}
	for _, entry := range doctor.Catalogue {
		rows = append(rows, []string{literal(string(entry.Code)), string(entry.Check), string(entry.Severity), entry.Cause, entry.Fix})
	}
	checkReference(t, "findings", rows.String())
}

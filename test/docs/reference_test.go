package docs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/source/keys"
)

func TestReferenceOfFindings(t *testing.T) {
	rows := table{{"Code", "Check", "Severity", "Cause", "Fix"}}
	for _, entry := range doctor.Catalogue {
		rows = append(rows, []string{literal(string(entry.Code)), string(entry.Check), string(entry.Severity), entry.Cause, entry.Fix})
	}
	checkReference(t, "findings", rows.String())
}

func TestReferenceOfAnnotations(t *testing.T) {
	head := []string{"Key", "On", "Value", "Effect"}
	forDNS, others := table{head}, table{head}
	var written []string
	for _, key := range keys.All {
		row := []string{literal(key.Name), key.On.Name, key.Value, key.Effect}
		switch {
		case key.Use == keys.Written:
			written = append(written, row[0])
		case key.ForDNS():
			forDNS = append(forDNS, row)
		default:
			others = append(others, row)
		}
	}
	checkReference(t, "annotations", fmt.Sprintf("## For DNS\n\n%s## Others\n\n%sPortico itself writes these, so leave them alone: %s.",
		forDNS, others, strings.Join(written, ", ")))
}

package doctor_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
)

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

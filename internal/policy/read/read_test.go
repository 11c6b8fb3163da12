package read_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/policy/plan"
	"github.com/portico-k8s/portico/internal/policy/read"
	"github.com/portico-k8s/portico/test/fixtures/golden"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// Each input has one policy. A command, which lists, and the operator, which follows a store, must find the same.
func TestAudit(t *testing.T) {
	golden.Each(t, "testdata/*.yaml", func(t *testing.T, input string) string {
		objects := store.OfFiles(store.NewFiles(manifest.Read([]string{input}, nil)), "portico-system")
		written, _ := store.List(t.Context(), objects, store.Whole[*v1alpha1.ExposurePolicy](store.Selection{Kind: store.ExposurePolicies}))
		policy, err := plan.Parse(written[0])
		program.Must(t, err)
		listed := describe(policy.Audit(read.List(t.Context(), objects, nil, policy)))

		objects.Load(t.Context(), read.Needs(policy)...)
		objects.Read(func(view store.View) {
			if followed := describe(policy.Audit(read.Current(view, policy))); followed != listed {
				t.Errorf("listing gives\n%sand the store\n%s", listed, followed)
			}
		})
		return listed
	})
}

func describe(report plan.Report) string {
	var text strings.Builder
	fmt.Fprintln(&text, "checked", report.Checked)
	for _, violation := range report.Violations {
		fmt.Fprintf(&text, "%s breaks %s: %s\n", violation.Object, violation.Section, violation.Cause)
	}
	for _, gap := range report.Gaps {
		fmt.Fprintln(&text, gap)
	}
	return text.String()
}

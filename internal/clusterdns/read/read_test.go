package read_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
	"github.com/portico-k8s/portico/internal/clusterdns/read"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/test/fixtures/golden"
)

func TestSubjects(t *testing.T) {
	golden.Each(t, "testdata/*.yaml", func(t *testing.T, input string) string {
		objects := store.OfFiles(store.NewFiles(manifest.Read([]string{input}, nil)), "portico-system")
		owners, _ := store.List(t.Context(), objects, store.Whole[*v1alpha1.ClusterDNS](store.Selection{Kind: store.ClusterDNSes}))
		var text strings.Builder
		for _, subject := range read.Subjects(t.Context(), objects.Reader(), plan.UsualPlaces()[:1], owners) {
			fmt.Fprintf(&text, "%s, named by %d ClusterDNS\n", subject.Place, len(subject.Owners))
			describe(&text, subject)
		}
		return text.String()
	})
}

func describe(text *strings.Builder, subject *plan.Subject) {
	if subject.Err != nil {
		fmt.Fprintln(text, "  unknown:", subject.Err)
		return
	}
	found := subject.Installation
	if workload := found.Workload(); workload != nil {
		fmt.Fprintln(text, " ", workload.Kind, workload.Name)
	}
	for _, service := range found.Services {
		fmt.Fprintln(text, "  Service", service.Name)
	}
	for _, pod := range found.Replicas {
		fmt.Fprintln(text, "  Pod", pod.Name)
	}
	findings, checked := subject.Check(plan.CheckOptions{Files: true})
	fmt.Fprintln(text, "  checked:", checked)
	for _, finding := range findings {
		fmt.Fprintf(text, "  %s in %s, %s\n", finding.Code, finding.Object, finding.Place())
	}
}

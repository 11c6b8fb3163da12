package workload_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/test/fixtures/enginetest"
	"github.com/portico-k8s/portico/test/fixtures/golden"
)

func TestBuild(t *testing.T) {
	golden.Each(t, "testdata/*.yaml", func(t *testing.T, input string) string {
		controller := enginetest.Controller(t, input)
		objects, refusals := workload.Build(controller, workload.Choices{
			Serving: v1alpha1.IngressServing{Engine: controller.Spec.Engine, ClassName: controller.ClassName()}, ControllerName: "example.com/ingress",
		})
		var got strings.Builder
		for _, refusal := range refusals {
			got.WriteString(refusal + "\n")
		}
		for _, object := range objects {
			if ref := workload.RefOf(object); ref.Kind != workload.IngressClass && !slices.Contains(workload.Refs(controller), ref) {
				t.Errorf("Refs lacks %s, so it would never be read or deleted", ref)
			}
			got.WriteString("---\n" + enginetest.YAML(t, object))
		}
		return got.String()
	})
}

package admission_test

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/policy/admission"
	"github.com/portico-k8s/portico/internal/policy/plan"
)

func compileExample(t *testing.T, name string) admission.Compiled {
	t.Helper()
	text, err := os.ReadFile("../../../examples/policy/every-section.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var source v1alpha1.ExposurePolicy
	if err := yaml.UnmarshalStrict(text, &source); err != nil {
		t.Fatal(err)
	}
	source.Name = name
	policy, err := plan.Parse(&source)
	if err != nil {
		t.Fatal(err)
	}
	return admission.Compile(policy)
}

func TestCompilingIsRepeatable(t *testing.T) {
	if !reflect.DeepEqual(compileExample(t, "default"), compileExample(t, "default")) {
		t.Error("the same policy gave different objects")
	}
}

// The names are a stored format: a later release finds what this one wrote by them.
func TestNamesStay(t *testing.T) {
	var got []string
	for _, binding := range compileExample(t, "a.b").Bindings {
		got = append(got, strings.TrimSuffix(binding.Name, ".a.b.exposure.portico.dev"))
	}
	want := []string{
		"hosts", "service-types", "external-ips", "load-balancer-ips", "load-balancer-status", "endpoints", "endpoint-slices",
		"namespaces", "secrets", "secrets-probe",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPolicyRemovesOnlyItsOwnObjects(t *testing.T) {
	stored := compileExample(t, "a.b").Objects
	for policy, want := range map[string]int{"a.b": len(stored.Policies) + len(stored.Bindings), "a": 0, "b": 0} {
		if got := admission.Nothing(policy).Changes(stored); len(got) != want {
			t.Errorf("deleting the policy %s makes %d changes, want %d", policy, len(got), want)
		}
	}
}

func TestTheManualListsEveryAnnotation(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/reference/policy-rules.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range plan.AddressAnnotations {
		if !strings.Contains(string(manual), "`"+key+"`") {
			t.Errorf("docs/reference/policy-rules.md lacks %s", key)
		}
	}
}

package schema_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/pulumi/schema"
)

type property struct {
	Type, Description           string
	Items, AdditionalProperties *property
}

type object struct{ Properties map[string]property }

// A reference into another package's schema makes the SDKs depend on the types that its SDKs happen to have.
func TestReferencesStayInside(t *testing.T) {
	references := regexp.MustCompile(`"\$ref": "([^"]*)"`).FindAllStringSubmatch(string(schema.JSON), -1)
	if len(references) == 0 {
		t.Fatal("the schema has no references")
	}
	for _, match := range references {
		if !strings.HasPrefix(match[1], "#/types/portico:") && match[1] != "pulumi.json#/Any" {
			t.Errorf("the schema refers to %s", match[1])
		}
	}
}

func TestSchemaFollowsTheCRDs(t *testing.T) {
	var declared struct{ Resources, Types map[string]object }
	if err := json.Unmarshal(schema.JSON, &declared); err != nil {
		t.Fatal(err)
	}
	crds, err := manifest.CRDs()
	if err != nil {
		t.Fatal(err)
	}
	for _, crd := range crds {
		kind := crd.Spec.Names.Kind
		if _, found := declared.Resources[schema.Token(kind)]; !found {
			t.Errorf("%s is not a resource; run `make generate-pulumi`", kind)
		}
		for name, field := range crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties {
			if got, found := declared.Types[schema.Token(kind+"Spec")].Properties[name]; !found || !strings.HasPrefix(got.Description, field.Description) {
				t.Errorf("spec.%s of %s is missing, or has another description; run `make generate-pulumi`", name, kind)
			}
		}
	}
	if config := declared.Types[schema.Token("IngressControllerSpec")].Properties["config"]; config.AdditionalProperties == nil || config.AdditionalProperties.Type != "string" {
		t.Errorf("config is not a map of strings: %+v", config)
	}
	if tolerations := declared.Types[schema.Token("IngressControllerSpecPlacement")].Properties["tolerations"]; tolerations.Type != "array" {
		t.Errorf("tolerations is not a list: %+v", tolerations)
	}
}

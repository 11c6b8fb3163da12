package docs_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/serializer"

	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/manifest"
)

// validate holds Portico's kinds to their CRDs, and Kubernetes' own to their fields. Other projects' kinds must only parse.
func validate(set manifest.Set) error {
	scheme := kube.Scheme()
	strict := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
	faults := set.Errors
	for _, object := range set.Objects {
		if scheme.Recognizes(object.GVK) {
			if _, _, err := strict.Decode(object.JSON, nil, nil); err != nil {
				faults = append(faults, object.Errorf("%w", err))
			}
		}
	}
	return errors.Join(faults...)
}

func validateText(text string) error {
	return validate(manifest.Read([]string{"-"}, strings.NewReader(text)))
}

// validatePulumiProgram takes only the example, which `make test-pulumi` runs.
func validatePulumiProgram(text string) error {
	const name = "examples/pulumi/yaml/Pulumi.yaml"
	example, err := os.ReadFile(filepath.Join(root, name))
	if err == nil && string(example) != text {
		return fmt.Errorf("this program differs from %s", name)
	}
	return err
}

func (b block) isPulumiProgram() bool { return b.hasYAMLLine("runtime: yaml") }

func (b block) isWorkflow() bool { return b.hasYAMLLine("jobs:") }

func (b block) isChartDependency() bool { return b.hasYAMLLine("dependencies:") }

func (b block) isObject() bool { return b.hasYAMLLine("apiVersion:") }

func (b block) hasYAMLLine(start string) bool {
	return b.language == "yaml" && strings.Contains("\n"+b.text, "\n"+start)
}

func TestManifestsInTheManualAreValid(t *testing.T) {
	objects := 0
	for _, manual := range readPages(t) {
		for _, code := range manual.blocks {
			var err error
			switch {
			case code.isPulumiProgram():
				err = validatePulumiProgram(code.text)
			case code.isObject():
				objects++
				err = validateText(code.text)
			}
			if err != nil {
				t.Errorf("%s: %v", code.at, err)
			}
		}
	}
	if objects == 0 {
		t.Error("no manifest was found in the manual")
	}
}

func TestExamplesAreValid(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(root, "examples/*/*.yaml"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no example was found: %v", err)
	}
	for _, file := range files {
		if err := validate(manifest.Read([]string{file}, nil)); err != nil {
			t.Error(err)
		}
	}
}

func TestMistakesAreNoticed(t *testing.T) {
	for _, text := range []string{
		"apiVersion: portico.dev/v1alpha1\nkind: DNSTarget\nmetadata: {name: lan}\nspec: {owner: homelab}",
		"apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {prots: []}",
	} {
		if validateText(text) == nil {
			t.Errorf("this passed:\n%s", text)
		}
	}
}

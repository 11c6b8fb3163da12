package docs_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/helm"
)

// validate holds Portico's kinds to their CRDs, and Kubernetes' own to their fields. Other projects' kinds must only parse.
func validate(set manifest.Set) error {
	scheme, err := kube.NewScheme()
	if err != nil {
		return err
	}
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

// fields is a YAML mapping whose values are left as they are.
type fields map[string]json.RawMessage

// surroundings are the least that each kind requires. A fragment must make sense in one of them.
var surroundings = []struct{ kind, spec string }{
	{"DNSTarget", "{owner: homelab, domains: [home.example]}"},
	{"DNSTarget", "{owner: homelab, domains: [home.example], router: {name: firewall}}"},
	{"Router", "{owner: homelab, pfsense: {url: 'https://fw.home.example', secretRef: {name: firewall}}}"},
	{"IngressController", "{}"},
	{"ExposurePolicy", "{}"},
	{"ClusterDNS", "{}"},
	{"ClusterDNS", "{zones: [{name: corp.example, forward: [192.0.2.53]}]}"},
}

// validateFragment takes part of an object, part of a spec, or values for the chart.
func validateFragment(t *testing.T, text string) error {
	t.Helper()
	var whole struct{ Metadata, Spec fields }
	if yaml.UnmarshalStrict([]byte(text), &whole) != nil {
		if err := yaml.UnmarshalStrict([]byte(text), &whole.Spec); err != nil {
			return err
		}
	}
	var faults []error
	for _, around := range surroundings {
		metadata, spec := fields{"name": json.RawMessage(`"default"`)}, fields{}
		harness.Must(t, yaml.Unmarshal([]byte(around.spec), &spec))
		maps.Copy(metadata, whole.Metadata)
		maps.Copy(spec, whole.Spec)
		object, err := yaml.Marshal(map[string]fields{"metadata": metadata, "spec": spec})
		harness.Must(t, err)
		if err = validateText(fmt.Sprintf("apiVersion: portico.dev/v1alpha1\nkind: %s\n%s", around.kind, object)); err == nil {
			return nil
		}
		faults = append(faults, err)
	}
	values := filepath.Join(t.TempDir(), "values.yaml")
	harness.Must(t, os.WriteFile(values, []byte(text), 0o600))
	_, err := helm.New(t, "").Try("template", "portico", filepath.Join(root, "charts/portico"),
		"--set-string=image.repository=localhost/portico,image.tag=v1", "--values", values,
		"--api-versions=portico.dev/v1alpha1/ExposurePolicy")
	if err == nil {
		return nil
	}
	return errors.Join(append(faults, err)...)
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

func TestManifestsInTheManualAreValid(t *testing.T) {
	for _, manual := range readPages(t) {
		for _, code := range manual.blocks {
			var err error
			switch text := "\n" + code.text; {
			case code.language != "yaml":
			case strings.Contains(text, "\nruntime: yaml"):
				err = validatePulumiProgram(code.text)
			case strings.Contains(text, "\napiVersion:"):
				err = validateText(code.text)
			default:
				err = validateFragment(t, code.text)
			}
			if err != nil {
				t.Errorf("%s: %v", code.at, err)
			}
		}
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
	for _, text := range []string{"spec: {selcet: {}}", "policy: Sometimes", "dnsService: {enable: true}"} {
		if validateFragment(t, text) == nil {
			t.Errorf("this passed: %s", text)
		}
	}
}

//go:build integration

package docs_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/helm"
)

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

func TestFragmentsInTheManualAreValid(t *testing.T) {
	for _, manual := range readPages(t) {
		for _, code := range manual.blocks {
			if code.language != "yaml" || code.isObject() || code.isPulumiProgram() || code.isWorkflow() || code.isChartDependency() {
				continue
			}
			if err := validateFragment(t, code.text); err != nil {
				t.Errorf("%s: %v", code.at, err)
			}
		}
	}
}

func TestMistakesInFragmentsAreNoticed(t *testing.T) {
	for _, text := range []string{"spec: {selcet: {}}", "policy: Sometimes", "dnsService: {enable: true}"} {
		if validateFragment(t, text) == nil {
			t.Errorf("this passed: %s", text)
		}
	}
}

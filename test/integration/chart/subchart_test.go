//go:build integration

package chart_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/helm"
)

// umbrella returns a chart that depends on Portico's, under an alias that could be no object's name.
func umbrella(t testing.TB, condition string) string {
	t.Helper()
	folder := t.TempDir()
	source, err := filepath.Abs(chart)
	harness.Must(t, err)
	harness.Must(t, os.WriteFile(filepath.Join(folder, "Chart.yaml"), fmt.Appendf(nil, `{apiVersion: v2, name: platform, version: 1.0.0, appVersion: dev,
  dependencies: [{name: portico, version: 0.0.0, repository: %q, alias: Way_In, condition: %q}]}`, "file://"+source, condition), 0o644))
	harness.Must(t, os.WriteFile(filepath.Join(folder, "values.yaml"), []byte(`{global: {domain: home.example},
  Way_In: {enabled: true, image: {repository: example.test/portico, tag: "1"}, dnsService: {enabled: true}}}`), 0o644))
	helm.New(t, "").Run("dependency", "update", folder)
	return folder
}

func TestASubchartRendersTheSameObjects(t *testing.T) {
	t.Parallel()
	client, parent := helm.New(t, ""), umbrella(t, "Way_In.enabled")
	nested := strings.ReplaceAll(client.Run("template", "portico", parent), "# Source: platform/charts/Way_In/", "# Source: portico/")
	if diff := cmp.Diff(render(t, "--set=dnsService.enabled=true"), nested); diff != "" {
		t.Error(diff)
	}
	if off := client.Run("template", "portico", parent, "--set=Way_In.enabled=false"); strings.TrimSpace(off) != "" {
		t.Errorf("switched off, it renders:\n%s", off)
	}
	_, err := client.Try("template", "portico", umbrella(t, ""), "--set=Way_In.enabled=false")
	if err == nil || !strings.Contains(err.Error(), "the dependency's condition") {
		t.Errorf("an `enabled: false` that has no effect gave %v", err)
	}
}

func subchart(s *sandbox) {
	s.helm.Run("uninstall", "portico", "--namespace", namespace, "--no-hooks")
	s.helm.Run("install", "platform", umbrella(s, "Way_In.enabled"), "--namespace", namespace, "--take-ownership", "--set=Way_In.crds.install=false")
	pod := s.createPod(s.operatorPod())
	s.uninstall("platform", func() { s.Delete(pod) })
	if roles := s.releaseRoles(); len(roles) > 0 {
		s.Errorf("the ClusterRoles %q are left", roles)
	}
}

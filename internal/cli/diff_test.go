package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/golden"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

const before, after = "../../examples/diff/before", "../../examples/diff/after"

func TestDiffOfTheExample(t *testing.T) {
	var out strings.Builder
	for _, output := range []string{"text", "json", "markdown"} {
		result := harness.Command(t, "", "diff", "--from", before, "--to", after, "-o", output)
		fmt.Fprintf(&out, "%s%s[exit %d]\n\n", result.Stdout, result.Stderr, result.Status)
	}
	golden.Check(t, "testdata/diff.golden", out.String())
	harness.Command(t, "", "diff", "--from", before, "--to", before).Want(t, 0, "No change")
}

func TestDiffRefusesWhatItCannotCompare(t *testing.T) {
	empty := t.TempDir()
	for want, args := range map[string][]string{
		"--to":                 {"--from", before},
		"standard input":       {"--from", "-", "--to", "-"},
		"no Kubernetes object": {"--from", empty, "--to", empty},
		"missing":              {"--from", filepath.Join(empty, "missing"), "--to", after},
	} {
		harness.Command(t, "", append([]string{"diff"}, args...)...).Want(t, 1, want)
	}
}

func TestDiffDialsNoBackend(t *testing.T) {
	provider := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the backend was asked") }))
	defer provider.Close()
	target := `{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan},
  spec: {owner: shop, domains: [shop.example], webhook: {url: "` + provider.URL + `"}}}`
	harness.Command(t, target, "diff", "--from", before, "--to", before, "--to", "-").Want(t, 2, "is published by DNSTarget/lan, and was by none")
}

func TestDiffNamesAChartThatChangedAndWasNotRendered(t *testing.T) {
	const release = `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: wiki, namespace: shop},
  spec: {chart: {spec: {chart: wiki}}, values: {ingress: {enabled: true, className: office, hosts: [{host: wiki.shop.example}]}}}}`
	from := filepath.Join(t.TempDir(), "release.yaml")
	harness.Must(t, os.WriteFile(from, []byte(release), 0o600))
	args := []string{"diff", "--from", from, "--to", "-"}
	harness.Command(t, release, args...).Want(t, 1, "Not everything was checked")
	args = append(args, "--allow-unread")
	harness.Command(t, release, args...).Want(t, 0, "Not read: 1")
	harness.Command(t, strings.Replace(release, "office", "public", 1), args...).Want(t, 2, "changes values.ingress.className")
	harness.Command(t, strings.Replace(release, "wiki.shop", "docs.shop", 1), args...).Want(t, 2, "docs.shop.example (HelmRelease/shop/wiki)")
}

func TestDiffNamesAChangeToTheValuesOfAChartsFolder(t *testing.T) {
	tree := func(class string) string {
		folder := filepath.Join(t.TempDir(), "wiki")
		harness.Must(t, os.Mkdir(folder, 0o700))
		harness.Must(t, os.WriteFile(filepath.Join(folder, "Chart.yaml"), []byte("{apiVersion: v2, name: wiki, dependencies: [{name: app}]}"), 0o600))
		harness.Must(t, os.WriteFile(filepath.Join(folder, "values.yaml"), []byte("ingress: {className: "+class+"}"), 0o600))
		return folder
	}
	args := []string{"diff", "--allow-unread", "--from", tree("office"), "--to"}
	harness.Command(t, "", append(args, tree("office"))...).Want(t, 0, "No change")
	harness.Command(t, "", append(args, tree("public"))...).Want(t, 2, "changes values.ingress.className")
}

func TestDiffNamesAChangeToAnotherOverlay(t *testing.T) {
	tree := func(dev string) string {
		root := t.TempDir()
		for name, kind := range map[string]string{"dev": dev, "production": "NodePort"} {
			harness.Must(t, os.Mkdir(filepath.Join(root, name), 0o700))
			harness.Must(t, os.WriteFile(filepath.Join(root, name, "kustomization.yaml"), []byte("resources: [db.yaml]"), 0o600))
			service := "{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {ports: [{port: 5432}], type: " + kind + "}}"
			harness.Must(t, os.WriteFile(filepath.Join(root, name, "db.yaml"), []byte(service), 0o600))
		}
		return root
	}
	args := []string{"diff", "--allow-unread", "--from", tree("ClusterIP"), "--to"}
	harness.Command(t, "", append(args, tree("ClusterIP"))...).Want(t, 0, "No change")
	harness.Command(t, "", append(args, tree("LoadBalancer"))...).Want(t, 2, "Service/default/db.spec.type")
}

package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

func importNginx(t *testing.T, edit *strings.Replacer, flags ...string) harness.Result {
	t.Helper()
	release, err := os.ReadFile("../migrate/ingressnginx/testdata/release.yaml")
	harness.Must(t, err)
	return harness.Command(t, edit.Replace(string(release)), append([]string{"import", "ingress-nginx", "-f", "-"}, flags...)...)
}

func importedController(t *testing.T, result harness.Result) (controller v1alpha1.IngressController) {
	t.Helper()
	set := manifest.Read([]string{"-"}, strings.NewReader(result.Stdout))
	if len(set.Errors) > 0 || len(set.Objects) != 1 {
		t.Fatalf("want one valid object (%v) in:\n%s%s", set.Errors, result.Stdout, result.Stderr)
	}
	harness.Must(t, set.Objects[0].Decode(&controller))
	return controller
}

func TestNginxImportKeepsTextAsData(t *testing.T) {
	const text, quoted = " x\n---\nkind: Evil\r# \u2028a: b\u0085\x1b[2J\n\n", `" x\n---\nkind: Evil\r# \La: b\N\e[2J\n\n"`
	result := importNginx(t, strings.NewReplacer("64m", quoted, "          env:\n", "          env:\n            - {value: a, name: "+quoted+"}\n"))
	result.Want(t, 2, "was imported without", "may hold a credential")
	if got := importedController(t, result).Spec.Config["proxy-body-size"]; got != text {
		t.Errorf("the setting is %q, want %q", got, text)
	}
	if strings.ContainsAny(result.Stdout+result.Stderr, "\x1b\r") {
		t.Errorf("control characters reach the terminal: %q", result.Stdout+result.Stderr)
	}
}

func TestNginxImportInputs(t *testing.T) {
	unchanged, bare := strings.NewReplacer(), strings.NewReplacer(", namespace: edge", "", "  namespace: edge\n", "")
	result := importNginx(t, bare, "--release-namespace", "edge", "-o", "json")
	result.Want(t, 0)
	if importedController(t, result).Spec.Namespace != "edge" {
		t.Errorf("the namespace is wrong in:\n%s", result.Stdout)
	}
	importNginx(t, bare).Want(t, 1, "was not imported", "--release-namespace")
	importNginx(t, strings.NewReplacer("kind: IngressClass", "kind: ingressclass")).Want(t, 1, "no such kind")
	importNginx(t, unchanged, "--engine", "envoy").Want(t, 1, "use IngressNGINX or Traefik")
	importNginx(t, unchanged, "--platform", "EKS").Want(t, 1, "AWSNLB")
}

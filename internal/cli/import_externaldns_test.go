package cli_test

import (
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/migrate/externaldns"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

const twoInstances = "../../examples/split-horizon/external-dns.yaml"

// importedTargets reads the output as `portico run -f` would, with the CRDs' validation.
func importedTargets(t *testing.T, result harness.Result, count int) []v1alpha1.DNSTarget {
	t.Helper()
	set := manifest.Read([]string{"-"}, strings.NewReader(result.Stdout))
	if len(set.Errors) > 0 || len(set.Objects) != count {
		t.Fatalf("%d objects and the errors %v, want %d objects, in:\n%s%s", len(set.Objects), set.Errors, count, result.Stdout, result.Stderr)
	}
	targets := make([]v1alpha1.DNSTarget, count)
	for i, object := range set.Objects {
		harness.Must(t, object.Decode(&targets[i]))
	}
	return targets
}

func externalDNSWith(t *testing.T, name, sidecarImage string, args ...string) string {
	t.Helper()
	encoded, err := json.Marshal(append(args, "--provider=webhook", "--source=ingress", "--policy=sync"))
	harness.Must(t, err)
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: ` + name + `}, spec: {template: {spec: {containers: [
  {name: external-dns, envFrom: [{secretRef: {name: settings}}], args: ` + string(encoded) + `}, {name: webhook, image: "` + sidecarImage + `"}]}}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: settings}, stringData: {EXTERNAL_DNS_DOMAIN_FILTER: home.example}}
---
`
}

func TestImportPrintsObjectsAndValues(t *testing.T) {
	for _, format := range []string{"text", "json"} {
		result := harness.Command(t, "", "import", "external-dns", "-f", twoInstances, "-o", format)
		result.Want(t, 0, "Copy Secret network/cloudflare to portico-system/cloudflare", "sidecars", "lan-webhook")
		if targets := importedTargets(t, result, 2); targets[0].Spec.Webhook == nil || !targets[1].Spec.Cloudflare.Proxied {
			t.Errorf("the backends are wrong in:\n%s", result.Stdout)
		}

		result = harness.Command(t, "", "import", "external-dns", "-f", twoInstances, "-o", format, "--values")
		var values externaldns.ChartValues
		if err := yaml.UnmarshalStrict([]byte(result.Stdout), &values); err != nil || len(values.Sidecars) != 1 {
			t.Errorf("want one sidecar (%v) in:\n%s", err, result.Stdout)
		}
	}
}

func TestImportKeepsTextAsData(t *testing.T) {
	const text = "x\n---\nkind: Evil\r# \u2028a: b\u0085\x1b[2J"
	input := externalDNSWith(t, "lan", `a\n---\nkind: Evil\Lb: c`, "--txt-owner-id="+text, "--source="+text)
	// JSON leaves this one raw, and YAML would fold it.
	result := harness.Command(t, strings.ReplaceAll(input, "\u0085", `\N`), "import", "external-dns", "-f", "-")
	result.Want(t, 2, "was imported without", "--source")
	if got := importedTargets(t, result, 1)[0].Spec.Adopt.ExternalDNS.Owner; got != text {
		t.Errorf("the owner id is %q, want %q", got, text)
	}
	if strings.ContainsAny(result.Stdout+result.Stderr, "\x1b\r") {
		t.Errorf("control characters reach the terminal: %q", result.Stdout+result.Stderr)
	}
}

func TestImportFailsForOneDeploymentAlone(t *testing.T) {
	input := externalDNSWith(t, "good", "provider") + externalDNSWith(t, "filtered", "provider", "--ignore-hostname-annotation")
	result := harness.Command(t, input, "import", "external-dns", "-f", "-")
	result.Want(t, 1, "Deployment filtered was not imported", "--ignore-flag ignore-hostname-annotation")
	if name := importedTargets(t, result, 1)[0].Name; name != "good" {
		t.Errorf("printed %s", name)
	}
	harness.Command(t, input, "import", "external-dns", "-f", "-", "good").Want(t, 0)
	harness.Command(t, input, "import", "external-dns", "-f", "-", "typo").Want(t, 1, "these do: [filtered good]")
	harness.Command(t, strings.Replace(input, "Deployment", "deployment", 1), "import", "external-dns", "-f", "-").Want(t, 1, "deployment/good", "no such kind")
	harness.Command(t, "", "import", "external-dns", "-f", "../../examples/homelab").Want(t, 1, "found no Deployment")
}

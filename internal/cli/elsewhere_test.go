package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pihole"
)

func TestCommandsLeaveANameToTheTargetThatCanStoreIt(t *testing.T) {
	device := pihole.Start(t, "home.example")
	input := fmt.Sprintf(`{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan},
  spec: {owner: lab, domains: [home.example], pihole: {url: %q, tls: {insecureSkipVerify: true}, secretRef: {name: pihole}}}}
---
{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: public}, spec: {owner: lab, domains: [home.example], builtin: {}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: pihole, namespace: portico-system}, stringData: {password: %q}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: all, annotations: {portico.dev/target: id.tunnels.example}},
  spec: {rules: [{host: "*.home.example"}]}}`, device.URL, device.Password)
	harness.Command(t, input, "names", "-f", "-", "--state-dir", t.TempDir()).Want(t, 2, "Elsewhere")
	explained := harness.Command(t, input, "explain", "app.home.example", "-f", "-", "--state-dir", t.TempDir()).Stdout
	if !strings.Contains(explained, "DNSTarget/public") || strings.Contains(explained, "DNSTarget/lan") {
		t.Errorf("want only the target public in:\n%s", explained)
	}
}

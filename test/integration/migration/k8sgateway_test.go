//go:build integration

package migration_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// k8sGatewayAnswers are what both programs must say for the objects in the import's testdata.
var k8sGatewayAnswers = []string{
	"app.home.example A 192.0.2.10", "wiki.home.example A 192.0.2.20", "short.home.example A 192.0.2.20",
	"plain.apps.home.example A 192.0.2.30", "mqtt.home.example A 192.0.2.31", "broker.home.example A 192.0.2.31",
	"games.home.example A 192.0.2.32", "fixed.apps.home.example A 192.0.2.34", "nas.home.example A 192.0.2.40",
	"gateway.network.home.example A 192.0.2.2", "app.home.example AAAA",
	"public.home.example A", "any.home.example A", "extra.home.example A", "tls.home.example A", "other-class.home.example A",
	"ignored.home.example A", "unused.home.example A", "named.apps.home.example A", "inner.home.example A", "tunnel.home.example CNAME",
}

func TestK8sGatewayKeepsItsAnswers(t *testing.T) {
	t.Parallel()
	const testdata = "../../../internal/migrate/k8sgateway/testdata/"
	s := sandbox{harness.NewSandbox(t, cluster.Start(t))}
	s.InstallGatewayAPI(t, "gatewayclasses", "gateways", "httproutes")
	s.InstallDNSEndpoint(t)
	harness.Must(t, s.Apply(t.Context(), testdata+"installation.yaml", testdata+"objects.yaml"))

	if binary := os.Getenv("K8S_GATEWAY"); binary != "" {
		address, corefile := program.FreeAddress(t), filepath.Join(t.TempDir(), "Corefile")
		harness.Must(t, os.WriteFile(corefile, fmt.Appendf(nil, `.:%s {
			bind 127.0.0.1
			k8s_gateway home.example {
				kubeconfig %s
				resources HTTPRoute Ingress Service DNSEndpoint
				ingressClasses lan
				gatewayClasses lan
			}
		}`, appliance.Port(address), s.Kubeconfig), 0o600))
		program.Start(t, exec.Command(binary, "-conf", corefile))
		program.Eventually(t, answering(address, k8sGatewayAnswers...))
	}

	imported := s.Command("import", "k8s-gateway")
	imported.Want(t, 0, "Names compared: 10. Answers that change: 0.", "loadBalancerIP: 192.0.2.2")
	s.applyText(imported.Stdout)
	s.Operate()
	s.goLive("gateway", 10)
	program.Eventually(t, answering(s.DNS, k8sGatewayAnswers...))
}

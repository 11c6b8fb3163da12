//go:build integration

package router_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const exampleURL = "https://fw.home.example"

// TestExample runs examples/router from files, with its firewall replaced by each flavour of the stand-in.
func TestExample(t *testing.T) {
	t.Parallel()
	for _, flavour := range []pfsense.Flavour{pfsense.CE26, pfsense.CE27} { // The other tests have the third.
		t.Run(string(flavour), func(t *testing.T) {
			t.Parallel()
			firewall := pfsense.Start(t, pfsense.Options{Flavour: flavour})
			firewall.InstallHAProxy()
			firewall.EditPackages(`$packages['haproxy'] += ['ha_backends' => '', 'ha_pools' => ['item' => ['']]];`)
			installPeerGroup(firewall)

			folder := t.TempDir()
			write := func(name, text string) {
				harness.Must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
			}
			harness.Must(t, os.CopyFS(folder, os.DirFS("../../../examples/router")))
			router, err := os.ReadFile(filepath.Join(folder, "router.yaml"))
			harness.Must(t, err)
			write("router.yaml", strings.NewReplacer(exampleURL, firewall.URL, "dryRun: true", "deletionLimit: 0").Replace(string(router)))
			write("secret.yaml", fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: firewall}, stringData: {password: %q, ca.crt: %q}}",
				firewall.Password, firewall.CA))
			write("cluster.yaml", `{apiVersion: v1, kind: Node, metadata: {name: one}, status: {addresses: [{type: InternalIP, address: 192.0.2.21}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: traefik, namespace: ingress}, spec: {type: LoadBalancer, ports: [{name: web, port: 80}]},
 status: {loadBalancer: {ingress: [{ip: 192.0.2.80}]}}}`)
			// No API server would let these hosts through.
			const odd = `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: odd}, spec: {rules: [
 {host: "-f.home.example"}, {host: "a b.home.example"}, {host: "x\n.home.example"}, {host: ".*|.home.example"}, {host: "Sound.home.example"}]}}`
			write("odd.yaml", odd)
			flags := []string{"-f", folder, "--state-dir", t.TempDir()}
			command := func(args ...string) harness.Result { return harness.Command(t, "", append(args, flags...)...) }

			planned := command("plan")
			planned.Want(t, 2, "+ create frontend http-80-shop-shop-homelab", "5 to create")
			if got := strings.Count(planned.Stdout, "! InvalidRule"); got != 4 {
				t.Fatalf("%d hosts were refused:\n%s", got, planned.Stdout)
			}
			operator := harness.Run(t, append([]string{"--dns-listen="}, flags...)...)
			const traefik = "traefik 192.0.2.80:80"
			waitAnswers(t, firewall, request{lan, "shop.home.example", "/", traefik}, request{lan, "sound.home.example", "/", traefik},
				request{lan, "a", "/", refused})
			waitOutput := func(fragment string) {
				program.Eventually(t, func() error {
					if !strings.Contains(operator.Output(), fragment) {
						return fmt.Errorf("the log lacks %q", fragment)
					}
					return nil
				})
			}
			waitOutput("Applied")
			harness.Must(t, firewall.CheckFRR())

			write("odd.yaml", "["+odd)
			waitOutput("SourcesUnknown")
			unsure := command("plan")
			unsure.Want(t, 1, "odd.yaml")
			if strings.Contains(unsure.Stdout, "- remove") {
				t.Fatalf("a broken file led to this plan:\n%s", unsure.Stdout)
			}
			write("odd.yaml", strings.Replace(odd, "kind: Ingress", "kind: Other", 1))
			waitOutput("ApprovalNeeded")
			waitAnswers(t, firewall, request{lan, "sound.home.example", "/", traefik})
			command("approve", "firewall", "--yes").Want(t, 0, "frontend/http-80-default-odd-homelab")
			waitAnswers(t, firewall, request{lan, "sound.home.example", "/", refused}, request{lan, "shop.home.example", "/", traefik})
		})
	}
}

package cli_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/harness"
)

func serviceNamed(namespace, target string) string {
	return `---
{apiVersion: v1, kind: Service, metadata: {name: app, namespace: ` + namespace + `,
  annotations: {portico.dev/hostname: app.home.example, portico.dev/target: ` + target + `}},
  spec: {type: LoadBalancer, ports: [{port: 443}]}, status: {loadBalancer: {ingress: [{ip: 10.0.0.1}]}}}
`
}

func TestOfflineCallsNoBackendAndSaysSo(t *testing.T) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer server.Close()
	for _, backend := range []string{
		targetWith("webhook: {url: '" + server.URL + "'}"), routerWith("opnsense: {secretRef: {name: s}, url: '" + server.URL + "'}"),
	} {
		files := backend + serviceNamed("shop", "10.0.0.1")
		for command, want := range map[string]string{
			"doctor":                   "skipped (backends, names): with --offline no backend is asked",
			"explain app.home.example": "not checked with --offline: the records of DNSTarget/lan",
			"map -o json":              "with --offline no backend is asked",
		} {
			args := append(strings.Fields(command), "-f", "-", "--state-dir", t.TempDir())
			calls.Store(0)
			if harness.Command(t, files, append(args, "--offline")...).Want(t, 0, want); calls.Load() > 0 {
				t.Errorf("%s --offline called the backend of %s", command, backend)
			}
			if harness.Command(t, files, args...); calls.Load() == 0 {
				t.Errorf("%s did not call the backend of %s", command, backend)
			}
		}
	}
}

func TestOfflineJudgesOnlyWhatTheFilesShow(t *testing.T) {
	files := targetWith("cloudflare: {secretRef: {name: s}, url: 'http://127.0.0.1:1'}") + serviceNamed("shop", "by-hand.home.example")
	args := []string{"doctor", "--offline", "-f", "-", "--state-dir", t.TempDir()}
	harness.Command(t, files, args...).Want(t, 0, "Not fully checked: backends, names") // The backend may hold the alias's target.
	harness.Command(t, files+serviceNamed("wiki", "10.0.0.2"), args...).Want(t, 2, "NameConflict")
}

func TestFilesCannotChooseWhereTheOwnIdentityGoes(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the endpoint was called") }))
	defer server.Close()
	for _, cloud := range []string{
		"route53: {", "google: {project: my-project, ", "azure: {subscriptionID: 00000000-0000-0000-0000-000000000000, resourceGroup: dns, ",
	} {
		result := harness.Command(t, targetWith(cloud+"endpoint: '"+server.URL+"'}"), "doctor", "-f", "-", "--state-dir", t.TempDir())
		if result.Status == 0 || !strings.Contains(result.Stdout, "endpoint needs secretRef") {
			t.Errorf("for %s it printed:\n%s%s", cloud, result.Stdout, result.Stderr)
		}
	}
}

package cli_test

import (
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/harness"
)

func TestExplainTakesAMethodAndHeaders(t *testing.T) {
	const files = `
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge, namespace: shop},
  spec: {gatewayClassName: edge, listeners: [{name: web, port: 80, protocol: HTTP}]}, status: {addresses: [{value: 192.0.2.80}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: shop, namespace: shop},
  spec: {parentRefs: [{name: edge}], hostnames: [shop.example], rules: [
    {backendRefs: [{name: plain, port: 80}]},
    {matches: [{method: POST}], backendRefs: [{name: posted, port: 80}]},
    {matches: [{headers: [{name: X-Canary, value: "1"}]}], backendRefs: [{name: canary, port: 80}]}]}}
`
	for service, flags := range map[string][]string{"shop/plain": nil, "shop/posted": {"-X", "POST"}, "shop/canary": {"--header", "X-Canary: 1"}} {
		args := append([]string{"explain", "http://shop.example", "-f", "-", "--state-dir", t.TempDir()}, flags...)
		if result := harness.Command(t, "---"+files, args...); !strings.Contains(result.Stdout, service) {
			t.Errorf("with %q, the request does not reach %s:\n%s%s", flags, service, result.Stdout, result.Stderr)
		}
	}
}

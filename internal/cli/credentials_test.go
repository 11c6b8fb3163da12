package cli_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/harness"
)

const token = "T0KEN-4f9a"

func wantNoToken(t *testing.T, manifests string, commands ...string) {
	t.Helper()
	for _, command := range commands {
		for _, output := range []string{cmp.Or(map[string]string{"map": "html"}[command], "text"), "json"} {
			result := harness.Command(t, manifests, append(strings.Fields(command), "-f", "-", "--state-dir", t.TempDir(), "-o", output)...)
			for line := range strings.Lines(result.Stdout + result.Stderr) {
				if strings.Contains(strings.ToUpper(line), strings.ToUpper(token)) {
					t.Errorf("%s -o %s shows the token: %.400s", command, output, line)
				}
			}
		}
	}
}

var showingCommands = []string{"plan", "names", "doctor", "explain app.home.example", "map"}

func targetWith(backend string) string {
	return `---
{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {apiToken: a-b, password: c-d, apiKey: e-f, apiSecret: g-h, urlPath: /hook/` + token + `}}
---
{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan}, spec: {owner: lab, domains: [home.example], ` + backend + "}}\n"
}

func routerWith(endpoint string) string {
	return targetWith("router: {name: fw}") + "---\n{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: fw}, spec: {" + endpoint + "}}\n"
}

func TestAReplyThatRepeatsTheURLShowsNoToken(t *testing.T) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/hook/"+token) {
			calls.Add(1)
		}
		echo := "no route for " + r.RequestURI + " of " + token
		w.Header().Set("Content-Type", "text/plain; for="+token)
		if strings.HasSuffix(r.URL.Path, "xmlrpc.php") {
			fmt.Fprintf(w, "<methodResponse><fault><value><struct><member><name>faultCode</name><value><int>1</int></value></member>"+
				"<member><name>faultString</name><value><string>%s</string></value></member></struct></value></fault></methodResponse>", echo)
			return
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"errorMessage": echo, "errors": []any{map[string]any{"code": 7003, "message": echo}}})
	}))
	defer server.Close()
	for _, url := range []string{fmt.Sprintf("url: '%s/hook/%s'", server.URL, token), fmt.Sprintf("url: '%s', urlPathSecretRef: {name: s}", server.URL)} {
		for _, manifests := range []string{
			targetWith("webhook: {" + url + "}"), targetWith("cloudflare: {secretRef: {name: s}, " + url + "}"),
			routerWith("pfsense: {secretRef: {name: s}, " + url + "}"), routerWith("opnsense: {secretRef: {name: s}, " + url + "}"),
		} {
			calls.Store(0)
			wantNoToken(t, manifests, "plan", "doctor")
			if calls.Load() == 0 {
				t.Errorf("the token's path was not called for %s", manifests)
			}
		}
	}
}

func TestAnInvalidURLShowsNoToken(t *testing.T) {
	for _, field := range []string{
		"url: '127.0.0.1:1/T'", "url: 'ftp://127.0.0.1:1/T'", "url: 'http://127.0.0.1:1/T#x'", "url: 'http://127.0.0.1:1/T %zz'", "url: 'http://127.0.0.1:1/T%zz'",
		"url: 'http://127.0.0.1:1?key=T'", "url: 'http://me:T@127.0.0.1:1'", "url:http://127.0.0.1:1/T",
		"url: ['http://127.0.0.1:1/T']", "timeout: 'http://127.0.0.1:1/T'",
	} {
		field = strings.ReplaceAll(field, "T", token)
		wantNoToken(t, targetWith("webhook: {"+field+"}"), "plan", "doctor")
		wantNoToken(t, routerWith("pfsense: {secretRef: {name: s}, "+field+"}"), "plan")
	}
}

func TestAURLInAnObjectShowsNoToken(t *testing.T) {
	manifests := targetWith("builtin: {}") + strings.ReplaceAll(`---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: nginx}, spec: {controller: k8s.io/ingress-nginx}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: app
  annotations:
    nginx.ingress.kubernetes.io/permanent-redirect: URL
    nginx.ingress.kubernetes.io/auth-url: URL
spec:
  ingressClassName: nginx
  rules: [{host: app.home.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: app, port: {number: 80}}}}]}}]
status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}
---
apiVersion: v1
kind: Service
metadata: {name: target, annotations: {portico.dev/hostname: target.home.example, portico.dev/target: URL}}
spec: {type: LoadBalancer}
---
apiVersion: v1
kind: Service
metadata: {name: host, annotations: {portico.dev/hostname: URL}}
spec: {type: LoadBalancer}
status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns, namespace: kube-system}, data: {Corefile: ".:53 {\n forward . RAW\n}\n"}}
`, "URL", "'RAW'")
	manifests = strings.ReplaceAll(manifests, "RAW", fmt.Sprintf("https://me:%s@dns.invalid/%[1]s?key=%[1]s", token))
	wantNoToken(t, manifests, showingCommands...)
	explained := harness.Command(t, manifests, "explain", "app.home.example", "-f", "-", "--state-dir", t.TempDir()).Stdout
	if !strings.Contains(explained, "redirects to https://dns.invalid/...") {
		t.Errorf("explain does not show the redirect:\n%s", explained)
	}
}

func TestAnImportLeavesATokenInAPathToASecret(t *testing.T) {
	for path, want := range map[string]string{"/hook/" + token: "http://localhost:8888", "/api/v1": "http://localhost:8888/api/v1"} {
		manifests := externalDNSWith(t, "lan", "provider", "--webhook-provider-url=http://localhost:8888"+path)
		wantNoToken(t, manifests, "import external-dns")
		result := harness.Command(t, manifests, "import", "external-dns", "-f", "-")
		webhook, inSecret := importedTargets(t, result, 1)[0].Spec.Webhook, strings.Contains(path, token)
		if webhook.URL != want || (webhook.URLPathSecretRef != nil) != inSecret || strings.Contains(result.Stdout, "with the key urlPath") != inSecret {
			t.Errorf("for the path %s it printed:\n%s", path, result.Stdout)
		}
	}
	manifests := kpcWith(t, "https://fw.home.example", "https://fw.home.example/"+token)
	wantNoToken(t, manifests, "import kpc")
	if printed := importKPC(t, manifests).Stdout; !strings.Contains(printed, "'urlPathSecretRef':{'name':'kpc'}") || !strings.Contains(printed, "urlPath, from") {
		t.Errorf("it printed:\n%s", printed)
	}
}

package cli_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/repository"
)

const wikiRelease = `== wiki.yaml
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: wiki, namespace: shop}
spec: {values: {ingress: {hosts: [wiki.home.example]}}}
`

func shopIngress(host, service, port string) string {
	return `== shop.yaml
{apiVersion: v1, kind: Service, metadata: {name: shop, namespace: shop}, spec: {ports: [{port: 80}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop, namespace: shop, annotations: {portico.dev/target: 192.0.2.1}}
spec:
  rules: [{host: "` + host + `", http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: ` + service + `, port: {number: ` + port + `}}}}]}}]
`
}

func onFiles(t *testing.T, command string) harness.Result {
	return harness.Command(t, "", append(strings.Fields(command), "-f", ".", "--state-dir", t.TempDir())...)
}

func TestAChartDoesNotPassForClean(t *testing.T) {
	repository.Enter(t, wikiRelease+shopIngress("shop.home.example", "wiki", "80"))
	onFiles(t, "doctor").Want(t, 1, "not read: HelmRelease/shop/wiki", "helm template wiki", "Errors: 0.")
	onFiles(t, "doctor --allow-unread").Want(t, 0, "as --allow-unread permits: 1")
	onFiles(t, "doctor --exclude wiki.yaml").Want(t, 2, "ServiceMissing")
	onFiles(t, "map -o json").Want(t, 1, `"name": "wiki.home.example"`, `"inferred": true`)
	onFiles(t, "explain wiki.home.example --allow-unread").Want(t, 1, "inferred: the values of HelmRelease/shop/wiki")

	repository.Write(t, shopIngress("shop.home.example", "shop", "81")+"== target.yaml\n"+targetWith("builtin: {}"))
	onFiles(t, "doctor").Want(t, 2, "ServicePortMissing  Ingress/shop/shop  (shop.yaml:3)", "not read: HelmRelease/shop/wiki")
	onFiles(t, "names").Want(t, 1, "wiki.home.example", "Inferred", "was not rendered")
}

func TestAServiceThatAnOperatorMakesIsNotMissed(t *testing.T) {
	const database = "== db.yaml\n{apiVersion: db.example/v1, kind: Cluster, metadata: {name: orders, namespace: shop}}\n"
	repository.Enter(t, database+shopIngress("shop.home.example", "orders-rw", "80"))
	onFiles(t, "doctor").Want(t, 0)
	repository.Write(t, shopIngress("shop.home.example", "shpo", "80"))
	onFiles(t, "doctor").Want(t, 2, "ServiceMissing")
}

func TestAnUnsetVariableIsUnknown(t *testing.T) {
	repository.Enter(t, shopIngress("shop.${DOMAIN}", "shop", "80")+"== target.yaml\n"+targetWith("builtin: {}"))
	onFiles(t, "doctor").Want(t, 1, "--var DOMAIN=VALUE", "Errors: 0. Warnings: 0.")
	onFiles(t, "doctor --var DOMAIN=home.example").Want(t, 0)
	onFiles(t, "explain shop.home.example").Want(t, 1, "Could not tell.")
	onFiles(t, "plan --allow-unread").Want(t, 1, "${DOMAIN} is not set")
	onFiles(t, "plan --var DOMAIN=home.example").Want(t, 2, "+ create  shop.home.example")
	onFiles(t, "plan --var DOMAIN").Want(t, 1, "is not NAME=VALUE")

	repository.Write(t, shopIngress("shop.${DOMAIN}", "shop", "81"))
	onFiles(t, "doctor").Want(t, 2, "ServicePortMissing", "Errors: 1. Warnings: 0.")
}

func TestABrokenManifestIsAFindingAtItsLine(t *testing.T) {
	repository.Enter(t, shopIngress("shop.home.example", "shop", "81")+"== tsconfig.json\n{a: [}\n== bad.yaml\napiVersion: v1\nkind: Service\nmetadata: name: x\n")
	onFiles(t, "doctor").Want(t, 2, "ManifestBroken  File/bad.yaml  (bad.yaml:3)", "ServicePortMissing", "no manifests: 1, such as tsconfig.json")
	onFiles(t, "doctor --ignore ManifestBroken,ServicePortMissing").Want(t, 1, "Not everything was checked.")
}

func TestNothingIsRemovedForWhatIsUnknown(t *testing.T) {
	published, err := os.ReadFile("testdata/stored/published.yaml")
	harness.Must(t, err)
	state := storedState(t)
	target := "== target.yaml\n"
	for document := range strings.SplitSeq(string(published), "---\n") {
		if strings.Contains(document, "kind: DNSTarget") {
			target += document
		}
	}
	for files, removes := range map[string]bool{
		"": true, wikiRelease: false, shopIngress("${HOST}", "shop", "80"): false, "== bad.yaml\nkind: Ingress\n": false,
		"== app/kustomization.yaml\nresources: [https://git.example/app.yaml]\n": false,
	} {
		repository.Enter(t, target+files)
		result := harness.Command(t, "", "names", "-f", ".", "--state-dir", state)
		if got := strings.Contains(result.Stdout, "Leaving") || strings.Contains(result.Stdout, "Held"); got != removes {
			t.Errorf("with %q:\n%s", files, result.Stdout+result.Stderr)
		}
	}
}

func TestAnEncryptedSecretIsSentNowhere(t *testing.T) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer server.Close()
	target := targetWith("cloudflare: {url: " + server.URL + ", secretRef: {name: s}}")
	repository.Enter(t, "== target.yaml\n"+strings.Replace(target, "a-b", `"ENC[AES256_GCM,data:eA==,type:str]"`, 1))
	for _, command := range []string{"plan", "names", "doctor", "doctor --allow-unread"} {
		onFiles(t, command).Want(t, 1, "is encrypted with SOPS")
	}
	if calls.Load() > 0 {
		t.Error("the backend was called")
	}
	repository.Write(t, "== target.yaml\n"+target)
	if onFiles(t, "plan"); calls.Load() == 0 {
		t.Error("the backend is not called with a plain Secret either")
	}
}

func TestAPoolWithAnUnsetVariableGivesNoFinding(t *testing.T) {
	repository.Enter(t, `== all.yaml
{apiVersion: metallb.io/v1beta1, kind: IPAddressPool, metadata: {name: lan}, spec: {addresses: [192.0.2.0/24]}}
---
{apiVersion: metallb.io/v1beta1, kind: L2Advertisement, metadata: {name: lan}, spec: {ipAddressPools: ["${POOL}"]}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}
`)
	onFiles(t, "doctor").Want(t, 0, "what rests on them is not judged")
	onFiles(t, "doctor --var POOL=wan").Want(t, 2, "AddressNotAnnounced")
}

package explain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
)

const istioGateway = `
apiVersion: v1
kind: Service
metadata: {name: ingress, namespace: istio-system}
spec: {type: LoadBalancer, selector: {istio: ingress}, ports: [{name: http, port: 80}, {name: https, port: 443}, {name: sql, port: 5432}]}
status: {loadBalancer: {ingress: [{ip: 10.0.0.90}]}}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: edge, namespace: default}
spec:
  selector: {istio: ingress}
  servers:
    - {port: {number: 80, protocol: HTTP}, hosts: ["*.home.example"]}
    - {port: {number: 443, protocol: HTTPS}, hosts: ["*.home.example"], tls: {mode: SIMPLE, credentialName: good}}
    - {port: {number: 443, protocol: TLS}, hosts: [vault.home.example], tls: {mode: PASSTHROUGH}}
    - {port: {number: 5432, protocol: TCP}, hosts: ["*"]}
`

func virtualService(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {name: %s}, spec: {%s}}\n", name, spec)
}

func onEdge(name, host, rules string) string {
	return virtualService(name, fmt.Sprintf("hosts: [%q], gateways: [edge], %s", host, rules))
}

func when(match, service string) string {
	return "{match: [{" + match + "}], route: [{destination: {host: " + service + "}}]}, "
}

// wantSound demands that doctor finds none of these faults in a route.
func wantSound(t *testing.T, from doctor.Source, codes ...doctor.Code) {
	t.Helper()
	for _, finding := range doctor.Diagnose(doctor.Read(t.Context(), from, time.Now()), doctor.Suppression{}).Findings {
		if slices.Contains(codes, finding.Code) && !strings.HasPrefix(finding.Object, "Ingress/") {
			t.Errorf("doctor finds %v", finding)
		}
	}
}

func TestIstioTakesTheFirstRuleOfTheNearestHost(t *testing.T) {
	text := istioGateway + onEdge("app", "app.home.example", "http: ["+
		when("uri: {prefix: /api}, method: {exact: POST}", "write")+when("uri: {prefix: /api}", "api")+when("uri: {exact: /api/longer}", "never")+
		when(`uri: {regex: "/v[0-9]"}`, "pattern")+when("uri: {exact: /Case}, ignoreUriCase: true", "case")+when("uri: {exact: /port}, port: 443", "secure")+
		when("headers: {x-env: {}}, withoutHeaders: {x-bot: {prefix: ye}}", "header")+when("queryParams: {beta: {exact: '1'}}", "query")+
		when("uri: {prefix: /mesh}, gateways: [mesh]", "never")+when("uri: {prefix: /own}, sourceLabels: {a: b}", "api")+
		"{match: [{uri: {prefix: /old}}], redirect: {uri: /new}}]") +
		onEdge("a-default", "app.home.example", "http: ["+when("method: {exact: HEAD}", "api")+"]") +
		onEdge("a-first", "two.home.example", "http: ["+when("", "rest")+when("uri: {prefix: /late}", "never")+"]") +
		onEdge("b-second", "two.home.example", "http: ["+when("uri: {prefix: /api}", "api.default.svc.cluster.local")+"]") +
		onEdge("wide", "*.home.example", "http: ["+when("", "wide")+"]") +
		onEdge("vault", "vault.home.example", "tls: ["+when("sniHosts: [vault.home.example]", "vault")+"]") +
		onEdge("db", "db.home.example", "tcp: ["+when("port: 5432", "db")+"]") +
		services("write", "api", "never", "pattern", "case", "secure", "header", "query", "rest", "wide", "vault", "db")
	wantOutcomes(t, read(t, text), map[string]string{
		"app.home.example/apiary":               "api",
		"POST app.home.example/api":             "write",
		"app.home.example/api/longer":           "api",
		"app.home.example/v1":                   "pattern",
		"app.home.example/v1/x":                 "NoRuleMatches",
		"app.home.example/cASE":                 "case",
		"https://app.home.example/port":         "secure",
		"http://app.home.example/port":          "NoRuleMatches",
		"app.home.example/ X-Env:a":             "header",
		"app.home.example/ X-Env:a X-Bot:yes":   "NoRuleMatches",
		"app.home.example/?beta=1":              "query",
		"app.home.example/mesh":                 "NoRuleMatches",
		"app.home.example/own":                  "unknown api",
		"http://app.home.example/old/x":         "http://app.home.example/new",
		"two.home.example/api":                  "api",
		"two.home.example/late":                 "rest",
		"https://any.home.example":              "wide",
		"https://vault.home.example/":           "vault",
		"http://vault.home.example/":            "wide",
		"db.home.example:5432":                  "db",
		"HEAD https://app.home.example/nothing": "api",
	})
}

func TestIstiosDelegates(t *testing.T) {
	root := func(path, name string) string {
		return "{match: [{uri: {prefix: " + path + "}}], delegate: {name: " + name + "}}, "
	}
	text := istioGateway + onEdge("root", "app.home.example", "http: ["+root("/shop", "shop")+root("/gone", "gone")+root("/hid", "hidden")+when("", "rest")+"]") +
		virtualService("shop", "http: ["+when("uri: {prefix: /shop/cart}", "cart")+when("uri: {prefix: /outside}", "cart")+when("", "shop")+"]") +
		virtualService("hidden", "exportTo: [zoo], http: ["+when("", "cart")+"]") + services("cart", "shop", "rest")
	from := read(t, text)
	wantOutcomes(t, from, map[string]string{
		"app.home.example/shop/cart": "cart", "app.home.example/shop/x": "shop",
		"app.home.example/outside": "rest", "app.home.example/gone": "rest", "app.home.example/hid": "rest",
	})
	refused := 0
	for _, finding := range doctor.Diagnose(doctor.Read(t.Context(), from, time.Now()), doctor.Suppression{}).Findings {
		if finding.Code == doctor.BackendRefused {
			refused++
		}
	}
	if refused != 3 {
		t.Errorf("doctor finds %d faults of delegates, and there are 3", refused)
	}
}

func TestIstioRedirectsAndEndsTLSWhereItsPodsAre(t *testing.T) {
	text := shop(t) + edited(t, istioGateway, "protocol: HTTP},", "protocol: HTTP}, tls: {httpsRedirect: true},") +
		onEdge("app", "app.home.example", "http: ["+when("", "web.shop.svc.cluster.local")+"]")
	text = edited(t, text, "{host: web.shop.svc.cluster.local}", "{host: web.shop.svc.cluster.local, port: {number: 80}}")
	wantOutcomes(t, read(t, text), map[string]string{"app.home.example": "web", "http://app.home.example/a": "https://app.home.example/a"})
	wantSound(t, read(t, text), doctor.RuleShadowed, doctor.RouteNotAccepted)
	const noPods = "controller ControllerWithoutPods"
	want(t, follow(t, read(t, text), "https://app.home.example"), noPods+", certificate CertificateMissing", "no Secret istio-system/good")

	moved := edited(t, text, "{name: good, namespace: shop}", "{name: good, namespace: istio-system}", "tls.crt:", "cert:", "tls.key:", "key:")
	want(t, follow(t, read(t, moved), "https://app.home.example"), noPods, "Secret/istio-system/good, for *.home.example")
}

package explain_test

import (
	"fmt"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
)

const openshiftRouter = `
apiVersion: v1
kind: Service
metadata: {name: router-default, namespace: openshift-ingress, labels: {ingresscontroller.operator.openshift.io/owning-ingresscontroller: default}}
spec: {type: LoadBalancer, ports: [{name: http, port: 80}, {name: https, port: 443}]}
status: {loadBalancer: {ingress: [{ip: 10.0.0.91}]}}
`

func admittedRoute(name, host, spec string) string {
	return fmt.Sprintf(`---
{apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: %s}, spec: {host: %s, %s},
 status: {ingress: [{host: %[2]s, routerName: default, conditions: [{type: Admitted, status: "True"}]}]}}
`, name, host, spec)
}

func TestOpenShiftTakesTheLongestPath(t *testing.T) {
	text := openshiftRouter + admittedRoute("root", "app.example", "to: {name: root}") +
		admittedRoute("api", "app.example", "path: /api, to: {name: api}, tls: {termination: edge, insecureEdgeTerminationPolicy: Allow}") +
		admittedRoute("dir", "app.example", "path: /dir/, to: {name: api}") +
		admittedRoute("pay", "app.example", "path: /pay, to: {name: pay}, tls: {termination: reencrypt, insecureEdgeTerminationPolicy: Redirect}") +
		admittedRoute("vault", "vault.example", "to: {name: pay}, tls: {termination: passthrough}") +
		admittedRoute("wild", "www.wild.example", "wildcardPolicy: Subdomain, to: {name: root, weight: 0}, alternateBackends: [{name: api}]") +
		admittedRoute("idle", "idle.example", "to: {name: root, weight: 0}") +
		admittedRoute("right", "right.example", "to: {name: mapped}, port: {targetPort: 8080}") +
		admittedRoute("wrong", "wrong.example", "to: {name: mapped}, port: {targetPort: 80}") +
		edited(t, admittedRoute("late", "late.example", "to: {name: root}"), `"True"`, `"False", reason: HostAlreadyClaimed`) +
		services("root", "api", "pay") + edited(t, services("mapped"), "port: 80", "port: 80, targetPort: 8080")
	wantOutcomes(t, read(t, text), map[string]string{
		"http://app.example/api/x":  "api",
		"https://app.example/api":   "api",
		"http://app.example/apiary": "root",
		"https://app.example/":      "NoRuleMatches",
		"http://app.example/dir":    "root",
		"http://app.example/dir/":   "api",
		"http://app.example/pay":    "https://app.example/pay",
		"app.example/pay":           "pay",
		"https://vault.example/x":   "pay",
		"http://vault.example":      "NoRuleMatches",
		"any.wild.example":          "api",
		"too.deep.wild.example":     "NoRuleMatches",
		"idle.example":              "RuleAnswersError",
		"right.example":             "mapped",
		"wrong.example":             "BackendRefused",
		"late.example":              "RouteNotAccepted root",
	})
	wantSound(t, read(t, text), doctor.RuleShadowed)
}

func TestARoutesOwnCertificate(t *testing.T) {
	chain, _, err := cert.GenerateSelfSignedCertKey("app.example", nil, nil)
	must(t, err)
	route := func(host, chain string) doctor.Source {
		return read(t, openshiftRouter+services("web")+admittedRoute("app", host, fmt.Sprintf("to: {name: web}, tls: {termination: edge, certificate: %q}", chain)))
	}
	const before, after = "dns skipped, controller skipped", ", endpoints NoReadyEndpoints"
	want(t, follow(t, route("app.example", string(chain)), "https://app.example"), before+after, "Route/default/app, for app.example")
	want(t, follow(t, route("new.example", string(chain)), "https://new.example"), before+", certificate CertificateWrongHost"+after, "in the Route default/app")
	want(t, follow(t, route("app.example", "text"), "https://app.example"), before+", certificate CertificateInvalid"+after)
}

func TestAnAllowListWithCommasIsAFault(t *testing.T) {
	route := func(list string) doctor.Source {
		return read(t, openshiftRouter+services("web")+
			admittedRoute("app, annotations: {haproxy.router.openshift.io/ip_whitelist: "+list+"}", "app.example", "to: {name: web}"))
	}
	wantOutcomes(t, route(`"10.0.0.0/8,192.0.2.7"`), map[string]string{"app.example": "GuardIgnored web"})
	wantSound(t, route(`"10.0.0.0/8 192.0.2.7"`), doctor.GuardIgnored)
}

package explain_test

import (
	"fmt"
	"testing"
)

func gatewayAPI(kind, metadata, rest string) string {
	return fmt.Sprintf("---\n{apiVersion: gateway.networking.k8s.io/v1, kind: %s, metadata: {%s}, %s}\n", kind, metadata, rest)
}

// httpRoute is for shop.example on the Gateway main.
func httpRoute(name, parent, rules string) string {
	return gatewayAPI("HTTPRoute", "name: "+name, fmt.Sprintf("spec: {parentRefs: [{name: main, %s}], hostnames: [shop.example], rules: [%s]}", parent, rules))
}

func to(service string) string { return "backendRefs: [{name: " + service + ", port: 80}]" }

func at(path string) string { return "matches: [{path: {value: " + path + "}}]" }

var mainGateway = gatewayAPI("Gateway", "name: main",
	"spec: {listeners: [{name: http, protocol: HTTP, port: 80}, {name: https, protocol: HTTPS, port: 443}, {name: alt, protocol: HTTP, port: 8080}]}")

func TestOnlyTheMostSpecificListenerCounts(t *testing.T) {
	text := gatewayAPI("Gateway", "name: main", `spec: {allowedListeners: {namespaces: {from: Same}}, listeners: [
  {name: wide, protocol: HTTP, port: 80, hostname: "*.example"}, {name: own, protocol: HTTP, port: 80, hostname: shop.example},
  {name: alt, protocol: HTTP, port: 8080, hostname: "*.example"}]}`) +
		gatewayAPI("ListenerSet", "name: more", "spec: {parentRef: {name: main}, listeners: [{name: blog, protocol: HTTP, port: 80, hostname: blog.example}]}") +
		gatewayAPI("HTTPRoute", "name: all", "spec: {parentRefs: [{name: main, sectionName: wide}, {name: main, port: 8080}], rules: [{"+to("wide")+"}]}") +
		httpRoute("stray", "sectionName: wide", "{"+at("/app/cart")+", "+to("wide")+"}") +
		httpRoute("own", "sectionName: own", "{"+at("/app")+", "+to("own")+"}") + services("wide", "own")
	wantOutcomes(t, read(t, text), map[string]string{
		"http://shop.example/app/cart":      "own",
		"http://shop.example/other":         "NoRuleMatches",
		"http://shop.example:8080/app/cart": "wide",
		"http://blog.example":               "NoRuleMatches",
		"http://news.example":               "wide",
	})
}

func TestPrecedenceAcrossRoutes(t *testing.T) {
	older := edited(t, httpRoute("z", "", "{"+at("/old")+", "+to("older")+"}"), "name: z", "name: z, creationTimestamp: 2020-01-01T00:00:00Z")
	newer := edited(t, httpRoute("a", "", "{"+at("/old")+", "+to("newer")+"}, {"+at("/old/deep")+", "+to("newer")+"}"),
		"name: a", "name: a, creationTimestamp: 2021-01-01T00:00:00Z")
	calls := gatewayAPI("GRPCRoute", "name: calls", `spec: {parentRefs: [{name: main}], hostnames: [api.example], rules: [
  {matches: [{method: {service: shop.Cart}}], `+to("older")+`}, {matches: [{method: {service: shop.Cart, method: Pay}}], `+to("newer")+`}]}`)
	wantOutcomes(t, read(t, mainGateway+older+newer+calls+services("older", "newer")), map[string]string{
		"shop.example/old":          "older",
		"shop.example/old/deep":     "newer",
		"api.example/shop.Cart/Add": "older",
		"api.example/shop.Cart/Pay": "newer",
		"api.example/shop.Till/Pay": "NoRuleMatches",
	})
}

func TestRulesThatLeadToNoService(t *testing.T) {
	redirect := func(path, to string) string {
		return "{" + at(path) + ", filters: [{requestRedirect: {" + to + "}}]}, "
	}
	text := mainGateway + httpRoute("a", "sectionName: http", redirect("/", "scheme: https")) + httpRoute("b", "sectionName: https", "{"+to("web")+"}") +
		httpRoute("c", "sectionName: alt", redirect("/old/", "path: {replacePrefixMatch: /}")+redirect("/far", "hostname: far.example, port: 80")+
			redirect("/one", "path: {replaceFullPath: /two}")+"{"+at("/none")+"}, {"+at("/idle")+", backendRefs: [{name: web, port: 80, weight: 0}]}, "+
			"{"+at("/own")+", filters: [{extensionRef: {kind: Answer, name: hello}}]}") + services("web")
	wantOutcomes(t, read(t, text), map[string]string{
		"shop.example":                       "web",
		"http://shop.example/a?token=hush":   "https://shop.example/a",
		"http://shop.example:8080/old/a":     "http://shop.example:8080/a",
		"http://shop.example:8080/old":       "http://shop.example:8080/",
		"http://shop.example:8080/far":       "http://far.example/far",
		"http://shop.example:8080/one/three": "http://shop.example:8080/two",
		"http://shop.example:8080/none":      "RuleAnswersError",
		"http://shop.example:8080/idle":      "RuleAnswersError",
		"http://shop.example:8080/own":       "",
	})
}

func TestABackendNeedsItsGrant(t *testing.T) {
	far := "---\n{apiVersion: v1, kind: Service, metadata: {name: till, namespace: bank}, spec: {ports: [{port: 80}]}}\n"
	route := httpRoute("shop", "", "{"+to("web")+"}, {"+at("/pay")+", "+to("till, namespace: bank")+"}") + mainGateway + services("web")
	grant := func(namespace, from, to string) string {
		return gatewayAPI("ReferenceGrant", "name: shop, namespace: "+namespace,
			`spec: {from: [{group: gateway.networking.k8s.io, `+from+`}], to: [{group: "", `+to+`}]}`)
	}
	const routes = "kind: HTTPRoute, namespace: default"
	for text, expected := range map[string]string{
		far: "BackendRefused",
		far + grant("bank", routes, "kind: Service"):                                "till",
		far + grant("bank", routes, "kind: Service, name: till"):                    "till",
		far + grant("bank", routes, "kind: Service, name: safe"):                    "BackendRefused",
		far + grant("bank", routes, "kind: Secret"):                                 "BackendRefused",
		far + grant("default", routes, "kind: Service"):                             "BackendRefused",
		far + grant("bank", "kind: GRPCRoute, namespace: default", "kind: Service"): "BackendRefused",
		far + grant("bank", "kind: HTTPRoute, namespace: zoo", "kind: Service"):     "BackendRefused",
		"": "", // Files that lack the Service may lack its grant too.
	} {
		from := read(t, route+text)
		from.FromFiles = true
		wantOutcomes(t, from, map[string]string{"shop.example/pay": expected, "shop.example/": "web"})
	}
}

func TestACertificateNeedsItsGrant(t *testing.T) {
	moved := edited(t, shop(t), "[{name: good}]", "[{name: good, namespace: certs}]",
		"kind: Secret, metadata: {name: good, namespace: shop}", "kind: Secret, metadata: {name: good, namespace: certs}")
	want(t, follow(t, read(t, moved), "https://pay.home.example"),
		"load-balancer skipped, controller GatewayNotReady", "no ReferenceGrant in the namespace certs")
	granted := moved + gatewayAPI("ReferenceGrant", "name: main, namespace: certs", `spec: {from: [{kind: Gateway, namespace: shop}], to: [{kind: Secret}]}`)
	want(t, follow(t, read(t, granted), "https://pay.home.example"), ownBalancer)
}

func TestWhatOnlyTheControllerKnowsOfABackend(t *testing.T) {
	const accepted, invalid = `{type: Accepted, status: "True"}`, `{type: ResolvedRefs, status: "False", reason: InvalidKind}`
	route := mainGateway + services("web") + httpRoute("shop", "", "{"+to("web")+"}, {"+at("/s3")+", "+to("files, group: s3.example, kind: Bucket")+"}")
	policy := func(status string) string {
		return gatewayAPI("BackendTLSPolicy", "name: web", "spec: {targetRefs: [{kind: Service, name: web, sectionName: http}]}, status: {"+status+"}")
	}
	wantOutcomes(t, read(t, route+policy("")), map[string]string{"shop.example/s3": "", "shop.example/": "web"})
	route = edited(t, route, "metadata: {name: shop},",
		"metadata: {name: shop}, status: {parents: [{parentRef: {name: main}, conditions: ["+accepted+", "+invalid+"]}]},")
	wantOutcomes(t, read(t, route+policy(`ancestors: [{conditions: [{type: Accepted, status: "False"}, `+invalid+`]}]`)),
		map[string]string{"shop.example/s3": "BackendRefused", "shop.example/": "BackendRefused"})
}

func TestALBConditions(t *testing.T) {
	path := func(path, service string) string {
		return fmt.Sprintf("          - {path: %s, pathType: ImplementationSpecific, backend: {service: {name: %s, port: {number: 80}}}}\n", path, service)
	}
	text := `
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: aws}, spec: {controller: ingress.k8s.aws/alb}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
  annotations:
    alb.ingress.kubernetes.io/conditions.header: '[{"field":"http-header","httpHeaderConfig":{"httpHeaderName":"x-env","values":["te?t*"]}}]'
    alb.ingress.kubernetes.io/conditions.both: >
      [{"field":"http-request-method","httpRequestMethodConfig":{"Values":["PUT"]}},
       {"field":"query-string","queryStringConfig":{"values":[{"key":"v","value":"2"},{"value":"beta"}]}}]
    alb.ingress.kubernetes.io/conditions.more: >
      [{"field":"host-header","hostHeaderConfig":{"values":["old.example"]}},{"field":"path-pattern","pathPatternConfig":{"values":["/b/*"]}}]
    alb.ingress.kubernetes.io/conditions.office: '[{"field":"source-ip","sourceIpConfig":{"values":["192.0.2.0/24"]}}]'
    alb.ingress.kubernetes.io/conditions.typo: '[{'
spec:
  ingressClassName: aws
  rules:
    - host: shop.example
      http:
        paths:
` + path("/*", "header") + path("/*", "both") + path("/a", "more") + path("/admin", "office") + path("/typo", "typo") + path("/*", "plain") + path("/late", "late")
	wantOutcomes(t, read(t, text+services("header", "both", "more", "office", "typo", "plain", "late")), map[string]string{
		"shop.example/":                "plain",
		"shop.example/a X-Env:Testing": "header",
		"PUT shop.example/?V=2":        "both",
		"PUT shop.example/?any=beta":   "both",
		"shop.example/?v=2":            "plain",
		"shop.example/ab":              "plain",
		"old.example/b/c":              "more",
		"shop.example/admin":           "unknown office",
		"shop.example/typo":            "unknown typo",
		"shop.example/late":            "plain",
	})
}

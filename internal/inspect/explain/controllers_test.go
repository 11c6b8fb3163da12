package explain_test

import (
	"fmt"
	"slices"
	"testing"
)

// annotated gives the blog one of ingress-nginx's annotations.
func annotated(annotation string) []string {
	return []string{"team: blog", "nginx.ingress.kubernetes.io/" + annotation}
}

// blogPath replaces the blog's one path.
func blogPath(path, pathType, service string) []string {
	const form = `{path: %q, pathType: %s, backend: {service: {name: %s,`
	return []string{fmt.Sprintf(form, "/posts/[0-9]+", "ImplementationSpecific", "web"), fmt.Sprintf(form, path, pathType, service)}
}

// servedBy gives the blog's class another controller.
func servedBy(controller string) []string {
	return []string{"controller: k8s.io/ingress-nginx", "controller: " + controller}
}

// beside adds an Ingress of the blog's class.
func beside(spec string) []string {
	return []string{"", `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: more, namespace: shop},
  spec: {ingressClassName: nginx, ` + spec + `}, status: {loadBalancer: {ingress: [{ip: 10.0.0.81}]}}}`}
}

func TestWhatControllersDo(t *testing.T) {
	const (
		blog    = "http://blog.home.example"
		web     = "{service: {name: web, port: {number: 80}}}"
		noRule  = "rule NoRuleMatches"
		aliased = "dns skipped"
	)
	var (
		regex    = annotated(`use-regex: "true"`)
		root     = blogPath("/", "Prefix", "web")
		traefik  = servedBy("traefik.io/ingress-controller")
		wildcard = beside(`tls: [{hosts: ["*.home.example"], secretName: good}]`)
		atRouter = []string{"", router, "team: shop", "portico.dev/target: 203.0.113.1"}
		payRules = func(rule string) []string {
			return []string{
				"- backendRefs: [{name: web, port: 80}, {name: next, port: 80, weight: 0}]",
				"- {matches: [" + rule + "], backendRefs: [{name: web, port: 80}]}",
			}
		}
		faultyListener = []string{
			"status: {addresses:",
			`status: {listeners: [{name: tls, conditions: [{type: ResolvedRefs, status: "False", reason: RefNotPermitted, message: no grant}]}], addresses:`,
		}
		payPattern = payRules(`{path: {type: RegularExpression, value: "/v[0-9]"}}`)
	)
	healthy := shop(t)
	for _, test := range []struct {
		name, request   string
		edits           [][]string
		links, fragment string
	}{
		{
			"rewrite of a Prefix", blog + "/api/x",
			[][]string{annotated("rewrite-target: /$2"), blogPath("/api(/|$)(.*)", "Prefix", "web")},
			"",
			"RegularExpression",
		},
		{
			"another Ingress's use-regex", blog + "/v2",
			[][]string{regex, beside(`rules: [{host: blog.home.example,
  http: {paths: [{path: "/v[12]", pathType: ImplementationSpecific, backend: ` + web + `}]}}]`)},
			"", "/v[12]",
		},
		{"look-ahead", blog + "/posts/1", [][]string{regex, blogPath("/posts/(?!0)", "Prefix", "gone")}, "rule unknown, service unknown", "ServiceMissing"},
		{"look-ahead on another path", blog + "/about", [][]string{regex, blogPath("/posts/(?!0)", "Prefix", "web")}, noRule, ""},
		{
			"alias", "http://news.home.example",
			[][]string{root, annotated(`server-alias: "a.example, News.home.example"`)},
			aliased,
			"as an alias of blog.home.example",
		},
		{"alias's certificate", "https://news.home.example", [][]string{root, annotated("server-alias: news.home.example"), {
			"  ingressClassName: nginx", "  ingressClassName: nginx\n  tls: [{hosts: [blog.home.example], secretName: good}]",
			"    - http: {paths: [{path: /any, pathType: Prefix, backend: " + web + "}]}\n", "",
		}}, aliased, "Secret/shop/good"},
		{
			"www", "http://www.blog.home.example",
			[][]string{annotated(`from-to-www-redirect: "true"`)},
			aliased + ", service skipped",
			"redirects to blog.home.example",
		},
		{
			"redirect", blog,
			[][]string{blogPath("/", "Prefix", "none"), annotated(`permanent-redirect: "https://new.example"`)},
			"service skipped",
			"redirects to https://new.example",
		},
		{"passthrough", "https://blog.home.example", [][]string{root, annotated(`ssl-passthrough: "true"`)}, "certificate skipped", "left to the pods"},
		{"allow-list", blog, [][]string{root, annotated("whitelist-source-range: 10.1.0.0/16")}, "rule skipped", "whether that is in force is not known"},
		{"ImplementationSpecific", blog + "/apple", [][]string{blogPath("/app", "ImplementationSpecific", "web")}, noRule, ""},
		{"canary alone", blog, [][]string{root, annotated(`canary: "true"`)}, noRule, ""},
		{"catch-all beside a host", blog + "/x", [][]string{beside("defaultBackend: " + web)}, noRule, ""},
		{"nginx and another Ingress's certificate", "https://blog.home.example", [][]string{root, wildcard}, "certificate unknown", ""},
		{"host for TLS only", "http://typo.home.example", [][]string{wildcard}, noRule, "as *.home.example, with no rule"},

		{"Traefik and another Ingress's certificate", "https://blog.home.example", [][]string{root, wildcard, traefik}, "", "Secret/shop/good"},
		{"Traefik and use-regex", blog + "/posts/1", [][]string{regex, traefik}, noRule, ""},
		{"Traefik's prefix", blog + "/apple", [][]string{blogPath("/app", "Prefix", "web"), traefik}, "rule unknown", "strictPrefixMatching"},
		{
			"Traefik's ExternalName", cart,
			[][]string{{"spec: {selector: {app: web},", "spec: {type: ExternalName, externalName: web.example,"}},
			"service BackendRefused", "allowExternalNameServices",
		},
		{"Traefik's ImplementationSpecific", blog + "/apple", [][]string{blogPath("/app", "ImplementationSpecific", "web"), traefik}, "rule unknown", "strictPrefix"},
		{"Traefik by nginx's rules", "http://shop.home.example/x", [][]string{{
			"engine: Traefik, className: public", "engine: Traefik, className: public, nginxAnnotations: true",
			"{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}\n          - {path: /api/,", "{path: /api/,",
			"    - host: old.home.example\n", "    - http: {paths: [{path: /x, pathType: Prefix, backend: " + web + "}]}\n    - host: old.home.example\n",
		}}, noRule, ""},
		{"cloud's glob", blog + "/x", [][]string{blogPath("/*", "ImplementationSpecific", "web"), servedBy("ingress.k8s.aws/alb")}, "", "/*"},
		{"another controller's pattern", blog + "/posts/1", [][]string{servedBy("cilium.io/ingress-controller")}, "rule unknown", "its own way"},

		{
			"plain HTTP to an HTTPS backend", cart,
			[][]string{{"{app: web}, ports: [{name: http, port: 80}]", "{app: web}, ports: [{name: http, port: 80, appProtocol: https}]"}},
			"service BackendProtocolDiffers", "service.serversscheme: https",
		},
		{
			"NetworkPolicy", cart,
			[][]string{{"", "---\n{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: closed, namespace: shop}, spec: {}}\n---\n"}},
			"endpoints NetworkPolicyBlocks", "shop/closed isolates",
		},
		{"HTTP to the port of HTTPS", "http://shop.home.example:443", nil, "load-balancer PortClosed", "not for http"},
		{"listener on another port", "https://pay.home.example:8443", [][]string{{
			"listeners: [", "listeners: [{name: admin, protocol: HTTPS, port: 8443, hostname: admin.home.example}, ",
		}}, ownBalancer + ", " + noRule, "over HTTPS on 443"},
		{"listener for its own namespace", "https://pay.home.example", [][]string{{
			"{name: pay, namespace: shop}", "{name: pay, namespace: zoo}", "{name: main }", "{name: main, namespace: shop}",
			"{parentRef: {name: main}", "{parentRef: {name: main, namespace: shop}", "[{name: web, port: 80}, ", "[{name: web, namespace: shop, port: 80}, ",
		}}, ownBalancer + ", rule RouteNotAccepted, service BackendRefused", "only from its own namespace"},
		{"listener's fault", "pay.home.example", [][]string{faultyListener}, "load-balancer skipped, controller GatewayNotReady", "no grant"},
		{
			"listener without its Secret", "pay.home.example",
			[][]string{faultyListener, {"[{name: good}]", "[{name: gone}]"}},
			ownBalancer + ", certificate CertificateMissing", "",
		},
		{"route for a header only", "pay.home.example/", [][]string{payRules(`{headers: [{name: a, value: b}]}`)}, ownBalancer + ", " + noRule, "the header a"},
		{"route's whole pattern", "pay.home.example/v1", [][]string{payPattern}, ownBalancer, ""},
		{"route's pattern on the start", "pay.home.example/v1/x", [][]string{payPattern}, ownBalancer + ", rule unknown", ""},

		{"frontend's certificate", "https://shop.home.example:8443", [][]string{atRouter}, "certificate skipped", "is not read"},
		{"port without a frontend", cart, [][]string{atRouter}, "router skipped", "has the port 443"},
		{"name that leads past the frontend", "https://shop.home.example:8443", [][]string{{"", router}}, "load-balancer PortClosed", "not through the router"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			want(t, follow(t, read(t, edited(t, healthy, slices.Concat(test.edits...)...)), test.request), test.links, test.fragment)
		})
	}
}

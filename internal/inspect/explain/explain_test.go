package explain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/explain"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

const (
	cart = "https://shop.home.example/cart"
	// ownBalancer is what a Gateway with no Service behind it gives.
	ownBalancer = "load-balancer skipped, controller skipped"

	router = `
apiVersion: portico.dev/v1alpha1
kind: Router
metadata: {name: fw}
spec: {owner: homelab, pfsense: {url: "https://fw.home.example", secretRef: {name: fw}}, haproxy: {ingresses: {frontends: [wan], backend: traefik}}}
status:
  frontends: [{name: wan, type: http, addresses: [203.0.113.1], binds: ["203.0.113.1:8443"]}]
  problems: [{name: old.home.example, object: Ingress/shop/site, reason: HostTaken, message: taken}]
  conditions: [{type: HAProxyReady, status: "True", reason: Applied, message: applied, lastTransitionTime: "2030-01-01T00:00:00Z"}]`
	policy = `{apiVersion: portico.dev/v1alpha1, kind: ExposurePolicy, metadata: {name: lan}, spec: {loadBalancerStatus: {allow: [10.0.0.80/32]}}}`
	twin   = `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: twin, namespace: shop}
spec: {ingressClassName: nginx,
  rules: [{host: shop.home.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: twin, port: {number: 80}}}}]}}]}
status: {loadBalancer: {ingress: [{ip: 10.0.0.81}]}}`
	operator = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: portico, namespace: portico-system, labels: {app.kubernetes.io/name: portico}}
spec: {template: {spec: {containers: [{name: portico, args: [run]}]}}}
status: {availableReplicas: 1}`
	clusterIP = `
apiVersion: v1
kind: Service
metadata: {name: cache, namespace: shop, annotations: {external-dns.kubernetes.io/hostname: cache.home.example}}
spec: {clusterIP: 10.96.0.9}`
	tcpRoute = `
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: sql, namespace: shop}
spec: {parentRefs: [{name: main}], rules: [{backendRefs: [{name: db, port: 5432}]}]}`
)

func passing(port int) []string {
	return []string{
		"spec: {domain", fmt.Sprintf("spec: {tcp: [{port: 22, service: {namespace: shop, name: db, port: %d}}], domain", port),
		"{name: https, port: 443}", "{name: https, port: 443}, {name: ssh, port: 22}",
	}
}

// deep returns an Ingress with a host two labels below the shop's wildcard.
func deep(namespace string) string {
	return strings.NewReplacer("namespace: shop", "namespace: "+namespace, "host: shop", "host: v1.a.shop").Replace(twin)
}

// reserving returns an ExposurePolicy that keeps a domain for the namespace zoo.
func reserving(domain, action string) string {
	return fmt.Sprintf(`{apiVersion: portico.dev/v1alpha1, kind: ExposurePolicy, metadata: {name: lan},
  spec: {action: %s, hosts: [{domains: [%s], namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: zoo}}}]}}`, action, domain)
}

func lose(address, mark string) []string {
	return []string{"{ingress: [{ip: " + address + "}]}} # " + mark, "{}}"}
}

func onPlatform(publish string) []string {
	return []string{"spec: {domain: apps.home.example}", "spec: {domain: apps.home.example, publish: {platform: " + publish + "}}"}
}

var cases = []struct {
	name, request   string
	edits           []string
	links, fragment string
}{
	{"healthy beside faulty paths and hosts", cart, nil, "", "DNSTarget/lan answers A 10.0.0.80, as it should"},
	{"bare host", "SHOP.home.example.", nil, "", "Secret/shop/good"},
	{"source ranges", cart, onPlatform("MetalLB"), "", "Service/ingress/portico-public at 10.0.0.80, open to 10.0.0.0/8"},
	{"source ranges of an unknown provider", cart, nil, "", "perhaps not limited to its source ranges 10.0.0.0/8"},
	{"ignored source ranges", cart, onPlatform("Alibaba, scope: External"), "load-balancer AccessNotEnforced", "not limited to its source ranges"},
	{
		"node port beside source ranges", cart, append(onPlatform("MetalLB"), "{name: http, port: 80}, {name: https", "{port: 80, nodePort: 30080}, {name: https"),
		"", "and to whoever reaches the node port 30080",
	},
	{"endpoints", cart, nil, "", "1 of 2 ready: 10.244.0.5:8080"},

	{"exact before prefix", "shop.home.example/api", nil, "", "/api (Exact)"},
	{"longest prefix", "shop.home.example/api/v1", nil, "service ServiceMissing", ""},
	{"prefix by elements", "shop.home.example/apiary", nil, "", "/ (Prefix)"},
	{"dot segments", "shop.home.example/api/../x", nil, "", "/ (Prefix)"},
	{"ImplementationSpecific", "shop.home.example/static/x", nil, "service ServicePortMissing", ""},
	{"ImplementationSpecific by elements", "shop.home.example/statics", nil, "", "/ (Prefix)"},
	{"bare host without a root", "old.home.example", nil, "certificate CertificateMissing", "/v1 (Prefix)"},
	{"plain HTTP", "http://old.home.example/v1", nil, "", "plain HTTP needs none"},
	{"no rule", "http://old.home.example", nil, "rule NoRuleMatches", "there is old.home.example /v1 (Prefix)"},
	{
		"default backend", "http://blog.home.example/x",
		[]string{"  ingressClassName: nginx", "  ingressClassName: nginx\n  defaultBackend: {service: {name: web, port: {number: 80}}}"},
		"",
		"the default backend",
	},
	{
		"Traefik has no default backend beside rules", "http://old.home.example",
		[]string{"  ingressClassName: public", "  ingressClassName: public\n  defaultBackend: {service: {name: web, port: {number: 80}}}"},
		"rule NoRuleMatches",
		"",
	},
	{
		"Traefik prefers the longer rule", "shop.home.example/api",
		[]string{"{service: {name: api, port: {number: 80}}}", "{service: {name: web, port: {number: 80}}}"},
		"",
		"/api/ (Prefix)",
	},
	{"wildcard", "a.shop.home.example", nil, "", "Ingress/shop/site, as *.shop.home.example"},
	{"wildcard itself", "*.shop.home.example", nil, "", "*.shop.home.example / (Prefix)"},
	{"wildcard of one label", "a.b.shop.home.example", nil, "rule NoRuleMatches", "as *.shop.home.example, answers"},
	{"IDN before wildcard", "http://Bücher.shop.home.example/books", nil, "", "xn--bcher-kva.shop.home.example /books"},
	{"controller's domain", "x.apps.home.example", nil, "rule NoRuleMatches", "IngressController/public, as *.apps.home.example"},
	{"closed port", "https://shop.home.example:8443", nil, "load-balancer PortClosed", ""},

	{"unclaimed", "shpo.home.example", nil, "claim NameUnclaimed", ""},
	{"rule without a host", "http://other.example/any", nil, "dns skipped", "as any host"},
	{"rival", cart, []string{"", strings.Replace(twin, "namespace: shop", "namespace: zoo", 1)}, "claim NameConflict", "Ingress/zoo/twin"},
	{"a copy of a wildcard", "http://a.shop.home.example", []string{"", deep("shop")}, "", "by a copy of a wildcard, answers A 10.0.0.80, as it should"},
	{
		"under another's wildcard", "http://v1.a.shop.home.example",
		[]string{"", deep("zoo")},
		"dns NameRefused, service ServiceMissing", "*.shop.home.example has A 10.0.0.80",
	},
	{"two entry points", "http://shop.home.example", []string{"", twin}, "service ServiceMissing", "IngressClass/nginx service broken"},
	{"not selected", cart, []string{"builtin: {}", "builtin: {}, select: {optIn: true}"}, "dns NameNotSelected", ""},
	{"a kind that is not implied", cart, []string{"builtin: {}", "builtin: {}, select: {gateways: [{name: main}]}"}, "dns NameNotSelected", ""},
	{"a cluster IP", "cache.home.example", []string{"", clusterIP}, "dns NameRefused, service skipped", "select.clusterIPs"},
	{"a misspelt DNSTarget", cart, []string{"team: shop", "portico.dev/dns-targets: lna"}, "dns NameNotSelected", "no such DNSTarget"},
	{"opted out", cart, []string{"team: shop", `portico.dev/dns: "false"`}, "dns skipped", "it should lead to 10.0.0.80"},
	{"outside the domains", cart, []string{"[home.example]", "[lab.example]"}, "dns NameOutsideTargets", ""},
	{"built-in server", cart, []string{"", operator}, "", "as it should"},
	{"built-in server is down", cart, []string{"", operator, "availableReplicas: 1", "availableReplicas: 0"}, "dns OperatorUnavailable", ""},
	{"dry run", cart, []string{"builtin: {}", "builtin: {}, dryRun: true"}, "dns skipped", "would answer A 10.0.0.80"},
	{"refused", cart, []string{"builtin: {}", "builtin: {}, allowedTargets: [10.1.0.0/16]"}, "dns NameRefused", ""},
	{"harmless annotation", cart, []string{"team: shop", "portico.dev/ttl: soon"}, "", "NameRefused"},
	{"no address", cart, lose("10.0.0.80", "site"), "dns NameWithoutAddress", ""},
	{"another controller's address", cart, []string{"team: shop", "portico.dev/target: 10.0.0.82"}, "dns NamePointsElsewhere", "Gateway/shop/main has no rule"},
	{"port forward", "https://shop.home.example:8443", []string{"team: shop", "portico.dev/target: 203.0.113.1"}, "router skipped", ""},
	{"suppression", cart, []string{"team: shop", "portico.dev/ignore: NoReadyEndpoints", "ready: true", "ready: false"}, "endpoints NoReadyEndpoints", ""},

	{
		"frontend", "https://a.shop.home.example:8443",
		[]string{"", router, "team: shop", "portico.dev/target: 203.0.113.1"},
		"certificate skipped",
		"Router/fw, frontend wan at 203.0.113.1:8443, to the backend traefik",
	},
	{"frontend's other host", cart, []string{"", router}, "", "frontend wan"},
	{"frontend refused", "http://old.home.example/v1", []string{"", router}, "router FrontendRefused", "taken"},
	{
		"frontend's host reserved", cart,
		[]string{"", router, "", reserving("shop.home.example", "Deny")},
		"dns NameRefused, router FrontendRefused, policy PolicyViolated", "shop.home.example in Router/fw: the name is in the domain shop.home.example",
	},
	{"frontend's other host reserved", cart, []string{"", router, "", reserving("old.home.example", "Deny")}, "policy PolicyViolated", "frontend wan"},
	{"frontend's host reserved with a warning", cart, []string{"", router, "", reserving("shop.home.example", "Warn")}, "policy PolicyViolated", "frontend wan"},
	{"HAProxy off", cart, []string{"", router, `"True", reason: Applied`, `"False", reason: ServiceDisabled`}, "router RouterNotReady", ""},
	{"HAProxy not reached", cart, []string{"", router, `"True", reason: Applied`, `"False", reason: Unreachable`}, "router unknown", "RouterNotReady"},

	{"pending, with its symptoms", cart, slices.Concat(lose("10.0.0.80", "public"), lose("10.0.0.80", "site"), []string{
		`Ready, status: "True"`, `Ready, status: "False"`, `Available, status: "True"`, `Available, status: "False"`, "  addresses: [10.0.0.80]\n", "",
	}), "load-balancer LoadBalancerPending", "dns blocked"},
	{"no Service", cart, []string{"{name: portico-public,", "{name: other,"}, "load-balancer LoadBalancerMissing", ""},
	{"policy", cart, []string{"", policy}, "", "ExposurePolicy/lan has no objection"},
	{"policy violated", "blog.home.example", []string{"", policy}, "policy PolicyViolated", ""},
	{"roll-out", cart, []string{`Ready, status: "True"`, `Ready, status: "False"`}, "", "NotReady"},
	{"no pods", cart, []string{"[{addresses: [10.244.0.2]}]", "[]"}, "controller ControllerWithoutPods", ""},
	{"no class", cart, append(lose("10.0.0.80", "site"), "ingressClassName: public", "ingressClassName: pubic"), "controller IngressClassMissing", ""},
	{"no certificate", "https://a.shop.home.example", nil, "certificate CertificateNotListed", ""},
	{
		"default certificate", "https://a.shop.home.example",
		[]string{"spec: {domain", "spec: {defaultCertificate: {namespace: shop, name: good}, domain"},
		"certificate CertificateWrongHost",
		"IngressController/public",
	},
	{
		"two faults", cart,
		[]string{"secretName: good", "secretName: gone", "ready: true", "ready: false"},
		"certificate CertificateMissing, endpoints NoReadyEndpoints", "",
	},

	{"foreign controller", "blog.home.example", nil, "", "Service/edge/nginx at 10.0.0.81, internal, open to everyone"},
	{
		"foreign without a DNSTarget", "blog.home.example",
		[]string{"apiVersion: portico.dev/v1alpha1\nkind: DNSTarget", "apiVersion: example.com/v1\nkind: Other"},
		"dns skipped", "",
	},
	{"foreign and pending", "blog.home.example", append(lose("10.0.0.81", "nginx"), lose("10.0.0.81", "blog")...), "load-balancer LoadBalancerPending", ""},
	{
		"foreign default certificate", "https://blog.home.example/posts/1",
		[]string{"team: blog", `nginx.ingress.kubernetes.io/use-regex: "true"`},
		"certificate unknown", "RegularExpression",
	},
	{"nginx keeps to one host", "http://blog.home.example/any", nil, "rule NoRuleMatches", ""},

	{"route", "https://pay.home.example/beta", nil, ownBalancer, "HTTPRoute/shop/pay: pay.home.example / (Prefix)"},
	{"route's scheme", "http://pay.home.example", nil, ownBalancer + ", rule NoRuleMatches", "over HTTPS"},
	{"route refused", "pay.home.example", []string{`Accepted, status: "True"`, `Accepted, status: "False"`}, ownBalancer + ", rule RouteNotAccepted", "no way"},
	{"no Gateway", "pay.home.example", []string{"{name: main }", "{name: mian}"}, "controller GatewayMissing", ""},
	{"Gateway not ready", "pay.home.example", []string{`Programmed, status: "True"`, `Programmed, status: "False"`}, "controller GatewayNotReady", ""},

	{
		"route on its own port", "pay.home.example:5432",
		[]string{"", tcpRoute, "listeners: [", "listeners: [{name: sql, protocol: TCP, port: 5432}, "},
		ownBalancer, "TCPRoute/shop/sql: every connection",
	},

	{"controller's TCP port", "shop.home.example:22", passing(5432), "", "10.244.0.7:5432"},
	{"controller's faulty TCP port", "x.apps.home.example:22", passing(9000), "endpoints NoReadyEndpoints", "IngressController/public"},
	{"Service's port", "db.home.example:5432", nil, "", "10.244.0.7:5432"},
	{"Service's ports", "db.home.example", nil, "endpoints NoReadyEndpoints", "port 9000"},
	{"Service's closed port", "db.home.example:1", nil, "load-balancer PortClosed", ""},
	{"record only", "nas.home.example", nil, "load-balancer skipped", "but to 10.0.0.9"},
	{"alias without a rule", "store.home.example", nil, "rule NoRuleMatches", "CNAME shop.home.example"},
}

func TestFollow(t *testing.T) {
	healthy := shop(t)
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			want(t, follow(t, read(t, edited(t, healthy, test.edits...)), test.request), test.links, test.fragment)
		})
	}
}

func TestBackends(t *testing.T) {
	healthy := shop(t)
	holding := func(host, address string, ttl uint32) func(*doctor.Preview) {
		return func(p *doctor.Preview) {
			line := &p.Lines[slices.IndexFunc(p.Lines, func(line plan.Line) bool { return line.Stored.Name == host })]
			line.State, line.After = plan.Pending, new(line.Stored)
			line.Stored.Records = record.Sets{{Type: record.A, Values: []string{address}, TTL: ttl}}
		}
	}
	deselected := func(state plan.State) func(*doctor.Preview) {
		return func(p *doctor.Preview) {
			for i := range p.Lines {
				p.Lines[i].State, p.Lines[i].Claimants = state, nil
			}
		}
	}
	for _, test := range []struct {
		change          func(*doctor.Preview)
		links, fragment string
	}{
		{holding("shop.home.example", "10.0.0.66", 60), "dns NameDiffers", "should answer A 10.0.0.80, and answers A 10.0.0.66"},
		{holding("shop.home.example", "10.0.0.80", 5), "", "another TTL"},
		{holding("old.home.example", "10.0.0.66", 60), "", ""},
		{deselected(plan.Held), "dns NameNotSelected", "selects no object that claims it (Held)"},
		{deselected(plan.Kept), "", "selects no object that claims it (Kept)"},
		{func(p *doctor.Preview) { p.Failure = fault.New(fault.Unreachable, "no reply") }, "dns BackendUnreachable", "should answer"},
		{func(p *doctor.Preview) { p.Repair = "not served" }, "dns unknown", "not served"},
		{func(p *doctor.Preview) { p.Repair, p.Unserved = "not served", []string{"shop.home.example"} }, "dns NameDiffers", "but does not serve that"},
		{func(p *doctor.Preview) { p.Repair, p.Unserved = "not served", []string{"old.home.example"} }, "", "as it should"},
		{func(p *doctor.Preview) {
			for i := range p.Lines {
				p.Lines[i].Stored.Unmarked = record.Sets{{Type: record.AAAA, Values: []string{"2001:db8::66"}}}
			}
		}, "dns skipped", "also answers 2001:db8::66"},
		{func(p *doctor.Preview) { p.Unreadable = []string{"no routes"} }, "dns unknown", "no routes"},
	} {
		from := read(t, healthy)
		test.change(&from.Previews[0])
		want(t, follow(t, from, cart), test.links, test.fragment)
	}
}

func TestRecordsOfOthers(t *testing.T) {
	healthy := shop(t)
	optIn := []string{"builtin: {}", "builtin: {}, select: {optIn: true}"}
	for _, test := range []struct {
		host, address   string
		edits           []string
		links, fragment string
	}{
		{"a.shop.home.example", "10.0.0.66", nil, "dns NameConflict", "hides *.shop.home.example"},
		{"a.shop.home.example", "10.0.0.80", nil, "", "by a record that it does not keep"},
		{"shop.home.example", "10.0.0.80", optIn, "", "by a record that it does not keep"},
		{"shop.home.example", "10.0.0.66", optIn, "dns skipped", "the cluster expects 10.0.0.80"},
		{"printer.home.example", "10.0.0.66", nil, "claim NameUnclaimed", "answers A 10.0.0.66"},
	} {
		from := read(t, edited(t, healthy, test.edits...))
		from.Previews[0].Others = map[string]record.Sets{test.host: {{Type: record.A, Values: []string{test.address}}}}
		want(t, follow(t, from, "http://"+test.host), test.links, test.fragment)
	}
}

func TestANameThatOnlyUpstreamsMayHave(t *testing.T) {
	from := read(t, edited(t, shop(t), "builtin: {}", "builtin: {upstreams: [127.0.0.1]}"))
	want(t, follow(t, from, "http://www.home.example"), "claim NameUnclaimed", "gives the answer of its upstreams")
}

func TestParseRequest(t *testing.T) {
	for text, shown := range map[string]string{
		"  Shop.Example.  ":                     "shop.example",
		"shop.example:8443":                     "shop.example:8443",
		"shop.example:443":                      "https://shop.example/",
		"shop.example/go?to=http://x.example":   "shop.example/go",
		"HTTPS://me:hush@Bücher.example.:443#x": "https://xn--bcher-kva.example/",
		"http://shop.example:81/a%20b/./c/?k=v": "http://shop.example:81/a b/c/",
	} {
		if request, err := explain.ParseRequest(text); err != nil || request.String() != shown {
			t.Errorf("%q gives %q, %v; want %q", text, request, err, shown)
		}
	}
	for text, fragment := range map[string]string{
		"": "empty label", "ftp://shop.example": "not http or https", "10.0.0.1": "is an address", "http://[::1]/": "is an address",
		"shop.example:0": "from 1 to 65535", "shop.example:99999": "from 1 to 65535", "shop..example": "empty label",
		"https://me:hush@shop.example:x/?hush": "no valid",
	} {
		if _, err := explain.ParseRequest(text); err == nil || !strings.Contains(err.Error(), fragment) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q gives %v, want %q", text, err, fragment)
		}
	}
}

func FuzzParseRequest(f *testing.F) {
	for _, test := range cases {
		f.Add(test.request)
	}
	f.Fuzz(func(t *testing.T, text string) {
		request, err := explain.ParseRequest(text)
		if err != nil {
			return
		}
		if again, err := explain.ParseRequest(request.Host); err != nil || again.Host != request.Host || (request.Path != "" && request.Path[0] != '/') {
			t.Errorf("%q gives %+v, whose host gives %+v, %v", text, request, again, err)
		}
	})
}

// BenchmarkFollow builds the model of 5,000 names, each with an Ingress, and follows one.
func BenchmarkFollow(b *testing.B) {
	var all strings.Builder
	all.WriteString(shop(b))
	for i := range 5000 {
		all.WriteString(strings.NewReplacer("name: twin,", fmt.Sprintf("name: app-%d,", i), "host: shop",
			fmt.Sprint("host: app-", i)).Replace(twin) + "\n---\n")
	}
	from := read(b, all.String())
	for b.Loop() {
		if verdict := follow(b, from, cart).Verdict; verdict != explain.Fine {
			b.Fatal(verdict)
		}
	}
}

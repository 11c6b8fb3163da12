package claim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const (
	web      = "{name: web, protocol: HTTP, port: 80}"
	accepted = `conditions: [{type: Accepted, status: "True"}]`
	rejected = `conditions: [{type: Accepted, status: "False"}]`
)

func gatewayAPI(kind, meta, spec, status string) string {
	return fmt.Sprintf(`{apiVersion: gateway.networking.k8s.io/v1, kind: %s, metadata: {%s}, spec: {%s}, status: {%s}}`, kind, meta, spec, status)
}

// gateway returns the Gateway main, at 192.0.2.1.
func gateway(listeners string) string {
	return gatewayAPI("Gateway", "name: main", "listeners: ["+listeners+"]", "addresses: [{value: 192.0.2.1}]")
}

// route returns an HTTPRoute for app.example as a manifest has it, with no status.
func route(meta, parents string) string {
	return gatewayAPI("HTTPRoute", "name: app, "+meta, "hostnames: [app.example], parentRefs: ["+parents+"]", "")
}

func TestHostsAreIntersectedWithTheListener(t *testing.T) {
	for _, test := range []struct{ listener, route, want string }{
		{"", "a.example", "a.example"},
		{"a.example", "", "a.example"},
		{"", "", ""},
		{"a.example", "a.example", "a.example"},
		{"a.example", "b.example", ""},
		{"*.a.example", "x.a.example", "x.a.example"},
		{"*.a.example", "y.x.a.example", "y.x.a.example"},
		{"*.a.example", "*.x.a.example", "*.x.a.example"},
		{"*.x.a.example", "*.a.example", "*.x.a.example"},
		{"x.a.example", "*.a.example", "x.a.example"},
		{"*.a.example", "", "*.a.example"},
		{"*.a.example", "a.example", ""},
		{"*.a.example", "xa.example", ""},
		{"*.A.example", "X.a.example", "x.a.example"},
	} {
		hostnames, want := "", []string(nil)
		if test.route != "" {
			hostnames = fmt.Sprintf("hostnames: [%q]", test.route)
		}
		if test.want != "" {
			want = of(test.want + " A 192.0.2.1")
		}
		got := lines(read(t, "", gateway(fmt.Sprintf("{name: web, protocol: HTTP, hostname: %q}", test.listener)),
			gatewayAPI("HTTPRoute", "name: app", "parentRefs: [{name: main}], "+hostnames, "")))
		if !slices.Equal(got, want) {
			t.Errorf("%+v gives %q", test, got)
		}
	}
}

func TestEachKindAttachesToItsProtocols(t *testing.T) {
	var listeners string
	for _, protocol := range of("HTTP", "HTTPS", "TLS", "TCP", "UDP") {
		listeners += fmt.Sprintf("{name: %[1]s, protocol: %[1]s, hostname: %[1]s},", protocol)
	}
	for kind, want := range map[string]string{
		"HTTPRoute": "http https", "GRPCRoute": "http https", "TLSRoute": "tls", "TCPRoute": "tcp tls",
		"UDPRoute": "udp",
	} {
		got := lines(read(t, "", gateway(listeners), gatewayAPI(kind, "name: app", "parentRefs: [{name: main}]", "")))
		if got := strings.ReplaceAll(strings.Join(got, " "), " A 192.0.2.1", ""); got != want {
			t.Errorf("%s attaches to %q, want %q", kind, got, want)
		}
	}
}

func TestAttachment(t *testing.T) {
	two := gateway("{name: a, protocol: HTTP, port: 80, hostname: a.example}, {name: b, protocol: HTTP, port: 81, hostname: b.example}")
	hostless := func(annotations, parent string) string {
		return gatewayAPI("HTTPRoute", "name: app, annotations: {"+annotations+"}", "parentRefs: ["+parent+"]", "")
	}
	allowing := func(allowed string) string {
		return gateway("{name: web, protocol: HTTP, allowedRoutes: {" + allowed + "}}")
	}
	guest := route("namespace: apps", "{name: main, namespace: default}")
	const bySelector = "namespaces: {from: Selector, selector: {matchLabels: {exposed: lan}}}"
	check(t, map[string]example{
		"a Gateway alone":       {"", of(two), nil},
		"sectionName":           {"", of(two, hostless("", "{name: main, sectionName: b}")), of("b.example A 192.0.2.1")},
		"port":                  {"", of(two, hostless("", "{name: main, port: 80}")), of("a.example A 192.0.2.1")},
		"a missing Gateway":     {"", of(route("", "{name: main}")), nil},
		"a Service as parent":   {"", of(gateway(web), route("", `{name: main, kind: Service, group: ""}`)), nil},
		"another API's Gateway": {"", of(gateway(web), route("", `{name: main, kind: Gateway, group: networking.istio.io}`)), nil},
		"Same by default":       {"", of(gateway(web), guest), nil},
		"All":                   {"", of(allowing("namespaces: {from: All}"), guest), of(app)},
		"Selector refuses":      {"", of(allowing(bySelector), guest), nil},
		"Selector admits": {"", of(allowing(bySelector), guest,
			`{apiVersion: v1, kind: Namespace, metadata: {name: apps, labels: {exposed: lan}}}`), of(app)},
		"Selector left out": {"", of(allowing("namespaces: {from: Selector}"), guest), nil},
		"kinds admit":       {"", of(allowing("kinds: [{kind: HTTPRoute}]"), route("", "{name: main}")), of(app)},
		"kinds refuse":      {"", of(allowing("kinds: [{kind: GRPCRoute}]"), route("", "{name: main}")), nil},

		"an annotation must fit too": {"", of(gateway(`{name: web, protocol: HTTP, hostname: "*.example"}`),
			route(`annotations: {portico.dev/hostname: "b.example,c.test,bad name"}`, "{name: main}")), of(app, "b.example A 192.0.2.1",
			`"bad name" !InvalidName`, `"" !NoEffect`)},
		"annotation-only leaves out the listeners": {
			"", of(two, hostless("portico.dev/hostname: a.example, portico.dev/gateway-hostname-source: annotation-only", "{name: main}")),
			of("a.example A 192.0.2.1"),
		},
		"the template": {`nameTemplate: "{{.Name}}.example"`, of(gateway(web), hostless("", "{name: main}")), of(app)},
	})
}

func TestAcceptance(t *testing.T) {
	stored := func(parent, verdicts string) []string {
		return of(gateway(web), gatewayAPI("HTTPRoute", "name: app, uid: 8c1f", "hostnames: [app.example], parentRefs: ["+parent+"]",
			"parents: ["+verdicts+"]"))
	}
	check(t, map[string]example{
		"accepted":                 {"", stored("{name: main}", "{parentRef: {name: main, namespace: default, kind: Gateway}, "+accepted+"}"), of(app)},
		"rejected":                 {"", stored("{name: main}", "{parentRef: {name: main}, "+rejected+"}"), nil},
		"not judged yet":           {"", stored("{name: main}", ""), of("app.example")},
		"by another parent":        {"", stored("{name: main}", "{parentRef: {name: other}, "+accepted+"}"), of("app.example")},
		"by a parent that it left": {"", stored("{name: other}", "{parentRef: {name: main}, "+accepted+"}"), nil},
		"without the section":      {"", stored("{name: main, sectionName: web}", "{parentRef: {name: main}, "+accepted+"}"), of(app)},
		"in another section only": {"", stored("{name: main, sectionName: web}",
			"{parentRef: {name: main, sectionName: web}, "+rejected+"}, {parentRef: {name: main, sectionName: other}, "+accepted+"}"), nil},
	})
}

func TestTargetsComeFromTheSelectedParentsAlone(t *testing.T) {
	objects := of(
		gatewayAPI("Gateway", "name: internal, labels: {side: lan}", "listeners: ["+web+"]",
			"addresses: [{value: 192.0.2.1}, {type: NamedAddress, value: pool}]"),
		gatewayAPI("Gateway", "name: external, annotations: {external-dns.alpha.kubernetes.io/target: tunnel.example.net}",
			"listeners: ["+web+"]", "addresses: [{type: IPAddress, value: 192.0.2.2}]"),
		route("annotations: {external-dns.alpha.kubernetes.io/target: 203.0.113.1}", "{name: internal}, {name: external}"),
		gatewayAPI("HTTPRoute", "name: private", "hostnames: [private.example], parentRefs: [{name: internal}]", ""),
	)
	const private = "private.example A 192.0.2.1"
	check(t, map[string]example{
		"by name":           {"select: {gateways: [{name: external}]}", objects, of("app.example CNAME tunnel.example.net")},
		"by label":          {"select: {gatewaySelector: {matchLabels: {side: lan}}}", objects, of(app, private)},
		"both must pass":    {"select: {gateways: [{name: external}], gatewaySelector: {matchLabels: {side: lan}}}", objects, nil},
		"another namespace": {"select: {gateways: [{namespace: network, name: internal}]}", objects, nil},
		"united":            {"select: {gateways: [{namespace: default}]}, targetFrom: Status", objects, of("app.example A 192.0.2.1,192.0.2.2", private)},
		"no address":        {"", of(gatewayAPI("Gateway", "name: main", "listeners: ["+web+"]", ""), route("", "{name: main}")), of("app.example")},
	})
}

func TestListenerSets(t *testing.T) {
	with := func(allowed, meta, status string) []string {
		return of(
			gatewayAPI("Gateway", "name: main, namespace: network, annotations: {portico.dev/target: 192.0.2.1}",
				"allowedListeners: {namespaces: {"+allowed+"}}", ""),
			gatewayAPI("ListenerSet", "name: team, "+meta, "parentRef: {name: main, namespace: network}, listeners: ["+web+"]", status),
			route("", "{name: team, kind: ListenerSet}"),
		)
	}
	const all, listenerAccepted = "from: All", ", listeners: [{name: web, " + accepted + "}]"
	check(t, map[string]example{
		"accepted":               {"", with(all, "", accepted+listenerAccepted), of(app)},
		"a manifest":             {"", with(all, "", ""), of(app)},
		"not judged yet":         {"", with(all, "uid: 8c1f", ""), nil},
		"rejected":               {"", with(all, "", rejected+listenerAccepted), nil},
		"its listener rejected":  {"", with(all, "", accepted+", listeners: [{name: web, "+rejected+"}]"), nil},
		"none are allowed":       {"", with("", "", accepted+listenerAccepted), nil},
		"from another namespace": {"", with("from: Same", "", accepted+listenerAccepted), nil},
		"its own target":         {"", with(all, "annotations: {portico.dev/target: 192.0.2.9}", ""), of("app.example A 192.0.2.9")},
		"its Gateway selected":   {"select: {gateways: [{name: main}]}", with(all, "", ""), of(app)},
		"another selected":       {"select: {gateways: [{name: team}]}", with(all, "", ""), nil},
	})
}

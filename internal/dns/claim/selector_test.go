package claim_test

import (
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/claim"
)

func TestSelection(t *testing.T) {
	const hosts = "rules: [{host: app.example}], tls: [{hosts: [tls.example]}]"
	other := ingress("other", "")
	dualStack := annotated(`portico.dev/target: "192.0.2.1,2001:db8::1,lb.example.net"`)
	check(t, map[string]example{
		"Nodes are not among the default kinds": {"", of(ingress("app", ""), nodes[0]), of(app)},
		"kinds": {
			"select: {kinds: [Service]}", of(other, service("type: ExternalName, externalName: db.example.net", "")),
			of("app.example CNAME db.example.net"),
		},
		"namespaceSelector": {
			"select: {namespaceSelector: {matchLabels: {dns: lan}}}",
			of(`{apiVersion: v1, kind: Namespace, metadata: {name: apps, labels: {dns: lan}}}`, ingress("app", "namespace: apps"), other), of(app),
		},
		"labelSelector": {"select: {labelSelector: {matchLabels: {tier: web}}}", of(ingress("app", "labels: {tier: web}"), other), of(app)},
		"annotationSelector": {
			"select: {annotationSelector: {matchLabels: {example.com/zone: lan}}}",
			of(ingress("app", "annotations: {example.com/zone: lan}"), ingress("open", "annotations: {example.com/zone: public}"), other), of(app),
		},
		"annotationSelector on a long value": {
			"select: {annotationSelector: {matchExpressions: [{key: notes, operator: Exists}]}}",
			append(annotated("notes: "+strings.Repeat("x", 500)), other), of(app),
		},
		"ingressClasses": {"select: {ingressClasses: [internal]}", of(
			ingressWith("app", "", "ingressClassName: internal, rules: [{host: app.example}]"),
			ingress("old", "annotations: {kubernetes.io/ingress.class: internal}"),
			ingressWith("field-wins", "annotations: {kubernetes.io/ingress.class: internal}", "ingressClassName: public, rules: [{host: b.example}]"),
			other,
		), of(app, "old.example A 192.0.2.1")},
		"all of an Ingress's hosts": {"", of(ingressWith("app", "", hosts)), of(app, "tls.example A 192.0.2.1")},
		"ingressHosts Rules":        {"select: {ingressHosts: [Rules]}", of(ingressWith("app", "", hosts)), of(app)},
		"ingressHosts TLS":          {"select: {ingressHosts: [TLS]}", of(ingressWith("app", "", hosts)), of("tls.example A 192.0.2.1")},
		"hostRegex":                 {`select: {hostRegex: "^app"}`, of(ingress("app", ""), other), of(app)},
		"excludeHostRegex":          {`select: {hostRegex: example, excludeHostRegex: "^other"}`, of(ingress("app", ""), other), of(app)},
		"optIn": {
			"select: {optIn: true}", of(ingress("app", `annotations: {portico.dev/dns: "true"}`),
				ingress("old", `annotations: {dns.pfsense.org/enabled: "true"}`), other),
			of(app, "old.example A 192.0.2.1"),
		},
		"recordTypes A":                  {"select: {recordTypes: [A]}", dualStack, of(app)},
		"recordTypes CNAME":              {"select: {recordTypes: [CNAME]}", dualStack, of("app.example CNAME lb.example.net")},
		"recordTypes that leave nothing": {"select: {recordTypes: [AAAA]}", of(other), nil},
		"recordTypes and no address yet": {"select: {recordTypes: [A]}", of(service("type: LoadBalancer", "")), of("app.example")},
		"recordTypes that never point":   {"select: {recordTypes: [TXT]}", of(service("type: LoadBalancer", "")), nil},
	})
}

func TestIngressControllers(t *testing.T) {
	controller := func(name, spec string) string {
		return `{apiVersion: portico.dev/v1alpha1, kind: IngressController, metadata: {name: ` + name + `}, spec: {` + spec + `},
  status: {addresses: [192.0.2.1]}}`
	}
	all := of(controller("public", "domain: apps.example"), controller("b", "className: internal, domain: lan.example"), controller("plain", ""))
	check(t, map[string]example{
		"a domain claims its wildcard": {"", all, of("*.apps.example A 192.0.2.1", "*.lan.example A 192.0.2.1")},
		"ingressClasses":               {"select: {ingressClasses: [public]}", all, of("*.apps.example A 192.0.2.1")},
	})
}

func TestNameTemplate(t *testing.T) {
	const template = `nameTemplate: "{{.Name}}.{{.Namespace}}.example"`
	nameless := ingressWith("bare", "labels: {team: Blue_1}", "")
	check(t, map[string]example{
		"only for the nameless": {template, of(ingress("app", ""), nameless), of(app, "bare.default.example A 192.0.2.1")},
		"always":                {template + ", nameTemplateAlways: true", of(ingress("app", "")), of(app, "app.default.example A 192.0.2.1")},
		"not for the opted out": {template, of(ingressWith("bare", `annotations: {portico.dev/dns: "false"}`, "")), nil},
		"an internal-hostname is a name": {
			template, of(namelessService("clusterIP: 10.96.0.9", "portico.dev/internal-hostname: in.example")),
			of("in.example A 10.96.0.9"),
		},
		"a list, with functions": {
			`nameTemplate: '{{toLower .Kind}}.example, {{replace "_" "-" .Labels.team}}.example'`, of(nameless),
			of("ingress.example A 192.0.2.1", "blue-1.example A 192.0.2.1"),
		},
		"no output, no name": {`nameTemplate: "{{if .Labels.site}}{{.Labels.site}}.example{{end}}"`, of(nameless), nil},
		"a missing label":    {`nameTemplate: "{{.Labels.site}}.example"`, of(nameless), of(`".example" !InvalidName`)},
	})
}

func TestAnInvalidSpecNamesItsField(t *testing.T) {
	const badSelector = `{matchExpressions: [{key: a, operator: Near}]}`
	for spec, want := range map[string]string{
		`select: {hostRegex: "("}`:                          "spec.select.hostRegex",
		`select: {excludeHostRegex: "("}`:                   "spec.select.excludeHostRegex",
		"select: {labelSelector: " + badSelector + "}":      "spec.select.labelSelector",
		"select: {namespaceSelector: " + badSelector + "}":  "spec.select.namespaceSelector",
		"select: {annotationSelector: " + badSelector + "}": "spec.select.annotationSelector",
		"select: {gatewaySelector: " + badSelector + "}":    "spec.select.gatewaySelector",
		`nameTemplate: "{{.Name"`:                           "spec.nameTemplate",
		`nameTemplate: "{{.Spec.Type}}.example"`:            "but not .Spec.Type",
	} {
		_, own := load(t, spec)
		if _, err := claim.NewSelector(own.Targets["lan"]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", spec, err, want)
		}
	}
}

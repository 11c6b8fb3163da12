package claim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/source/keys"
)

// otherTarget returns the DNSTarget public, with further fields.
func otherTarget(spec string) string {
	return `{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: public}, spec: {owner: other, domains: [test], builtin: {}, ` + spec + `}}`
}

func TestAnnotationsWithoutEffectAreReported(t *testing.T) {
	const nodePort, twoFamilies = "type: NodePort", "portico.dev/target-ipv4: 192.0.2.1, portico.dev/target: "
	narrow := gateway(`{name: web, protocol: HTTP, hostname: "*.example"}`)
	hostnameOn := func(parents string) string { return route("annotations: {portico.dev/hostname: b.test}", parents) }
	gatewayWith := func(annotations string) []string {
		return of(gatewayAPI("Gateway", "name: main, annotations: {"+annotations+"}", "", ""))
	}
	for name, test := range map[string]struct {
		spec    string
		objects []string
		// want is part of the one report, or empty if there is none.
		want string
	}{
		"misspelt":           {"", annotated("portico.dev/hostnme: b.example"), "did you mean portico.dev/hostname?"},
		"in capitals":        {"", annotated("portico.dev/TTL: 5m"), "did you mean portico.dev/ttl?"},
		"the nearer of two":  {"", annotated("portico.dev/target-ip6: x"), "did you mean portico.dev/target-ipv6?"},
		"like no key":        {"", annotated("portico.dev/colour: blue"), "is unknown; remove it"},
		"a misspelt prefix":  {"", annotated("portico.io/target: 192.0.2.9"), "did you mean portico.dev/target?"},
		"another's key":      {"", annotated("external-dns.kubernetes.io/aws-weight: x, example.com/target: x, target: x"), ""},
		"other parts' keys":  {"", of(service("", "portico.dev/ignore: NameStale, portico.dev/managed: '{}', portico.dev/applied: x")), ""},
		"other backends'":    {"", annotated(`portico.dev/cloudflare-proxied: "true", portico.dev/webhook-tag: x`), ""},
		"a selector's key":   {"", append(annotated("portico.dev/zone: a"), otherTarget("select: {annotationSelector: {matchLabels: {portico.dev/zone: a}}}")), ""},
		"another kind's key": {"", annotated("portico.dev/internal-hostname: b.example"), "counts only on a Service"},
		"another type's key": {"", of(service("", "portico.dev/access: public")), "counts only on a NodePort Service"},
		"on a Gateway":       {"", gatewayWith("portico.dev/hostname: b.example"), "no DNSTarget lists Gateway"},
		"a Gateway's own":    {"", gatewayWith("portico.dev/target: 192.0.2.1"), ""},
		"empty":              {"", annotated(`portico.dev/target: " "`), "is empty"},

		"a nameless Service":    {"", of(namelessService("", "portico.dev/target: 192.0.2.1")), "the Service has no name"},
		"named by a template":   {"", of(namelessService("", "portico.dev/ttl: 5m"), otherTarget("nameTemplate: a.test")), ""},
		"nameless by a mistake": {"", of(namelessService("", "portico.dev/host-name: b.example")), "did you mean portico.dev/hostname?"},
		"not opted in by one":   {"select: {optIn: true}", annotated(`portico.dev/dsn: "true"`), "did you mean portico.dev/dns?"},
		"opted out by one":      {"", annotated(`portico.dev/enabled: "ture"`), "which opts out"},
		"copied from a Gateway": {"", of(`{apiVersion: v1, kind: Service, metadata: {name: main-istio,
  labels: {gateway.networking.k8s.io/gateway-name: main}, annotations: {portico.dev/target: 192.0.2.1}}}`), ""},

		"no such DNSTarget":  {"", annotated("portico.dev/dns-targets: lna"), `names "lna"`},
		"no DNSTarget":       {"", annotated(`portico.dev/dns-targets: ""`), "no DNSTarget sees"},
		"another DNSTarget":  {"", append(annotated("portico.dev/dns-targets: public"), otherTarget("")), ""},
		"dns over enabled":   {"", annotated(`portico.dev/dns: "true", portico.dev/enabled: "false"`), "portico.dev/dns overrides it"},
		"another's opt-out":  {"", of(service("", "external-dns.kubernetes.io/controller: none")), "opts the object out"},
		"its own opt-out":    {"", of(service("", `portico.dev/dns: "false"`)), ""},
		"target over access": {"", of(service(nodePort, "portico.dev/access: public, portico.dev/target: 192.0.2.1")), "portico.dev/target overrides it"},
		"not for every DNSTarget": {
			"", of(service(nodePort, "portico.dev/access: public, portico.dev/target: 192.0.2.1"), otherTarget("targetFrom: Status")), "",
		},
		"a family over target":    {"", annotated(twoFamilies + "192.0.2.9"), "portico.dev/target-ipv4 overrides it"},
		"a family over an alias":  {"", annotated(twoFamilies + "lb.example.net"), "portico.dev/target-ipv4 overrides it"},
		"the other family stays":  {"", annotated(twoFamilies + `"2001:db8::1"`), ""},
		"the alias has its taker": {"", append(annotated(twoFamilies+"lb.example.net"), otherTarget("select: {recordTypes: [CNAME]}")), ""},

		"no listener fits":     {"", of(narrow, hostnameOn("{name: main}")), "b.test: it fits no listener"},
		"a Gateway is missing": {"", of(narrow, hostnameOn("{name: main}, {name: other}")), ""},
		"an unselected Gateway's does": {
			"select: {gateways: [{name: main}]}",
			of(narrow, gatewayAPI("Gateway", "name: other", "listeners: ["+web+"]", ""), hostnameOn("{name: main}, {name: other}")), "",
		},

		"another domain":  {"", of(namelessService("", "portico.dev/hostname: b.test, portico.dev/tll: 5m")), ""},
		"another kind":    {"select: {kinds: [Service]}", annotated("portico.dev/tll: 5m"), ""},
		"another class":   {"select: {ingressClasses: [public]}", annotated("portico.dev/tll: 5m"), ""},
		"other labels":    {"select: {labelSelector: {matchLabels: {a: b}}}", annotated("portico.dev/tll: 5m"), ""},
		"another Gateway": {"select: {gateways: [{name: other}]}", append(gatewayWith("portico.dev/ttl: 5m"), hostnameOn("{name: main}")), ""},
	} {
		t.Run(name, func(t *testing.T) {
			got := read(t, test.spec, test.objects...).Problems
			if test.want == "" && len(got) == 0 {
				return
			}
			if test.want == "" || len(got) != 1 || got[0].Reason != claim.NoEffect || !strings.Contains(got[0].Message, test.want) {
				t.Errorf("got %+v, want %q", got, test.want)
			}
		})
	}
}

func TestReportsAreFewAndWithholdNoName(t *testing.T) {
	var annotations, rules []string
	for i := range claim.MaxNames {
		rules = append(rules, fmt.Sprintf("{host: h%d.example}", i))
	}
	for i := range 2 * keys.MaxReports {
		annotations = append(annotations, fmt.Sprintf("portico.dev/key%d: x", i))
	}
	result := read(t, "", ingressWith("app", "annotations: {"+strings.Join(annotations, ",")+"}", "rules: ["+strings.Join(rules, ",")+"]"))
	if len(result.Claims) != claim.MaxNames || len(result.Claims[0].Records) == 0 || len(result.Problems) != keys.MaxReports {
		t.Errorf("there are %d claims and %d problems", len(result.Claims), len(result.Problems))
	}
}

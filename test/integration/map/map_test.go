// Package map_test runs `portico map` on files and on a real API server, and opens its page in Chromium.
package map_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/portico-k8s/portico/test/fixtures/harness"
)

const example = "../../../examples/map"

func want[T any](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if diff := gocmp.Diff(wanted, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// output is that of `portico map -o json`. It is spelled out here because it is a contract.
type output struct {
	Source string
	Ways   []struct {
		Name, Object, Exposure, Reason, Controller string
		Addresses, LoadBalancers, SourceRanges     []string
		DNS                                        []struct{ Target, State, Records string }
		Backends                                   []struct {
			Service, Port string
			Ready         *int
			Findings      []int
		}
		Findings []int
	}
	Findings   []struct{ Code, Step, Fix string }
	NotChecked []struct{ Cause string }
}

func mapOf(t testing.TB, manifests string, args ...string) (parsed output, status int) {
	t.Helper()
	result := harness.Command(t, manifests, append([]string{"map", "-o", "json"}, args...)...)
	if err := json.Unmarshal([]byte(result.Stdout), &parsed); err != nil {
		t.Fatalf("%v:\n%s%s", err, result.Stdout, result.Stderr)
	}
	return parsed, result.Status
}

// summary has a line for each way, with its name or else its object.
func (o output) summary() (lines []string) {
	for _, way := range o.Ways {
		words := append([]string{cmp.Or(way.Name, way.Object), way.Exposure}, way.Addresses...)
		if len(way.SourceRanges) > 0 {
			words = append(append(words, "from"), way.SourceRanges...)
		}
		for _, index := range way.Findings {
			words = append(words, o.Findings[index].Code+"@"+o.Findings[index].Step)
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

func status(address string) string {
	switch {
	case address == "":
		return ""
	case strings.HasSuffix(address, ".example"):
		return "status: {loadBalancer: {ingress: [{hostname: " + address + "}]}}\n"
	}
	return "status: {loadBalancer: {ingress: [{ip: " + address + "}]}}\n"
}

// ingress leads to a Service with its own name, which is given as namespace/name.
func ingress(key, host, address string, annotations ...string) string {
	namespace, name, _ := strings.Cut(key, "/")
	return fmt.Sprintf(`---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: %s, name: %s, annotations: {%s}}
spec:
  ingressClassName: web
  rules: [{host: %s, http: {paths: [{path: /path, pathType: Prefix, backend: {service: {name: %[2]s, port: {number: 80}}}}]}}]
`, namespace, name, strings.Join(annotations, ", "), host) + status(address)
}

func service(key, annotations, spec, address string) string {
	namespace, name, _ := strings.Cut(key, "/")
	return fmt.Sprintf("---\napiVersion: v1\nkind: Service\nmetadata: {namespace: %s, name: %s, annotations: {%s}}\nspec: {ports: [{port: 80}], %s}\n",
		namespace, name, annotations, spec) + status(address)
}

// router mirrors every Ingress on a frontend, of which its status may say more.
func router(frontend string) string {
	return `---
apiVersion: portico.dev/v1alpha1
kind: Router
metadata: {name: fw}
spec:
  owner: homelab
  pfsense: {url: "https://fw.home.example", secretRef: {name: fw}}
  haproxy: {ingresses: {frontends: [https], backend: traefik}}
status: {frontends: [{name: https, type: http, ` + frontend + `}]}
`
}

const onWAN = `addresses: [203.0.113.7], binds: ["203.0.113.7:443"]`

func TestExposure(t *testing.T) {
	const (
		balancer = "type: LoadBalancer"
		internal = `service.beta.kubernetes.io/aws-load-balancer-internal: "true"`
		metalLB  = "metallb.io/ip-allocated-from-pool: lan"
		office   = balancer + ", loadBalancerSourceRanges: [198.51.100.0/24]"
		managed  = "---\napiVersion: portico.dev/v1alpha1\nkind: IngressController\nmetadata: {name: web}\n" +
			"spec: {engine: Traefik, namespace: ingress, publish: {platform: AWS, scope: External}}\n"
		records = "---\napiVersion: externaldns.k8s.io/v1alpha1\nkind: DNSEndpoint\nmetadata: {name: extra}\nspec:\n  endpoints:\n"
	)
	edge := service("edge/edge", "", balancer, "10.0.0.1")
	for name, test := range map[string]struct {
		manifests string
		ways      []string
	}{
		"addresses": {
			ingress("a/a", "a.example", "10.0.0.1") + ingress("a/b", "b.example", "203.0.113.1") + ingress("a/c", "c.example", "100.64.0.1") +
				ingress("a/d", "d.example", `"2001:db8::1"`) + ingress("a/e", "e.example", `"fd00::1"`) + ingress("a/f", "f.example", "lb.cloud.example") +
				edge + service("edge/c", "", balancer, "100.64.0.1") + service("edge/e", "", balancer, `"fd00::1"`),
			[]string{
				"b.example public 203.0.113.1", "d.example public 2001:db8::1", "f.example unknown lb.cloud.example",
				"a.example internal 10.0.0.1", "c.example internal 100.64.0.1", "e.example internal fd00::1",
			},
		},
		"a private address alone shows nothing": {ingress("a/a", "a.example", "10.0.0.1"), []string{"a.example unknown 10.0.0.1"}},
		"a private record does not hide a public controller": {
			ingress("a/a", "a.example", "203.0.113.1", "portico.dev/target: 10.0.0.1"), []string{"a.example public 203.0.113.1 10.0.0.1"},
		},
		"nor one whose address is not known": {
			ingress("a/a", "a.example", "", "portico.dev/target: 10.0.0.1"), []string{"a.example unknown 10.0.0.1"},
		},
		"a public record for a private controller is a port forward": {
			ingress("a/a", "a.example", "10.0.0.1", "portico.dev/target: 203.0.113.1"), []string{"a.example public 203.0.113.1 10.0.0.1"},
		},
		"an alias is what its name is": {
			edge + ingress("a/a", "a.example", "10.0.0.1") + records + "  - {dnsName: b.example, recordType: CNAME, targets: [a.example]}\n",
			[]string{"a.example internal 10.0.0.1", "b.example internal 10.0.0.1"},
		},
		"a loop of aliases ends, and a TXT record is no way in": {
			records + "  - {dnsName: a.example, recordType: CNAME, targets: [b.example]}\n  - {dnsName: b.example, recordType: CNAME, targets: [a.example]}\n" +
				"  - {dnsName: c.example, recordType: TXT, targets: [text]}\n",
			[]string{"a.example unknown b.example", "b.example unknown b.example"},
		},
		"a scope speaks for a host name and for IPv6, but not against a public address": {
			service("a/a", internal, balancer, "lb.cloud.example") + service("a/b", internal, balancer, `"2001:db8::1"`) +
				service("a/c", internal, balancer, "203.0.113.1") + service("a/d", internal, balancer, ""),
			[]string{
				"Service/a/c public 203.0.113.1 InternalAddressIsPublic@address",
				"Service/a/a internal lb.cloud.example", "Service/a/b internal 2001:db8::1", "Service/a/d internal",
			},
		},
		"a controller that is yet to be applied": {managed + ingress("a/a", "a.example", ""), []string{"a.example public"}},
		"a controller with no Ingress":           {managed, []string{"IngressController/web public"}},
		"a controller's TCP port is a way of its own": {
			strings.Replace(managed, "engine:", "tcp: [{port: 5432, service: {namespace: a, name: a, port: 5432}}], engine:", 1) +
				ingress("a/a", "a.example", "") + service("a/a", "", "", ""),
			[]string{"a.example public", "IngressController/web public ServicePortMissing@service"},
		},
		"ways with no name": {
			service("a/a", "", "type: NodePort", "") + service("a/b", "", "externalIPs: [203.0.113.1]", "") + service("a/c", "", "", "") +
				ingress("b/d", `""`, "10.0.0.1") + edge,
			[]string{"Service/a/b public 203.0.113.1 ExternalIPsUsed@address", "Service/a/a unknown", "* internal 10.0.0.1"},
		},
		"source ranges show where they limit": {
			service("a/a", metalLB, office, "203.0.113.1") +
				service("a/b", metalLB, balancer+", loadBalancerSourceRanges: [0.0.0.0/0]", "203.0.113.2"),
			[]string{"Service/a/a public 203.0.113.1 from 198.51.100.0/24", "Service/a/b public 203.0.113.2"},
		},
		"and not where that is unknown, inverted or bypassed": {
			service("a/a", "", office, "203.0.113.1") + service("a/b", metalLB+", service.cilium.io/src-ranges-policy: deny", office, "203.0.113.2") +
				strings.Replace(service("a/c", metalLB, office, "203.0.113.3"), "port: 80", "port: 80, nodePort: 30080", 1),
			[]string{"Service/a/a public 203.0.113.1", "Service/a/b public 203.0.113.2 AccessNotEnforced@address", "Service/a/c public 203.0.113.3"},
		},
		"a scope that the platform does not read is not internal": {
			service("a/a", `service.beta.kubernetes.io/azure-load-balancer-internal: "True"`, balancer, "") +
				strings.Replace(managed, "AWS, scope: External", "GCP, scope: Internal, loadBalancerClass: networking.gke.io/l4-regional-external", 1),
			[]string{"IngressController/web public", "Service/a/a public AccessNotEnforced@address"},
		},
		"a firewall's frontend opens a private controller, past its source ranges": {
			router(onWAN) + ingress("a/a", "a.example", "10.0.0.1") + service("a/a", metalLB, office, "10.0.0.1"),
			[]string{"a.example public 203.0.113.7 10.0.0.1"},
		},
		"a frontend on the LAN does not": {
			router(`addresses: [10.0.0.254], binds: ["10.0.0.254:443"]`) + edge + ingress("a/a", "a.example", "10.0.0.1"),
			[]string{"a.example internal 10.0.0.1 10.0.0.254"},
		},
		"a frontend on every address may": {
			router(`addresses: [10.0.0.254], binds: ["10.0.0.254:443", "0.0.0.0:80"]`) + edge + ingress("a/a", "a.example", "10.0.0.1"),
			[]string{"a.example unknown 10.0.0.1 10.0.0.254"},
		},
		"an Ingress that the Router refuses stays inside": {
			router(onWAN) + edge + ingress("a/a", "a.example", "10.0.0.1", "haproxy-ingress-proxy.pfsense.org/backend: admin"),
			[]string{"a.example internal 10.0.0.1 FrontendRefused@address"},
		},
		"a route is marked where its Gateway refuses it": {
			"apiVersion: gateway.networking.k8s.io/v1\nkind: Gateway\nmetadata: {name: edge}\n" +
				"spec: {gatewayClassName: other, listeners: [{name: http, protocol: HTTP, port: 80, hostname: a.example}]}\n" +
				"status: {addresses: [{value: 10.0.0.1}]}\n" +
				"---\napiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: a}\n" +
				"spec: {parentRefs: [{name: edge}], hostnames: [a.example, b.example]}\n" + edge,
			[]string{"a.example internal 10.0.0.1", "b.example internal 10.0.0.1 RouteNotAccepted@controller"},
		},
		"a finding marks only the name that it breaks": {
			edge + service("a/a", "", "", "") + strings.Replace(ingress("a/a", "a.example", "10.0.0.1"), "rules: [",
				"rules: [{host: b.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: gone, port: {number: 80}}}}]}}, ", 1),
			[]string{"a.example internal 10.0.0.1", "b.example internal 10.0.0.1 ServiceMissing@service"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := mapOf(t, test.manifests, "-f", "-")
			want(t, "ways", got.summary(), test.ways)
			want(t, "gaps", len(got.NotChecked), 0)
		})
	}
}

func TestRefusals(t *testing.T) {
	harness.Command(t, "", "map", "-f", example, "-o", "svg").Want(t, 1, "use html or json")
	harness.Command(t, "# nothing\n", "map", "-f", "-").Want(t, 1, "no Kubernetes object")
	harness.Command(t, "", "map", "-f", example, "--ignore", "Nonsense").Want(t, 1, "is not a code")
}

func TestIgnoredFindingsAreNotMarked(t *testing.T) {
	got, status := mapOf(t, "", "-f", example, "--ignore", "InternalAddressIsPublic,NoReadyEndpoints,ServicePortMissing")
	want(t, "status", status, 0)
	want(t, "the third way", got.summary()[2], "db.corp.example public 203.0.113.54")
}

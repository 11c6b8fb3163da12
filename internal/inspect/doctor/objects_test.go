package doctor_test

import (
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
)

const (
	balancer = `
apiVersion: v1
kind: Service
metadata:
  name: portico-edge
  namespace: ingress
  annotations: {networking.gke.io/load-balancer-type: Internal, service.beta.kubernetes.io/load-balancer-source-ranges: "10.1.0.0/16, 10.0.0.9/16"}
spec: {type: LoadBalancer, loadBalancerIP: 10.0.0.7, loadBalancerSourceRanges: [10.0.0.0/16, 10.1.0.0/16]}
status: {loadBalancer: {ingress: [{ip: 100.64.0.8}, {ip: "2001:db8::8"}]}}
---
`
	controller = `
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: edge}
spec: {publish: {allowedSourceRanges: [10.1.0.0/16, 10.0.0.0/16], serviceName: edge-service}}
status:
  serving: {engine: Traefik, className: edge, nginxAnnotations: true}
  conditions: [{type: Ready, status: "True", reason: NoPods, message: no pod serves, lastTransitionTime: "2030-01-01T00:00:00Z"}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: admin, namespace: shop, annotations: {nginx.ingress.kubernetes.io/allowlist-source-range: 10.0.0.0/8}}
spec: {ingressClassName: edge}
---
{apiVersion: v1, kind: Service, metadata: {name: edge-service, namespace: ingress}}
---
`
	policy = `
apiVersion: portico.dev/v1alpha1
kind: ExposurePolicy
metadata: {name: lan}
spec: {loadBalancerIPs: {allow: [10.0.0.0/24]}}
status: {conditions: [{type: Ready, status: "True", reason: Enforced, message: enforced, lastTransitionTime: "2030-01-01T00:00:00Z"}]}
---
`
	operator = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: portico, namespace: edge, labels: {app.kubernetes.io/name: portico}}
spec: {template: {spec: {serviceAccountName: portico, containers: [{args: [run, --namespace, edge, "--parts=dns,ingress"]}]}}}
status: {availableReplicas: 1}
---
`
	// legacy is taken for ingress-nginx's by the name of its class.
	legacy = `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: old, namespace: shop, annotations: {kubernetes.io/ingress.class: nginx, nginx.ingress.kubernetes.io/app-root: any}}
status: {loadBalancer: {ingress: [{ip: 10.0.0.7}]}}
---
`
	// frontend is the Service of the class "public", by its address.
	frontend = `
apiVersion: v1
kind: Service
metadata: {name: traefik, namespace: edge}
spec: {type: LoadBalancer, selector: {app: traefik}, ports: [{port: 80}]}
status: {loadBalancer: {ingress: [{ip: 10.0.0.80}]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: t, namespace: edge, labels: {kubernetes.io/service-name: traefik}},
  endpoints: [{addresses: [10.244.0.9]}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: blog, namespace: shop, annotations: {portico.dev/target: 203.0.113.1}}
spec: {ingressClassName: public, rules: [{host: blog.home.example, http: {paths: [{path: /, backend: {service: {name: web, port: {name: http}}}}]}}]}
status: {loadBalancer: {ingress: [{ip: 10.0.0.80 }]}}
---
`
	gateway = `
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: main, namespace: shop}
spec: {gatewayClassName: envoy, listeners: [{name: tls, protocol: HTTPS, port: 443, hostname: "*.home.example", tls: {certificateRefs: [{name: brief}]}}]}
status: {addresses: [{value: 10.0.0.81}], conditions: [{type: Programmed, status: "True", reason: NoResources, message: full}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: api, namespace: shop}
spec: {parentRefs: [{name: main }], hostnames: [api.home.example], rules: [{backendRefs: [{name: web, port: 80 }]}]}
status: {parents: [{parentRef: {name: main}, conditions: [{type: Accepted, status: "True", reason: NotAllowedByListeners, message: no way}]}]}
---
`
	packages = `
apiVersion: portico.dev/v1alpha1
kind: Router
metadata: {name: fw}
spec:
  owner: homelab
  pfsense: {url: "https://fw.home.example", secretRef: {name: fw}}
  haproxy: {ingresses: {frontends: [https], backend: traefik}}
  bgp: {peerGroup: metallb}
status:
  problems: []
  conditions:
    - {type: Ready, status: "True", reason: Applied, message: fine, lastTransitionTime: "2030-01-01T00:00:00Z"}
    - {type: HAProxyReady, status: "True", reason: ServiceDisabled, message: switched off, lastTransitionTime: "2030-01-01T00:00:00Z"}
    - {type: BGPReady, status: "True", reason: WriteFailed, message: no group, lastTransitionTime: "2030-01-01T00:00:00Z"}
    - {type: DeletionsHeld, status: "False", reason: ApprovalNeeded, message: 7 items, lastTransitionTime: "2030-01-01T00:00:00Z"}
---
`
	router = `
apiVersion: portico.dev/v1alpha1
kind: Router
metadata: {name: spare}
spec: {pfsense: {url: "https://fw.home.example", secretRef: {name: spare}}}
status: {conditions: [{type: Ready, status: "True", reason: AuthenticationFailed, message: refused, lastTransitionTime: "2030-01-01T00:00:00Z"}]}
---
`
)

// objectCases are healthy with their extra objects, and have one fault after the edit.
var objectCases = []struct{ extra, before, after, want string }{
	{coreDNS, "/etc/resolv.conf", "10.96.0.10", `CorefileBroken ConfigMap/kube-system/coredns: Corefile, line 6: "10.96.0.10" leads to the DNS Service`},
	{coreDNS + clusterDNS + nodeLocal, "cluster.local lab.example {", "cluster.local {", "NodeLocalBypass ClusterDNS/default: pods ask NodeLocal DNSCache"},
	{coreDNS, "whoami", "whoamI", `CorefileDoubtful ConfigMap/kube-system/coredns-custom: corp.server, line 2: "whoamI" is not a plugin`},
	{balancer + policy, "10.0.0.7", "10.0.1.7", `PolicyViolated Service/ingress/portico-edge: "10.0.1.7" in spec.loadBalancerIP`},
	{"", "externalIPs: []", "externalIPs: [192.0.2.1]", "ExternalIPsUsed Service/shop/web: spec.externalIPs is deprecated, and holds 192.0.2.1"},
	{balancer, "100.64.0.8", "203.0.113.8", "InternalAddressIsPublic Service/ingress/portico-edge: an annotation asks"},
	{
		balancer, "loadBalancerIP:", "loadBalancerClass: networking.gke.io/l4-regional-external, loadBalancerIP:",
		"AccessNotEnforced Service/ingress/portico-edge: it is not internal: the loadBalancerClass",
	},
	{
		balancer, "annotations: {networking.gke.io", "annotations: {service.cilium.io/src-ranges-policy: deny, networking.gke.io",
		"AccessNotEnforced Service/ingress/portico-edge: its source ranges are not enforced",
	},
	{balancer, "10.0.0.9/16", "10.0.0.0/24", "SourceRangesDiffer Service/ingress/portico-edge: the annotation"},
	{
		balancer + controller, "[10.1.0.0/16, 10.0.0.0/16], serviceName: edge-service", "[10.1.0.0/16]",
		"SourceRangesDiffer Service/ingress/portico-edge: the IngressController edge asks for 10.1.0.0/16,",
	},
	{balancer, `[{ip: 100.64.0.8}, {ip: "2001:db8::8"}]`, "[]", "LoadBalancerPending Service/ingress/portico-edge"},
	{controller, "name: edge-service,", "name: other,", "LoadBalancerMissing IngressController/edge: there is no Service ingress/edge-service"},
	{frontend, "[{addresses: [10.244.0.9]}]", "[]", "ControllerWithoutPods Service/edge/traefik"},
	{
		frontend + gateway, "203.0.113.1", "10.0.0.81",
		"NamePointsElsewhere Ingress/shop/blog: blog.home.example points at 10.0.0.81, where Gateway/shop/main has no rule",
	},
	{packages, "team: web", "portico.dev/tll: 5m", `NoEffect Ingress/shop/site: the annotation "portico.dev/tll" is unknown; did you mean portico.dev/ttl?`},
	{gateway, "{name: main }", "{name: mian}", "GatewayMissing HTTPRoute/shop/api: there is no Gateway shop/mian"},
	{gateway, `Programmed, status: "True"`, `Programmed, status: "False"`, "GatewayNotReady Gateway/shop/main: NoResources: full"},
	{
		gateway, `Accepted, status: "True"`, `Accepted, status: "False"`,
		"RouteNotAccepted HTTPRoute/shop/api: Gateway/shop/main reports NotAllowedByListeners: no way",
	},
	{
		gateway, "[api.home.example]", "[api.home.example, api.example]",
		"RouteNotAccepted HTTPRoute/shop/api: no listener of Gateway/shop/main takes api.example",
	},
	{gateway, "port: 80 }", "port: 80, namespace: bank}", "BackendRefused HTTPRoute/shop/api: no ReferenceGrant in the namespace bank"},
	{gateway, "port: 80 }", "port: 81}", "ServicePortMissing HTTPRoute/shop/api"},
	{gateway, "[{name: brief}]", "[{name: expired}]", "CertificateExpired Gateway/shop/main"},
	{
		controller, "spec: {publish", "spec: {udp: [{port: 53, service: {namespace: shop, name: web, port: 80}}], publish",
		"ServicePortMissing IngressController/edge: the Service shop/web has no UDP port 80",
	},
	{
		controller, "spec: {publish", "spec: {defaultCertificate: {name: gone}, publish",
		"CertificateMissing IngressController/edge: there is no Secret ingress/gone",
	},
	{
		packages, `HAProxyReady, status: "True"`, `HAProxyReady, status: "False"`,
		"RouterNotReady Router/fw: HAProxyReady is false: ServiceDisabled: switched off",
	},
	{packages, `BGPReady, status: "True"`, `BGPReady, status: "False"`, "RouterNotReady Router/fw: BGPReady is false"},
	{packages, `Held, status: "False"`, `Held, status: "True"`, "RemovalsHeld Router/fw: 7 items"},
	{packages, "type: Ready", "type: Other", "NotReconciled Router/fw"},
	{
		packages, "team: web", "haproxy-ingress-proxy.pfsense.org/backend: admin",
		`FrontendRefused Ingress/shop/site: Router/fw: its namespace may not use the backend "admin"`,
	},
	{
		packages, "problems: []", "problems: [{name: shop.home.example, object: Ingress/shop/site, reason: HostTaken, message: taken}]",
		"FrontendRefused Ingress/shop/site: shop.home.example in Router/fw: taken",
	},
	{packages, "problems: []", "problems: [{object: Node/a, reason: NoAddress, message: no InternalIP}]", "RouterItemRefused Node/a: Router/fw: no InternalIP"},
	{
		controller, "className: edge,", "className: edge, watchNamespace: zoo,",
		"IngressNotWatched Ingress/shop/admin: the IngressController edge serves only the namespace zoo",
	},
	{
		operator, "dns,ingress", "dns,policy",
		"PermissionMissing Deployment/edge/portico: the ServiceAccount portico may not update validatingadmissionpolicies.",
	},
	{operator, `, "--parts=dns,ingress"`, "", "PermissionMissing Deployment/edge/portico"},
	{operator, "--namespace, edge", "-n=other", "may not create, get, update leases.coordination.k8s.io in the namespace other"},
	{operator, "dns,ingress", "dns,future", `? permissions: Deployment/edge/portico: it runs the part "future"`},
	{controller, `"True"`, `"False"`, "NotReady IngressController/edge: NoPods: no pod serves"},
	{controller, "{name: edge}", "{name: edge, generation: 2}", "NotReconciled IngressController/edge: the operator has not said whether generation 2"},
	{policy, "type: Ready", "type: Other", "NotReconciled ExposurePolicy/lan"},
	{operator, "availableReplicas: 1", "availableReplicas: 0", "OperatorUnavailable Deployment/edge/portico"},
	{router, `"True"`, `"False"`, "BackendRefusesLogin Router/spare: the operator reports: refused"},
	{"", "ingressClassName: public", "ingressClassName: pubic", `IngressClassMissing Ingress/shop/site: there is no IngressClass "pubic"`},
	{legacy, "[{ip: 10.0.0.7}]", "[]", "IngressClassMissing Ingress/shop/old"},
	{"", "ingressClassName: public", "", "IngressWithoutClass Ingress/shop/site"},
	{"", "service: {name: web", "service: {name: wbe", "ServiceMissing Ingress/shop/site: there is no Service shop/wbe"},
	{"", "number: 80", "number: 8080", "ServicePortMissing Ingress/shop/site: the Service shop/web has no TCP port 8080"},
	{"", "number: 80", "name: https", "ServicePortMissing Ingress/shop/site"},
	{"", "ready: true", "ready: false", "NoReadyEndpoints Ingress/shop/site"},
	{"", "{name: http, port: 8080}", "{name: metrics, port: 9090}", "NoReadyEndpoints Ingress/shop/site"},
	{"", "secretName: good", "secretName: gone", "CertificateMissing Ingress/shop/site: there is no Secret shop/gone"},
	{"", "secretName: good", "secretName: mismatched", "CertificateInvalid Ingress/shop/site: the Secret shop/mismatched holds no PEM"},
	{"", "secretName: good", "secretName: keyless", "CertificateInvalid Ingress/shop/site: the Secret shop/keyless lacks"},
	{"", "secretName: good", "secretName: expired", "CertificateExpired Ingress/shop/site: the certificate in the Secret shop/expired expired at 2030-05-31"},
	{"", "secretName: good", "secretName: early", "is not valid before 2030-06-02"},
	{"", "secretName: good", "secretName: expiring", "CertificateExpiring Ingress/shop/site"},
	{"", "hosts: [shop.", "hosts: [www.shop.", "CertificateWrongHost Ingress/shop/site"},
	{
		controller, "allowlist-source-range", "server-snippet",
		"AccessControlIgnored Ingress/shop/admin: Traefik, run by the IngressController edge, cannot enforce nginx.ingress.kubernetes.io/server-snippet",
	},
	{controller, "nginxAnnotations: true", "nginxAnnotations: false", "AccessControlIgnored Ingress/shop/admin"},
	{controller, "engine: Traefik", "engine: IngressNGINX", "NginxInUse IngressController/edge"},
	{"", "traefik.io/ingress-controller", "k8s.io/ingress-nginx", "NginxInUse IngressClass/public"},
	{legacy, "app-root", "auth-snippet", "NginxAccessControl Ingress/shop/old: Traefik would ignore nginx.ingress.kubernetes.io/auth-snippet"},
	{legacy, "app-root", "mirror-target", "NginxAnnotation Ingress/shop/old"},
}

func TestEachFaultAndItsHealthyTwin(t *testing.T) {
	for _, test := range objectCases {
		t.Run(strings.Fields(test.want)[0], func(t *testing.T) {
			t.Parallel()
			text := healthy(t) + test.extra
			want(t, diagnose(t, asCluster(text), doctor.Suppression{}))
			want(t, diagnose(t, asFiles(text), doctor.Suppression{}))
			want(t, diagnose(t, asCluster(edit(t, text, test.before, test.after)), doctor.Suppression{}), test.want)
		})
	}
}

func TestNewObjectsHaveAGrace(t *testing.T) {
	const made = `creationTimestamp: "2030-05-31T23:59:30Z", `
	text := edit(t, edit(t, policy, "type: Ready", "type: Other"), "name: lan", made+"name: lan") +
		edit(t, edit(t, operator, "availableReplicas: 1", ""), "namespace: edge", made+"namespace: edge")
	want(t, diagnose(t, asCluster(text), doctor.Suppression{}))
}

func TestWhatOnlyLooksFaulty(t *testing.T) {
	for before, after := range map[string]string{
		"secretName: good": "secretName: brief",
		"number: 80":       "name: http",
		"ports: [{name: http, port: 80, targetPort: 8080}]": "type: ExternalName",
		"name: web, port: {number: 80}":                     "name: redirect, port: {name: use-annotation}",
		", conditions: {ready: true}":                       "",
		"hosts: [shop.home.example]":                        `hosts: ["*.home.example"]`,
		"team: web":                                         "nginx.ingress.kubernetes.io/auth-snippet: any",
	} {
		want(t, diagnose(t, asCluster(edit(t, healthy(t), before, after)), doctor.Suppression{}))
	}
}

func TestEachParentMayTakeAnotherHost(t *testing.T) {
	text := edit(t, gateway, "listeners: [", "listeners: [{name: lab, protocol: HTTP, port: 80, hostname: api.lab.example}, ")
	text = edit(t, text, "[{name: main }], hostnames: [", "[{name: main, sectionName: tls}, {name: main, sectionName: lab}], hostnames: [api.lab.example, ")
	withoutStatus, _, _ := strings.Cut(text, "status: {parents")
	text = healthy(t) + withoutStatus
	want(t, diagnose(t, asCluster(text), doctor.Suppression{}))
	want(t, diagnose(t, asCluster(edit(t, text, "[api.lab.example, ", "[")), doctor.Suppression{}), "RouteNotAccepted HTTPRoute/shop/api")
}

func TestAServiceThatSharesTheNodesAddressIsNoController(t *testing.T) {
	text := edit(t, edit(t, frontend, "ports: [{port: 80}]", "ports: [{port: 1883}]"), "[{addresses: [10.244.0.9]}]", "[]")
	want(t, diagnose(t, asCluster(healthy(t)+text), doctor.Suppression{}))
}

func TestFilesAreJudgedAsFarAsTheyGo(t *testing.T) {
	documents := strings.Split(healthy(t), "---\n")
	ingress, service := documents[1], documents[2]
	for _, text := range []string{ingress, ingress + "---\n" + service} {
		report := diagnose(t, asFiles(text), doctor.Suppression{})
		want(t, report)
		if len(report.Skipped) != 2 || report.Skipped[0].Subject() != "classes, routes, certificates" || report.Skipped[1].Subject() != "settings" {
			t.Errorf("skipped: %v", report.Skipped)
		}
	}
	misspelt := edit(t, ingress, "name: web", "name: wbe") + "---\n" + service
	want(t, diagnose(t, asFiles(misspelt), doctor.Suppression{}), "ServiceMissing")

	// The Service may be in the broken document, and what can be read is still judged.
	report := diagnose(t, asFiles(edit(t, misspelt, "externalIPs: []", "externalIPs: [192.0.2.1]")+"---\ncut off"), doctor.Suppression{})
	want(t, report, "is the file cut off?", "ExternalIPsUsed")
}

func TestAccessControlsComeFirst(t *testing.T) {
	text := edit(t, healthy(t), "traefik.io/ingress-controller", "k8s.io/ingress-nginx")
	text = edit(t, text, "team: web", "nginx.ingress.kubernetes.io/mirror-target: x, nginx.ingress.kubernetes.io/server-snippet: deny all")
	want(t, diagnose(t, asCluster(text), doctor.Suppression{}), "NginxAccessControl", "NginxInUse", "NginxAnnotation")
}

func TestSuppression(t *testing.T) {
	faulty := edit(t, edit(t, healthy(t), "secretName: good", "secretName: expired"), "ready: true", "ready: false")
	annotated := edit(t, faulty, "team: web", `portico.dev/ignore: "NameStale, certificateexpired"`)
	want(t, diagnose(t, asCluster(faulty), doctor.Suppression{Codes: []doctor.Code{doctor.NoReadyEndpoints}}), "CertificateExpired")
	want(t, diagnose(t, asCluster(annotated), doctor.Suppression{Strict: true}), "NoReadyEndpoints", "CertificateExpired")
	report := diagnose(t, asCluster(annotated), doctor.Suppression{})
	want(t, report, "NoReadyEndpoints")
	if len(report.Ignored) != 1 || report.Ignored[0].Code != doctor.CertificateExpired {
		t.Errorf("ignored: %v", report.Ignored)
	}

	// Only the audit lists Endpoints.
	endpoints := edit(t, policy, "loadBalancerIPs: {allow:", "restrictedEndpoints: {networks:") +
		"{apiVersion: v1, kind: Endpoints, metadata: {name: db, annotations: {portico.dev/ignore: PolicyViolated}}, subsets: [{addresses: [{ip: 10.0.0.1}]}]}"
	want(t, diagnose(t, asCluster(endpoints), doctor.Suppression{}))
	want(t, diagnose(t, asCluster(endpoints), doctor.Suppression{Strict: true}), "PolicyViolated Endpoints/default/db")
}

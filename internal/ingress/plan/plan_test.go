package plan_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/test/fixtures/enginetest"
	"github.com/portico-k8s/portico/test/fixtures/golden"
)

// observed is a cluster with nothing in it but an IngressController, which has the schema's defaults.
func observed(t *testing.T, spec string) *plan.Observed {
	t.Helper()
	controller := &v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: "public"}, Spec: v1alpha1.IngressControllerSpec{
		Engine: v1alpha1.EngineTraefik, Namespace: "ingress", Replicas: new(int32(2)),
		Publish: v1alpha1.IngressPublish{Type: v1alpha1.PublishLoadBalancer, Platform: v1alpha1.PlatformGeneric},
	}}
	if err := yaml.UnmarshalStrict([]byte(spec), &controller.Spec); err != nil {
		t.Fatal(err)
	}
	return &plan.Observed{Controller: controller, HasNamespace: true, Objects: map[workload.Ref]*unstructured.Unstructured{}}
}

// The golden files show all that each engine is given. A change to them restarts every user's pods.
func TestObjects(t *testing.T) {
	golden.Each(t, "testdata/objects/*.yaml", func(t *testing.T, input string) string {
		o := observed(t, "{}")
		o.Controller = enginetest.Controller(t, input)
		wantProblem(t, o, "")
		var got strings.Builder
		for _, change := range plan.Decide(o).Changes {
			fmt.Fprintf(&got, "--- # %s %s\n%s", change.Action, change.Ref, enginetest.YAML(t, change.Wanted))
		}
		apply(o)
		if changes := plan.Decide(o).Changes; len(changes) > 0 {
			t.Errorf("the second plan has %d changes, the first of them to %s", len(changes), changes[0].Ref)
		}
		return got.String()
	})
}

func TestRefusals(t *testing.T) {
	const proxy, backend = "proxyProtocol: {trustedRanges: [10.0.0.0/8]}", "service: {namespace: a, name: b, port: 1}"
	for spec, want := range map[string]string{
		`publish: {platform: MetalLB, scope: Internal}`:                                                    "MetalLB has no scopes",
		`publish: {platform: AWS, scope: External, addresses: [192.0.2.1]}`:                                "no static addresses",
		`publish: {platform: AWSNLB, scope: Internal, addresses: [eipalloc-1]}`:                            "in the scope Internal",
		`publish: {platform: AWSNLB, scope: External, addresses: [192.0.2.1]}`:                             "starts with eipalloc-",
		`publish: {platform: GCP, scope: External, addresses: [192.0.2.1, 192.0.2.2]}`:                     "only one address",
		`publish: {platform: Azure, scope: External, addresses: [192.0.2.1, 192.0.2.2]}`:                   "one IPv4 and one IPv6",
		`publish: {platform: Cilium, addresses: [lb.example.com]}`:                                         "must be an IP address",
		`publish: {platform: GCP, scope: External, ` + proxy + `}`:                                         "do not speak it",
		`publish: {platform: Azure, scope: External, healthCheck: {timeoutSeconds: 3}}`:                    "no setting for timeoutSeconds",
		`publish: {type: HostNetwork, allowedSourceRanges: [10.0.0.0/8]}`:                                  "allowedSourceRanges would have no effect",
		`publish: {type: NodePort, scope: Internal}`:                                                       "scope would have no effect",
		`publish: {type: Private, nodePorts: {http: 30080}}`:                                               "nodePorts would have no effect",
		`publish: {type: HostNetwork, ports: {http: 0}}`:                                                   "cannot hide a port",
		`publish: {ports: {http: 0, https: 0}}`:                                                            "no port",
		`publish: {annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: 10.0.0.0/8}}`:     "set by publish.allowedSourceRanges",
		`publish: {platform: GCP, scope: External, annotations: {cloud.google.com/load-balancer-type: a}}`: "set by publish.scope",
		`publish: {labels: {a: "no spaces"}}`:                                                              "publish.labels: Invalid value",

		`tcp: [{port: 443, ` + backend + `}]`:                                  "both use 443",
		`config: {proxy-body-size: 8m}`:                                        `no option "proxy-body-size"`,
		`config: {configFile: /etc/other.yaml}`:                                `no option "configFile"`,
		`config: {"log.level=DEBUG --api": "true"}`:                            "no option",
		`config: {entryPoints.web.address: ":81"}`:                             "Portico decides entryPoints.web.address",
		`config: {entrypoints.web.proxyprotocol.insecure: "true"}`:             "Portico decides",
		`config: {providers.kubernetesingressnginx.proxyreadtimeout: "5"}`:     "a provider that is off",
		`config: {log.level: INFO, Log.Level: WARN}`:                           "the same option",
		`serveWithoutClass: true`:                                              "needs nginxCompatibility",
		`{controllerName: k8s.io/ingress-nginx, nginxCompatibility: false}`:    "remove controllerName",
		`image: registry.k8s.io/ingress-nginx/controller:v1.15.1`:              "the engine is Traefik",
		`defaultCertificate: {namespace: other, name: wildcard}`:               "must be in the namespace ingress",
		`podTemplate: {spec: {contaners: []}}`:                                 `unknown field "spec.contaners"`,
		`podTemplate: {spec: {containers: [{name: controller, args: [a]}]}}`:   "args must stay",
		`podTemplate: {spec: {containers: [{image: a}]}}`:                      "not a strategic merge patch",
		`podTemplate: {spec: {hostNetwork: true}}`:                             "follows publish.type",
		`podTemplate: {metadata: {labels: null}}`:                              "the label portico.dev/ingress-controller",
		`{engine: IngressNGINX, config: {use-proxy-protocol: "true"}}`:         "use publish.proxyProtocol",
		`{engine: IngressNGINX, config: {"a b": c}}`:                           "cannot be the key",
		`{engine: IngressNGINX, nginxFlags: {controller-class: k8s.io/nginx}}`: "Portico decides controller-class",
		`{engine: IngressNGINX, nginxFlags: {--v: "2"}}`:                       "without dashes",
		`{engine: IngressNGINX, udp: [{port: 8181, ` + backend + `}]}`:         "uses port 8181 itself",

		`{tls: {minVersion: "1.3"}, publish: {tlsAtLoadBalancer: true}}`:                                   "set the version on the load balancer",
		`{http: {redirectToHTTPS: true}, publish: {ports: {https: 0}}}`:                                    "would lead nowhere",
		`{http: {maxBodySize: 1Mi}, nginxCompatibility: true, gatewayAPI: true}`:                           "would not hold for Gateways",
		`{accessLog: false, config: {accessLog.format: json}}`:                                             "accessLog.format contradicts accessLog",
		`{trustedProxies: [10.0.0.0/8], config: {entryPoints.web.forwardedHeaders.insecure: "true"}}`:      "contradicts trustedProxies",
		`{trustedProxies: [10.0.0.0/8], config: {entryPoints.web.forwardedHeaders.trustedIPs: 0.0.0.0/0}}`: "contradicts trustedProxies",
		`{tls: {minVersion: "1.3"}, config: {entrypoints.websecure.http.tls.options: old@kubernetescrd}}`:  "contradicts tls.minVersion",
		`namespaceSelector: {matchExpressions: [{key: team, operator: In}]}`:                               "namespaceSelector: ",
		`{engine: IngressNGINX, tls: {hsts: {maxAge: 1h}}, config: {hsts: "false"}}`:                       "hsts contradicts tls.hsts",
		`{engine: IngressNGINX, http: {maxBodySize: 8Mi}, config: {proxy-body-size: "0"}}`:                 "contradicts http.maxBodySize",
		`{engine: IngressNGINX, tls: {minVersion: "1.0"}}`:                                                 "default ciphers need TLS 1.2",
		`{engine: IngressNGINX, tls: {hsts: {maxAge: 1h}}, publish: {tlsAtLoadBalancer: true}}`:            "only where it ends TLS itself",
		`{engine: IngressNGINX, trustedProxies: [192.0.2.0/24], publish: {` + proxy + `}}`:                 "has one list",
	} {
		decided := plan.Decide(observed(t, spec))
		if len(decided.Problems) != 1 || !strings.Contains(decided.Problems[0].Message, want) || len(decided.Changes) > 0 {
			t.Errorf("%s: got %v and %d changes, want %q and none", spec, decided.Problems, len(decided.Changes), want)
		}
	}
}

func TestUnknownEngineIsRefused(t *testing.T) {
	o := observed(t, "engine: Envoy")
	wantProblem(t, o, `engine is "Envoy"; use IngressNGINX or Traefik`)
	if changes := plan.Decide(o).Changes; len(changes) > 0 {
		t.Errorf("got %d changes, want none", len(changes))
	}
}

func TestDeletionDoesNotWaitForEver(t *testing.T) {
	o := observed(t, "{}")
	for _, change := range plan.Decide(o).Changes {
		if object, ok := change.Wanted.(*unstructured.Unstructured); ok {
			o.Objects[change.Ref] = object
		}
	}
	o.Controller.DeletionTimestamp = &metav1.Time{Time: time.Unix(0, 0)}
	o.Pods = make([]corev1.Pod, 1)
	for after, want := range map[time.Duration]string{
		time.Second: "false [PodDisruptionBudget Deployment]",
		2 * plan.DeletionTimeout: "true [PodDisruptionBudget Deployment ClusterRoleBinding ClusterRole ServiceAccount " +
			"ValidatingAdmissionPolicyBinding ValidatingAdmissionPolicy IngressClass]",
	} {
		o.Now = o.Controller.DeletionTimestamp.Add(after)
		decided := plan.Decide(o)
		var kinds []string
		for _, change := range decided.Changes {
			kinds = append(kinds, change.Ref.Kind.Kind)
		}
		if got := fmt.Sprint(decided.Release, kinds); got != want {
			t.Errorf("after %s: got %s, want %s", after, got, want)
		}
	}
}

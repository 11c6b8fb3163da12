package ingressnginx_test

import (
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate/ingressnginx"
)

const (
	beta = "service.beta.kubernetes.io/"
	aws  = beta + "aws-load-balancer-"
)

func tlsAtNLB(trusted string) []edit {
	return []edit{
		{"targetPort: http}", "targetPort: 2443}"},
		{"targetPort: https", "targetPort: http"},
		setting(`http-snippet: "server {\n  listen 2443;\n  return 308 https://$host$request_uri;\n}\n"`),
		setting(`use-forwarded-headers: "true"`), setting("proxy-real-ip-cidr: " + trusted),
	}
}

func TestCarried(t *testing.T) {
	for _, test := range []struct {
		name    string
		edits   []edit
		options ingressnginx.Options
		want    string
		// lost is part of what is listed as not carried. Without it, nothing may be.
		lost string
	}{
		{name: "the release", want: `engine: IngressNGINX, namespace: edge, className: nginx, controllerName: k8s.io/ingress-nginx,
			adoptClass: true, defaultClass: true, replicas: 3, image: null, nginxFlags: null, podTemplate: null, deletionPolicy: Retain,
			tls: {minVersion: "1.2", hsts: {maxAge: 8760h0m0s, includeSubdomains: true, preload: null}}, accessLog: true, trustedProxies: null,
			http: {maxBodySize: 64Mi, redirectToHTTPS: null, readTimeout: null},
			config: {proxy-body-size: null, log-format-upstream: "$remote_addr: \"$request\"\n  # status\n$status\n"},
			tcp: [{port: 22, service: {namespace: git, name: ssh, port: 2222}}], udp: [{port: 53, service: {namespace: lab, name: dns, port: 5353}}],
			defaultCertificate: {namespace: edge, name: wildcard}, resources: {requests: {cpu: 200m}}, placement: {nodeSelector: {role: edge}},
			publish: {type: LoadBalancer, platform: Generic, serviceName: edge-controller, adoptService: true, addresses: [192.0.2.80], ports: null,
			  allowedSourceRanges: [198.51.100.0/24], externalTrafficPolicy: Cluster, annotations: {example.com/team: web}, labels: null}`},
		{
			name: "for Traefik", edits: []edit{plain}, options: traefik, lost: "ConfigMap: log-format-upstream.",
			want: "engine: Traefik, nginxCompatibility: true, config: null, publish: {allowedSourceRanges: [198.51.100.0/24]}",
		},
		{
			name: "settings that have a field",
			edits: []edit{
				setting("ssl-protocols: TLSv1.3"), setting(`hsts-max-age: "600"`), setting(`hsts-preload: "true"`), setting(`force-ssl-redirect: "true"`),
				setting("hide-headers: X-Powered-By, Server"), setting(`client-body-timeout: "300"`), setting(`disable-access-log: "true"`),
				setting(`use-forwarded-headers: "true"`), setting("proxy-real-ip-cidr: 10.0.0.0/8,192.0.2.1"),
			},
			want: `tls: {minVersion: "1.3", hsts: {maxAge: 10m0s, includeSubdomains: true, preload: true}}, accessLog: false,
				http: {redirectToHTTPS: true, hideHeaders: [Server, X-Powered-By], readTimeout: 5m0s}, trustedProxies: [10.0.0.0/8, 192.0.2.1/32],
				config: {ssl-protocols: null, hsts-max-age: null, force-ssl-redirect: null, hide-headers: null, proxy-real-ip-cidr: null}`,
		},
		{name: "no HSTS", edits: []edit{setting(`hsts: "false"`)}, want: `tls: {hsts: null}, config: {hsts: "false"}`},
		{name: "old protocols without their ciphers", edits: []edit{setting("ssl-protocols: TLSv1 TLSv1.2")}, want: `tls: {minVersion: "1.2"}`},
		{
			name: "nginx's defaults for Traefik", options: traefik, edits: []edit{plain, {"proxy-body-size: 64m", `ssl-ecdh-curve: secp384r1`}},
			want: "tls: {hsts: {maxAge: 8760h0m0s}}, http: {maxBodySize: 1Mi, readTimeout: 1h0m0s}, accessLog: true",
			lost: "WIDENS ACCESS: Traefik has nothing in place of the setting ssl-ecdh-curve",
		},
		{
			name: "guards and the default backend for Traefik", options: traefik,
			edits: []edit{
				plain, setting("whitelist-source-range: 10.0.0.0/8"), setting(`global-auth-url: "http://auth.example/"`),
				flag("--default-backend-service=edge/pages"),
			},
			want: `config: {whitelist-source-range: 10.0.0.0/8, global-auth-url: "http://auth.example/", ` +
				`providers.kubernetesingressnginx.defaultbackendservice: edge/pages}`,
			lost: "ConfigMap: log-format-upstream.",
		},
		{
			name: "TLS at an NLB", edits: tlsAtNLB("10.0.0.0/16"),
			want: "tls: null, http: {redirectToHTTPS: true}, trustedProxies: [10.0.0.0/16], config: {http-snippet: null}, publish: {tlsAtLoadBalancer: true}",
		},
		{
			name: "TLS at an NLB with a placeholder, for Traefik", edits: append(tlsAtNLB("XXX.XXX.XXX/XX"), plain), options: traefik,
			want: "http: {redirectToHTTPS: true}, trustedProxies: null, publish: {tlsAtLoadBalancer: true, ports: null}", lost: "ConfigMap: log-format-upstream.",
		},
		{
			name: "a namespace selector", edits: []edit{flag("--watch-namespace-selector=tier=web,team!=lab")},
			want: "namespaceSelector: {matchLabels: {tier: web}, matchExpressions: [{key: team, operator: NotIn, values: [lab]}]}",
		},
		{
			name: "ranges in the annotation", edits: []edit{noRanges, annotated(beta + `load-balancer-source-ranges: "203.0.113.0/24, 2001:db8::/32"`)},
			want: `publish: {allowedSourceRanges: [203.0.113.0/24, "2001:db8::/32"], annotations: null}`,
		},
		{
			name: "the field comes first", edits: []edit{annotated(beta + "load-balancer-source-ranges: 0.0.0.0/0")},
			want: "publish: {allowedSourceRanges: [198.51.100.0/24]}",
		},
		{
			name: "Azure with its own allow-list",
			edits: []edit{noRanges, noAddress, annotated(beta + "azure-allowed-ip-ranges: 203.0.113.0/24, " + beta + `azure-load-balancer-internal: "true", ` +
				beta + "azure-load-balancer-ipv4: 192.0.2.7, " + beta + `azure-deny-all-except-load-balancer-source-ranges: "true"`)},
			want: "publish: {platform: Azure, scope: Internal, addresses: [192.0.2.7], allowedSourceRanges: null, annotations: {" +
				beta + `azure-deny-all-except-load-balancer-source-ranges: "true"}}`,
		},
		{
			name: "an NLB", edits: []edit{noAddress, annotated(aws + "type: nlb, " + aws + `eip-allocations: "eipalloc-1,eipalloc-2", ` + aws + "subnets: a")},
			want: "publish: {platform: AWSNLB, scope: External, addresses: [eipalloc-1, eipalloc-2], annotations: {" + aws + "subnets: a}}",
		},
		{
			name: "an NLB with another platform's scope", edits: []edit{noAddress, annotated(aws + "type: nlb, " + aws + "scheme: internet-facing")},
			want: "publish: {platform: AWSNLB, scope: External, annotations: null}",
		},
		{
			name: "the AWS controller", edits: []edit{noAddress, annotated(aws + "type: external, " + aws + "scheme: internal")},
			want: "publish: {platform: AWSLoadBalancerController, scope: Internal}",
		},
		{
			name: "by the nodes", edits: []edit{object("v1", "Node", "name: a", `spec: {providerID: "gce://p/z/a"}`)},
			want: "publish: {platform: GCP, scope: External, addresses: [192.0.2.80]}",
		},
		{
			name: "an address asked for in an older way", edits: []edit{annotated("metallb.io/ip-allocated-from-pool: lan, meta.helm.sh/release-name: edge")},
			want: "publish: {platform: MetalLB, addresses: null, annotations: null}",
		},
		{
			name: "the PROXY protocol",
			edits: []edit{
				noAddress, annotated(aws + `proxy-protocol: "*"`), setting(`use-proxy-protocol: "true"`), setting("proxy-real-ip-cidr: 10.0.0.0/8, 192.0.2.1"),
				{"ssh:2222", "ssh:2222:PROXY:PROXY"},
			},
			want: `publish: {platform: AWS, proxyProtocol: {trustedRanges: [10.0.0.0/8, 192.0.2.1/32]}, annotations: null}, config: {use-proxy-protocol: null},
				tcp: [{port: 22, sendProxyProtocol: true, service: {namespace: git, name: ssh, port: 2222}}]`,
		},
		{
			name:  "the PROXY protocol by another annotation",
			edits: []edit{annotated(aws + `proxy-protocol: "*", ` + aws + "type: nlb"), setting(`use-proxy-protocol: "true"`), {"ssh:2222", "ssh:2222:PROXY"}},
			want:  "publish: {platform: Generic, annotations: {" + aws + "type: nlb}}",
		},
		{
			name:  "TLS at the load balancer, and no HTTP",
			edits: []edit{{"    - {name: http, port: 80, targetPort: http}\n", ""}, {"targetPort: https", "targetPort: 80"}},
			want:  "publish: {tlsAtLoadBalancer: true, ports: {http: 0, https: null}}",
		},
		{
			name: "node ports", edits: []edit{noAddress, noRanges, {"type: LoadBalancer", "type: NodePort"}, {"port: 80,", "port: 8080, nodePort: 30080,"}},
			want: "publish: {type: NodePort, platform: null, nodePorts: {http: 30080}, ports: {http: 8080}}",
		},
		{name: "private", edits: []edit{noAddress, noRanges, {"  type: LoadBalancer\n", ""}}, want: "publish: {type: Private}"},
		{
			name:  "a DaemonSet on the nodes' network",
			edits: []edit{noService, {"kind: Deployment", "status: {desiredNumberScheduled: 5}\nkind: DaemonSet"}, inPod("hostNetwork: true")},
			want: `workload: DaemonSet, replicas: null, publish: {type: HostNetwork, adoptService: null},
				udp: [{port: 53, service: {namespace: lab, name: dns, port: 5353}}]`,
		},
		{
			name: "a port that is not published", edits: []edit{{"    - {name: 22-tcp, port: 22, targetPort: 22-tcp}\n", ""}},
			want: "tcp: null", lost: "22/TCP",
		},
		{
			name: "a port by name", edits: []edit{
				{"ssh:2222", "ssh:shell"},
				object("v1", "Service", "namespace: git, name: ssh", "spec: {ports: [{name: shell, port: 2200}]}"),
			},
			want: "tcp: [{port: 22, service: {namespace: git, name: ssh, port: 2200}}]",
		},
		{
			name: "a second Service", want: "publish: {serviceName: edge-controller}", lost: "Service a-internal",
			edits: []edit{object("v1", "Service", "namespace: edge, name: a-internal",
				"spec: {selector: {app.kubernetes.io/instance: edge}, ports: [{port: 80}]}")},
		},
		{
			name: "autoscaling", want: "replicas: null, autoscaling: {minReplicas: 1, maxReplicas: 9, memoryPercent: 60}", lost: "Pods",
			edits: []edit{object("autoscaling/v2", "HorizontalPodAutoscaler", "namespace: edge, name: a", `spec: {maxReplicas: 9,
				scaleTargetRef: {kind: Deployment, name: edge-controller},
				metrics: [{type: Pods}, {type: Resource, resource: {name: memory, target: {averageUtilization: 60}}}]}`)},
		},
		{
			name: "flags",
			edits: []edit{
				flag("--enable-ssl-passthrough"), flag("-v\n            - '3'"), flag("--watch-namespace=$(POD_NAMESPACE)"),
				flag("--watch-ingress-without-class"),
			},
			want: `nginxFlags: {enable-ssl-passthrough: "true", v: "3"}, watchNamespace: edge, serveWithoutClass: true`,
		},
		{
			name: "the webhook", edits: []edit{flag("--validating-webhook=:8443"), flag("--validating-webhook-key=/k")}, want: "nginxFlags: null",
			lost: "admission webhook",
		},
		{name: "another image", edits: []edit{{"v1.15.1", "v1.12.1"}}, want: `image: "registry.k8s.io/ingress-nginx/controller:v1.12.1"`},
		{name: "an old image", edits: []edit{{"v1.15.1", "v1.9.4"}}, want: "image: null", lost: "too old"},
		{
			name: "placement",
			edits: []edit{
				inPod("tolerations: [{key: edge, operator: Exists}]"),
				inPod(`affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
				[{topologyKey: zone, labelSelector: {matchLabels: {app.kubernetes.io/instance: edge}}}]}}`),
			},
			want: `placement: {tolerations: [{key: edge, operator: Exists}]}, podTemplate: {spec: {containers: null, affinity: {podAntiAffinity:
				{requiredDuringSchedulingIgnoredDuringExecution:
				[{topologyKey: zone, labelSelector: {matchLabels: {portico.dev/ingress-controller: nginx}}}]}}}}`,
		},
		{
			name: "files",
			edits: []edit{
				inPod("volumes: [{name: webhook-cert, emptyDir: {}}, {name: rules, configMap: {name: rules}}]"),
				inContainer("volumeMounts: [{name: webhook-cert, mountPath: /c}, {name: rules, mountPath: /r}]"),
			},
			want: "podTemplate: {spec: {volumes: [{name: rules, configMap: {name: rules}}], " +
				"containers: [{name: controller, volumeMounts: [{name: rules, mountPath: /r}]}]}}",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			result := importAll(t, readerOf(strings.ReplaceAll(release(t, test.edits...), "\t", "   ")), test.options)[0]
			wantFields(t, result, strings.ReplaceAll(test.want, "\t", " "))
			if test.lost != "" {
				wantNote(t, result.NotCarried, test.lost)
			} else if len(result.NotCarried) > 0 {
				t.Errorf("not carried: %q", result.NotCarried)
			}
		})
	}
}

func TestSeveralInstallations(t *testing.T) {
	inner := strings.ReplaceAll(release(t), "edge", "inner")
	// It shares the controller value and --ingress-class, as when only ingressClassResource.name was set.
	results := importAll(t, readerOf(release(t)+"---\n"+strings.Replace(inner, "name: nginx\n", "name: lan.example\n", 1)), ingressnginx.Options{})
	wantFields(t, results[0], "className: nginx, publish: {serviceName: edge-controller}")
	wantFields(t, results[1], "className: lan.example, namespace: inner, publish: {serviceName: inner-controller}")
	wantNote(t, results[1].NotCarried, "IngressClass nginx")

	sameClass := readerOf(release(t) + "---\n" + strings.Replace(inner, "apiVersion: networking.k8s.io/v1", "apiVersion: example.com/v1", 1))
	for _, result := range importAll(t, sameClass, ingressnginx.Options{}) {
		wantNote(t, result.Failures, "serves the class nginx too")
	}
	wantFields(t, importAll(t, sameClass, ingressnginx.Options{Names: []string{"inner/inner-controller"}})[0], "namespace: inner")
	_, err := ingressnginx.Import(t.Context(), sameClass, ingressnginx.Options{Engine: v1alpha1.EngineTraefik, Names: []string{"typo"}})
	if err == nil || !strings.Contains(err.Error(), "edge/edge-controller") {
		t.Errorf("the error for an unknown name is %v", err)
	}
}

package service_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/service"
)

const proxy = "proxyProtocol: {trustedRanges: [10.0.0.0/8]}"

func decide(t *testing.T, publish string, live *corev1.Service) service.Plan {
	t.Helper()
	controller := &v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: "public"}}
	controller.Spec.Publish.Type = v1alpha1.PublishLoadBalancer
	if err := yaml.UnmarshalStrict([]byte("{"+publish+"}"), &controller.Spec.Publish); err != nil {
		t.Fatal(err)
	}
	return service.Decide(service.Input{Controller: controller, Live: live, PodsServe: true})
}

// settings prints what a Service tells its platform, without the prefixes that many keys share.
func settings(s *corev1.Service) string {
	all := maps.Clone(s.Annotations)
	delete(all, "portico.dev/managed")
	if s.Spec.LoadBalancerIP != "" {
		all["spec"] = s.Spec.LoadBalancerIP
	}
	return strings.NewReplacer("map[", "", "]", "", "service.beta.kubernetes.io/", "", "service.kubernetes.io/", "").Replace(fmt.Sprint(all))
}

func TestPlatforms(t *testing.T) {
	for publish, want := range map[string]string{
		"platform: Generic, addresses: [192.0.2.1], " + proxy: "spec:192.0.2.1",
		"platform: AWS, scope: Internal, healthCheck: {intervalSeconds: 7}, " + proxy: "aws-load-balancer-healthcheck-healthy-threshold:2 " +
			"aws-load-balancer-healthcheck-interval:7 aws-load-balancer-healthcheck-timeout:4 aws-load-balancer-healthcheck-unhealthy-threshold:2 " +
			"aws-load-balancer-internal:true aws-load-balancer-proxy-protocol:*",
		"platform: AWSNLB, scope: External, externalTrafficPolicy: Cluster, addresses: [eipalloc-1, eipalloc-2], " + proxy: "" +
			"aws-load-balancer-eip-allocations:eipalloc-1,eipalloc-2 " +
			"aws-load-balancer-healthcheck-healthy-threshold:2 aws-load-balancer-healthcheck-interval:10 aws-load-balancer-healthcheck-timeout:4 " +
			"aws-load-balancer-healthcheck-unhealthy-threshold:2 aws-load-balancer-target-group-attributes:proxy_protocol_v2.enabled=true " +
			"aws-load-balancer-type:nlb",
		"platform: AWSLoadBalancerController, scope: External": "aws-load-balancer-nlb-target-type:instance aws-load-balancer-scheme:internet-facing " +
			"aws-load-balancer-type:external",
		"platform: AWSLoadBalancerController, scope: Internal, addresses: [10.0.0.1]": "aws-load-balancer-nlb-target-type:instance " +
			"aws-load-balancer-private-ipv4-addresses:10.0.0.1 aws-load-balancer-scheme:internal aws-load-balancer-type:external",
		`platform: Azure, scope: Internal, addresses: ["2001:db8::1", 192.0.2.1]`: "azure-load-balancer-internal:true azure-load-balancer-ipv4:192.0.2.1 " +
			"azure-load-balancer-ipv6:2001:db8::1",
		"platform: GCP, scope: Internal, addresses: [10.0.0.1]": "networking.gke.io/load-balancer-type:Internal spec:10.0.0.1",
		"platform: IBM, scope: External, " + proxy: "ibm-load-balancer-cloud-provider-enable-features:proxy-protocol " +
			"ibm-load-balancer-cloud-provider-ip-type:public",
		"platform: Alibaba, scope: Internal, addresses: [10.0.0.1], " + proxy: "alibaba-cloud-loadbalancer-address-type:intranet " +
			"alibaba-cloud-loadbalancer-ip:10.0.0.1 alibaba-cloud-loadbalancer-proxy-protocol:on",
		"platform: OpenStack, scope: External, addresses: [192.0.2.1], healthCheck: {timeoutSeconds: 3}": "" +
			"loadbalancer.openstack.org/enable-health-monitor:true loadbalancer.openstack.org/health-monitor-timeout:3 spec:192.0.2.1",
		`platform: MetalLB, addresses: [192.0.2.1, "2001:db8::1"]`: "metallb.io/loadBalancerIPs:192.0.2.1,2001:db8::1",
		"platform: KubeVIP, addresses: [192.0.2.1]":                "kube-vip.io/loadbalancerIPs:192.0.2.1",
		"platform: Cilium, addresses: [192.0.2.1]":                 "lbipam.cilium.io/ips:192.0.2.1",
	} {
		first := decide(t, publish, nil)
		if got := settings(first.Full.Wanted); got != want || len(first.Refusals) > 0 {
			t.Errorf("%s:\n got %s %v\nwant %s", publish, got, first.Refusals, want)
		}
		if second := decide(t, publish, first.Full.Wanted); second.Full.Wanted != nil || second.RecreateRequired != "" {
			t.Errorf("%s: the second decision is %+v, want nothing", publish, second)
		}
	}
}

// outcome puts a decision in one line.
func outcome(decided service.Plan) string {
	parts := slices.Concat(decided.Refusals, decided.Full.Details)
	for _, way := range decided.Full.Widens {
		parts = append(parts, "WIDENS "+way)
	}
	if decided.Full.Recreate {
		parts = append(parts, "RECREATES")
	}
	if waits, _, found := strings.Cut(decided.RecreateRequired, " in place"); found {
		parts = append(parts, waits)
	}
	return strings.NewReplacer("service.beta.kubernetes.io/", "", "service.kubernetes.io/", "").Replace(strings.Join(parts, "; "))
}

func TestChanges(t *testing.T) {
	annotate := func(key, value string) func(*corev1.Service) {
		return func(s *corev1.Service) { s.Annotations[key] = value }
	}
	for _, c := range []struct {
		before string
		byHand func(*corev1.Service)
		after  string
		want   string
	}{
		{"allowedSourceRanges: [10.0.0.0/8]", nil, "", ""},
		{"allowedSourceRanges: [10.0.0.0/8]", nil, "allowedSourceRanges: [10.1.0.0/16]", "source ranges: 10.0.0.0/8 -> 10.1.0.0/16"},
		{"allowedSourceRanges: [10.0.0.0/8]", nil, "allowedSourceRanges: [0.0.0.0/0]", "source ranges: 10.0.0.0/8 -> 0.0.0.0/0; WIDENS lets in 0.0.0.0/0"},
		{"", nil, "allowedSourceRanges: [10.0.0.0/8]", "source ranges: none -> 10.0.0.0/8"},
		{"ports: {http: 0}", nil, "", "ports: 443/TCP to https -> 443/TCP to https, 80/TCP to http; WIDENS opens the port 80/TCP"},
		{
			"", func(s *corev1.Service) {
				s.Spec.Ports = append(s.Spec.Ports, corev1.ServicePort{Name: "theirs", Port: 9})
			},
			"ports: {http: 0}", "ports: 80/TCP to http, 443/TCP to https, 9/TCP to 0 -> 443/TCP to https, 9/TCP to 0",
		},
		{"labels: {a: b}, annotations: {c: d}", annotate("theirs", "x"), "", "label a goes; annotation c goes"},
		{"platform: MetalLB, addresses: [192.0.2.1]", nil, "platform: MetalLB, addresses: [192.0.2.2]", "annotation metallb.io/loadBalancerIPs is set"},
		{
			"platform: MetalLB", func(s *corev1.Service) { s.Spec.LoadBalancerIP = "192.0.2.1" },
			"platform: MetalLB, addresses: [192.0.2.1]", "loadBalancerIP: 192.0.2.1 -> none; annotation metallb.io/loadBalancerIPs is set",
		},
		{"", nil, "loadBalancerClass: example.com/lb", "Generic cannot change the loadBalancerClass"},
		{
			"platform: AWSNLB, scope: External, addresses: [eipalloc-1]", nil,
			"platform: AWSNLB, scope: Internal, labels: {a: b}",
			"label a is set; AWSNLB cannot change the scope from External to Internal or the static addresses",
		},
		{
			"platform: OpenStack, scope: External, addresses: [192.0.2.1]", nil,
			"platform: OpenStack, scope: External, addresses: [192.0.2.2], recreate: WhenNeeded", "loadBalancerIP: 192.0.2.1 -> 192.0.2.2; RECREATES",
		},
		{
			"platform: OpenStack, scope: External", func(s *corev1.Service) {
				s.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: "192.0.2.1"}}
			},
			"platform: OpenStack, scope: External, addresses: [192.0.2.1]", "loadBalancerIP: none -> 192.0.2.1",
		},
		{"platform: GCP, scope: External", annotate("cloud.google.com/load-balancer-type", "internal"), "platform: GCP, scope: Internal", ""},
		{
			"platform: GCP, scope: External", annotate("cloud.google.com/load-balancer-type", "internal"),
			"platform: GCP, scope: External",
			"scope: Internal -> External; annotation cloud.google.com/load-balancer-type goes; WIDENS the scope becomes External",
		},
		{"platform: AWS, scope: External, " + proxy, nil, "platform: AWS, scope: External", "annotation aws-load-balancer-proxy-protocol goes"},
		{
			"platform: AWS, scope: External", annotate("service.beta.kubernetes.io/aws-load-balancer-proxy-protocol", "*"), "platform: AWS, scope: External",
			"the annotation aws-load-balancer-proxy-protocol has the load balancer speak the PROXY protocol, which the engine would not: " +
				"set publish.proxyProtocol, or remove the annotation",
		},
		{
			"platform: Azure, scope: External", annotate("service.beta.kubernetes.io/azure-allowed-ip-ranges", "10.0.0.0/8"),
			"platform: Azure, scope: External, allowedSourceRanges: [10.0.0.0/9]",
			"the Service has an allow-list of its own in azure-allowed-ip-ranges: remove either that or publish.allowedSourceRanges",
		},
	} {
		live := decide(t, c.before, nil).Full.Wanted
		if c.byHand != nil {
			c.byHand(live)
		}
		if got := outcome(decide(t, c.after, live)); got != c.want {
			t.Errorf("from {%s} to {%s}:\n got %s\nwant %s", c.before, c.after, got, c.want)
		}
	}
}

func TestProxyProtocolSharesAList(t *testing.T) {
	const key, ibm = "service.kubernetes.io/ibm-load-balancer-cloud-provider-enable-features", "platform: IBM, scope: External, "
	live := decide(t, ibm, nil).Full.Wanted
	live.Annotations[key] = "ipvs"
	on := decide(t, ibm+proxy, live).Full.Wanted
	off := decide(t, ibm, on).Full.Wanted
	if on.Annotations[key] != "ipvs,proxy-protocol" || off.Annotations[key] != "ipvs" {
		t.Errorf("got %q and then %q", on.Annotations[key], off.Annotations[key])
	}
}

// The stored form is in users' clusters, so this text must stay readable.
func TestStoredServiceComesBack(t *testing.T) {
	var controller v1alpha1.IngressController
	if err := yaml.UnmarshalStrict([]byte(`
metadata: {name: public}
spec: {publish: {type: LoadBalancer, platform: OpenStack, scope: External}}
status:
  allowedSourceRanges: [198.51.100.0/24]
  lastService:
    metadata:
      uid: earlier
      annotations: {portico.dev/managed: '{"annotations":["ours"]}', ours: a, theirs: b, loadbalancer.openstack.org/load-balancer-id: gone}
    spec: {type: LoadBalancer, clusterIP: 10.96.0.9, ports: [{name: http, port: 80, protocol: TCP, nodePort: 30080}]}
`), &controller); err != nil {
		t.Fatal(err)
	}
	made := service.Decide(service.Input{Controller: &controller}).Full.Wanted
	got := fmt.Sprintln(made.Name, made.UID, settings(made), made.Spec.LoadBalancerSourceRanges, made.Spec.ClusterIP, made.Spec.Ports[0].NodePort)
	if want := "portico-public  theirs:b [198.51.100.0/24] 10.96.0.9 30080\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

package platform_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

var shorthand = strings.NewReplacer(
	"AWS-", "service.beta.kubernetes.io/aws-load-balancer-", "AZ-", "service.beta.kubernetes.io/azure-",
	"ALI-", "service.beta.kubernetes.io/alibaba-cloud-loadbalancer-", "RANGES", corev1.AnnotationLoadBalancerSourceRangesKey,
	"FIELD", "loadBalancerSourceRanges: [198.51.100.0/24]",
)

func serviceOf(t *testing.T, annotations, spec, points string) *corev1.Service {
	t.Helper()
	service := &corev1.Service{Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer}}
	text := fmt.Sprintf("{metadata: {uid: live, annotations: {%s}}, spec: {%s}, status: {loadBalancer: {ingress: [%s]}}}", annotations, spec, points)
	if err := yaml.UnmarshalStrict([]byte(shorthand.Replace(text)), service); err != nil {
		t.Fatal(err)
	}
	return service
}

const yes, no, maybe = platform.Enforced, platform.NotEnforced, platform.Unknown

func TestJudgeScope(t *testing.T) {
	for _, c := range []struct {
		name                      v1alpha1.Platform
		annotations, spec, points string
		scope                     v1alpha1.PublishScope
		want                      platform.Enforcement
	}{
		{"Azure", `AZ-load-balancer-internal: "true"`, "", "{ip: 10.0.0.1}", "Internal", yes},
		{"Azure", `AZ-load-balancer-internal: "True"`, "", "", "External", no},
		{"Azure", `AZ-load-balancer-internal: "true"`, "", "{ip: 203.0.113.1}", "", maybe},
		{"Azure", `AZ-load-balancer-internal: "true"`, "loadBalancerClass: example.com/other", "", "", maybe},
		{"Azure", `AWS-internal: "true"`, "", "", "External", yes},
		{"OpenStack", `service.beta.kubernetes.io/openstack-internal-load-balancer: "TRUE"`, "", "", "External", no},
		{"GCP", "networking.gke.io/load-balancer-type: Internal", "loadBalancerClass: networking.gke.io/l4-regional-external", "", "External", no},
		{"GCP", "", "loadBalancerClass: networking.gke.io/l4-regional-internal", "", "Internal", yes},
		{"GCP", "networking.gke.io/load-balancer-type: External, cloud.google.com/load-balancer-type: Internal", "", "", "External", no},
		{"AWS", `AWS-internal: "no"`, "", "", "Internal", yes},
		{"AWS", `AWS-internal: "false"`, "", "", "External", yes},
		{"AWS", "AWS-scheme: internal", "", "", "External", yes},
		{"AWS", "", "loadBalancerClass: service.k8s.aws/nlb", "", "", maybe},
		{"AWSLoadBalancerController", "AWS-type: external", "", "", "", maybe},
		{"", `AWS-type: external, AWS-scheme: internet-facing, AWS-internal: "true"`, "", "", "External", yes},
		{"Alibaba", "ALI-address-type: intranet, ALI-id: lb-1", "", "", "", maybe},
		{"MetalLB", "", "", "", "", maybe},
	} {
		got := platform.Judge(c.name, serviceOf(t, c.annotations, c.spec, c.points), nil)
		if got.Scope != c.scope || got.ScopeVerdict.Enforcement != c.want || got.ScopeVerdict.Reason == "" {
			t.Errorf("%+v: got %q, %+v", c, got.Scope, got.ScopeVerdict)
		}
	}
}

func TestJudgeRanges(t *testing.T) {
	const nlb = "FIELD, loadBalancerClass: alibabacloud.com/nlb"
	for _, c := range []struct {
		name                      v1alpha1.Platform
		annotations, spec, points string
		want                      platform.Enforcement
		reason                    string
	}{
		{"GCP", "", "", "", no, "no source ranges"},
		{"GCP", "RANGES: 10.0.0.0/8", "", "", yes, ""},
		{"Generic", "", "FIELD", "", maybe, "node ports"},
		{"Generic", "AWS-security-groups: sg-1", "FIELD", "", no, "in their place"},
		{"AWS", "", "FIELD", "", yes, ""},
		{"AWS", "AWS-extra-security-groups: sg-1", "FIELD", "", maybe, "also lets in"},
		{"AWSNLB", "AWS-security-groups: sg-1", "FIELD", "", no, "in their place"},
		{"AWSLoadBalancerController", "AWS-type: external, AWS-security-groups: sg-1", "FIELD", "", no, "in their place"},
		{"AWSLoadBalancerController", "AWS-type: external, AWS-security-group-prefix-lists: pl-1", "FIELD", "", maybe, "also lets in"},
		{"AWSLoadBalancerController", `AWS-type: external, AWS-nlb-target-type: ip, AWS-disable-nlb-sg: "true"`, "FIELD", "", no, "preserve_client_ip"},
		{"AWSLoadBalancerController", "AWS-type: external, AWS-nlb-target-type: ip", "FIELD", "", maybe, "security group"},
		{"Azure", `AZ-load-balancer-internal: "true"`, "FIELD", "", yes, ""},
		{"Azure", `AZ-load-balancer-internal: "true", AZ-allowed-ip-ranges: 10.1.0.0/16`, "", "", no, "whole virtual network"},
		{"Azure", "AZ-allowed-ip-ranges: 10.1.0.0/16, AZ-allowed-service-tags: a", "", "", maybe, "also lets in"},
		{"Alibaba", "", "FIELD", "", no, "CLB"},
		{"Alibaba", "", nlb, "", yes, ""},
		{"Alibaba", "ALI-id: nlb-1", nlb, "", no, "existing"},
		{"IBM", "", "FIELD", "", maybe, "no address yet"},
		{"IBM", "", "FIELD", "{hostname: lb.example}", no, "no address to filter"},
		{"IBM", "", "FIELD", "{ip: 192.0.2.1}", yes, "kube-proxy"},
		{"OpenStack", "", "FIELD", "", maybe, "Octavia"},
		{"Cilium", "service.cilium.io/src-ranges-policy: allow", "FIELD", "", yes, ""},
		{"GCP", "service.cilium.io/src-ranges-policy: Deny", "FIELD", "", no, "everyone else"},
		{"MetalLB", "RANGES: 10.0.0.0/8", "", "", no, "does not read the annotation"},
		{"MetalLB", "", "FIELD, ipFamilies: [IPv4, IPv6]", "", no, "all of IPv6"},
		{"MetalLB", "", `loadBalancerSourceRanges: ["2001:db8::/32"]`, "", no, "all of IPv4"},
		{"KubeVIP", "", "FIELD", "{ip: 192.0.2.1, ipMode: Proxy}", no, "no address to filter"},
		{"MetalLB", "", "FIELD, type: NodePort", "", no, "no load balancer"},
	} {
		got := platform.Judge(c.name, serviceOf(t, c.annotations, c.spec, c.points), nil).RangesVerdict
		if got.Enforcement != c.want || !strings.Contains(got.Reason, c.reason) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestOnlyAnEventAboutThisServiceCounts(t *testing.T) {
	for about, want := range map[corev1.ObjectReference]platform.Enforcement{{UID: "live"}: no, {UID: "earlier"}: maybe} {
		events := []corev1.Event{{Reason: "LoadBalancerSourceRangesIgnored", InvolvedObject: about}}
		if got := platform.Judge("OpenStack", serviceOf(t, "", "FIELD", ""), events).RangesVerdict; got.Enforcement != want {
			t.Errorf("%s: got %+v", about.UID, got)
		}
	}
}

func TestFaults(t *testing.T) {
	const local = "externalTrafficPolicy: Local"
	for _, c := range []struct{ annotations, spec, want string }{
		{`AWS-type: external, AWS-proxy-protocol: "*"`, local, "every health check"},
		{"AWS-type: nlb, AWS-target-group-attributes: proxy_protocol_v2.enabled=true", local, "every health check"},
		{`AWS-type: external, AWS-proxy-protocol: "*"`, "externalTrafficPolicy: Cluster", ""},
		{`AWS-type: external, AWS-proxy-protocol: "*", AWS-nlb-target-type: ip`, local, ""},
		{`AWS-type: external, AWS-proxy-protocol: "*", AWS-healthcheck-protocol: TCP`, local, ""},
		{`AWS-proxy-protocol: "*"`, local, ""},
		{"AWS-type: external", `loadBalancerSourceRanges: ["2001:db8::/32"]`, "dualstack"},
		{"ALI-id: lb-1", "", "no listeners"},
		{`ALI-id: lb-1, ALI-force-override-listeners: "false"`, "", ""},
		{"AZ-allowed-service-tags: a", "FIELD", "drops the clients"},
		{"AZ-dns-label-name: a, RANGES: 10.0.0.0/8", "FIELD", "Azure refuses"},
	} {
		got := strings.Join(platform.Judge("", serviceOf(t, c.annotations, c.spec, ""), nil).Faults, "; ")
		if !strings.Contains(got, c.want) || (c.want == "") != (got == "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestDetect(t *testing.T) {
	for _, c := range []struct{ annotations, spec, node, want string }{
		{"", "", "", ""},
		{"", "", "aws:///zone/i-1", "AWS"},
		{"", "loadBalancerClass: example.com/other", "aws:///zone/i-1", ""},
		{"AWS-type: nlb", "", "", "AWSNLB"},
		{"AWS-type: nlb", "loadBalancerClass: service.k8s.aws/nlb", "", "AWSLoadBalancerController"},
		{"AWS-type: nlb-ip", "", "", "AWSLoadBalancerController"},
		{"AWS-type: nlb, metallb.universe.tf/address-pool: a", "", "gce://a", "MetalLB"},
		{"", "loadBalancerClass: alibabacloud.com/nlb", "", "Alibaba"},
	} {
		if got := platform.Detect(serviceOf(t, c.annotations, c.spec, ""), c.node); string(got) != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestLoosenedControls(t *testing.T) {
	for _, c := range []struct{ before, after, spec, want string }{
		{"AZ-allowed-service-tags: a", "", "", "drops"},
		{"AWS-security-group-prefix-lists: pl-1", "", "", "drops"},
		{"AWS-security-groups: sg-1", `AWS-security-groups: ""`, "", "drops"},
		{"ALI-acl-id: acl-1", "", "", "drops"},
		{"service.beta.kubernetes.io/do-loadbalancer-allow-rules: a", "", "", "drops"},
		{`service.beta.kubernetes.io/oci-load-balancer-internal: "true"`, "", "", "drops"},
		{`ALI-acl-status: "on"`, `ALI-acl-status: "off"`, "", "changes"},
		{"AZ-allowed-service-tags: a", `AZ-allowed-service-tags: "a, b"`, "", "lets in b"},
		{`AZ-allowed-service-tags: "a,b"`, "AZ-allowed-service-tags: a", "", ""},
		{"", "AWS-security-group-prefix-lists: pl-1", "", ""},
		{"", "AWS-security-group-prefix-lists: pl-1", "FIELD", "lets in pl-1"},
		{"", `networking.gke.io/internal-load-balancer-allow-global-access: "true"`, "", "sets"},
		{"metallb.io/allow-shared-ip: a, service.kubernetes.io/firewall-rule: b, internal.example/note: c", "", "", ""},
	} {
		got := strings.Join(platform.LoosenedControls(serviceOf(t, c.before, c.spec, ""), serviceOf(t, c.after, c.spec, "")), "; ")
		if !strings.HasPrefix(got, c.want) || (c.want == "") != (got == "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

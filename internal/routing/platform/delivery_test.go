package platform_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/internal/routing/platform"
)

func TestDelivery(t *testing.T) {
	const local, public = "externalTrafficPolicy: Local", "{ip: 203.0.113.7}"
	word := func(on, off bool) string {
		return map[[2]bool]string{{true, false}: "yes", {false, true}: "no", {}: "?"}[[2]bool{on, off}]
	}
	for _, test := range []struct{ annotations, spec, status, want string }{
		{"", local, public, "proxy no, ends TLS no, client yes"},
		{"", "", "{ip: 10.0.0.7}", "proxy ?, ends TLS ?, client no"},
		{"", local, "{ip: 10.0.0.7, ipMode: Proxy}", "proxy ?, ends TLS ?, client no"},
		{"", "loadBalancerClass: other.example/lb", public, "proxy ?, ends TLS ?, client ?"},
		{"lbipam.cilium.io/ips: 10.0.0.7", "", "", "proxy ?, ends TLS ?, client ?"},
		{"other.example/load-balancer-certificate: a", local, public, "proxy ?, ends TLS ?, client ?"},
		{"", local, "{hostname: lb.cloud.example}", "proxy ?, ends TLS ?, client ?"},
		{"load-balancer.hetzner.cloud/uses-proxyprotocol: 'true'", local, public, "proxy yes, ends TLS ?, client no"},
		{"AWS-ssl-cert: arn", local, "", "proxy no, ends TLS yes, client no"},
		{"AWS-ssl-cert: arn, AWS-backend-protocol: https", local, "", "proxy no, ends TLS ?, client no"},
		{"AWS-type: nlb, AWS-proxy-protocol: '*', AWS-ssl-cert: arn, AWS-ssl-ports: '8443'", local, "", "proxy no, ends TLS no, client yes"},
		{"AWS-type: external, AWS-proxy-protocol: '*'", "", "", "proxy yes, ends TLS no, client no"},
		{"AWS-type: external, AWS-proxy-protocol-per-target-group: '22'", local, "", "proxy no, ends TLS no, client yes"},
		{"AWS-type: nlb-ip", local, "", "proxy no, ends TLS no, client no"},
		{"AWS-type: nlb-ip, AWS-target-group-attributes: preserve_client_ip.enabled=true", "", "", "proxy no, ends TLS no, client yes"},
	} {
		text := fmt.Sprintf("{metadata: {annotations: {%s}}, spec: {type: LoadBalancer, %s}, status: {loadBalancer: {ingress: [%s]}}}",
			strings.ReplaceAll(test.annotations, "AWS-", "service.beta.kubernetes.io/aws-load-balancer-"), test.spec, test.status)
		var service corev1.Service
		if err := yaml.UnmarshalStrict([]byte(text), &service); err != nil {
			t.Fatal(err)
		}
		d := platform.Deliver("", &service, corev1.ServicePort{Name: "https", Port: 443})
		got := fmt.Sprintf("proxy %s, ends TLS %s, client %s", word(d.Proxy.On, d.Proxy.Off), word(d.EndsTLS.On, d.EndsTLS.Off), word(d.Peer.Client, d.Peer.Hidden))
		if got != test.want {
			t.Errorf("%s: got %s, want %s", text, got, test.want)
		}
	}
}

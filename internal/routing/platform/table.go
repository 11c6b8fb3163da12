package platform

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

const (
	aws       = "service.beta.kubernetes.io/aws-load-balancer-"
	azure     = "service.beta.kubernetes.io/azure-load-balancer-"
	alibaba   = "service.beta.kubernetes.io/alibaba-cloud-loadbalancer-"
	ibm       = "service.kubernetes.io/ibm-load-balancer-cloud-provider-"
	openstack = "loadbalancer.openstack.org/"
)

var (
	awsInternal = ScopeKey{Key: aws + "internal", Internal: []string{"true", "0.0.0.0/0"}, InternalUnless: "false"}
	awsKeys     = []string{"service.beta.kubernetes.io/aws-"}
	awsHealth   = Health{
		Interval: aws + "healthcheck-interval", Timeout: aws + "healthcheck-timeout",
		Healthy: aws + "healthcheck-healthy-threshold", Unhealthy: aws + "healthcheck-unhealthy-threshold",
	}
	awsProxy       = Proxy{Key: aws + "proxy-protocol", On: "*"}
	awsProxyInList = Proxy{Key: awsAttributes, InList: true, On: "proxy_protocol_v2.enabled=true", Off: "proxy_protocol_v2.enabled=false"}
	awsEIPs        = &Address{Key: aws + "eip-allocations", IDPrefix: "eipalloc-"}
	inSpec         = &Address{InPlace: true}
	inSpecOnce     = &Address{}
	azureIPs       = &Address{Key: azure + "ipv4", KeyIPv6: azure + "ipv6", InPlace: true}
)

// All is the table of platforms. Detect prefers later rows to earlier ones.
var All = []Platform{
	{Name: v1alpha1.PlatformGeneric, Address: inSpec, Proxy: Proxy{ByHand: true}},
	{
		Name:   v1alpha1.PlatformAWS,
		Scopes: []ScopeKey{awsInternal},
		Health: awsHealth, Proxy: awsProxy,
		// The classic balancer's own checks are too slow to follow a rolling update.
		Initial: map[string]string{awsHealth.Interval: "5", awsHealth.Timeout: "4", awsHealth.Healthy: "2", awsHealth.Unhealthy: "2"},
		Selects: map[string]string{aws + "type": ""},

		KeyPrefixes: awsKeys, NodePrefix: "aws:",
		judgeRanges: awsClassicRanges,
	},
	{
		Name:    v1alpha1.PlatformAWSNLB,
		Scopes:  []ScopeKey{awsInternal},
		Address: awsEIPs, Health: awsHealth,
		Proxy:   awsProxyInList,
		Initial: map[string]string{awsHealth.Interval: "10", awsHealth.Timeout: "4", awsHealth.Healthy: "2", awsHealth.Unhealthy: "2"},
		Selects: map[string]string{aws + "type": "nlb"},
		Fixed:   []string{aws + "subnets"},

		KeyPrefixes: awsKeys,
		judgeRanges: awsNLBRanges, findFaults: awsNLBFaults,
	},
	{
		Name: v1alpha1.PlatformAWSLoadBalancerController,
		Scopes: []ScopeKey{
			{Key: aws + "scheme", Internal: []string{"internal"}, External: "internet-facing"},
			{Key: aws + "internal", Internal: []string{"true"}, External: "false"},
		},
		NoDefaultScope: true,
		Address:        awsEIPs, InternalAddress: &Address{Key: aws + "private-ipv4-addresses"},
		Health: awsHealth, Proxy: Proxy{Key: awsProxy.Key, On: awsProxy.On, Also: &awsProxyInList},
		Initial: map[string]string{aws + "type": "external", aws + "nlb-target-type": "instance"},
		Fixed:   []string{aws + "type"},
		Claim:   Claim{Key: aws + "type", Values: []string{"external", "nlb-ip"}, Classes: []string{"service.k8s.aws/nlb", "eks.amazonaws.com/nlb"}},

		KeyPrefixes: awsKeys, ClassPrefixes: []string{"service.k8s.aws/", "eks.amazonaws.com/"},
		judgeRanges: awsControllerRanges, findFaults: awsControllerFaults,
	},
	{
		Name:   v1alpha1.PlatformAzure,
		Scopes: []ScopeKey{{Key: azure + "internal", Internal: []string{"true"}}}, ScopeInPlace: true,
		Address: azureIPs, InternalAddress: azureIPs,
		Health:    Health{Interval: azure + "health-probe-interval", Unhealthy: azure + "health-probe-num-of-probe"},
		RangesKey: azureRangesKey, RangesInOnePlace: true,

		KeyPrefixes: []string{"service.beta.kubernetes.io/azure-"}, NodePrefix: "azure:", GivesIP: true,
		judgeRanges: azureRanges, findFaults: azureFaults,
	},
	{
		Name: v1alpha1.PlatformGCP,
		Scopes: []ScopeKey{
			{Key: "networking.gke.io/load-balancer-type", Internal: []string{"Internal", "internal"}},
			{Key: "cloud.google.com/load-balancer-type", Internal: []string{"Internal", "internal"}},
		},
		ScopeClasses: map[string]v1alpha1.PublishScope{
			"networking.gke.io/l4-regional-internal": v1alpha1.ScopeInternal, "networking.gke.io/l4-regional-external": v1alpha1.ScopeExternal,
		},
		ScopeInPlace: true,
		Address:      inSpec, InternalAddress: inSpec,
		Transient: []string{
			"cloud.google.com/neg-status", "service.kubernetes.io/backend-service", "service.kubernetes.io/firewall-rule",
			"service.kubernetes.io/healthcheck", "service.kubernetes.io/tcp-forwarding-rule", "service.kubernetes.io/udp-forwarding-rule",
		},

		KeyPrefixes: []string{"networking.gke.io/", "cloud.google.com/"}, ClassPrefixes: []string{"networking.gke.io/"}, NodePrefix: "gce:",
		GivesIP:     true,
		judgeRanges: gcpRanges,
	},
	{
		Name:    v1alpha1.PlatformIBM,
		Scopes:  []ScopeKey{{Key: ibm + "ip-type", Internal: []string{"private"}, External: "public"}},
		Address: inSpecOnce, InternalAddress: inSpecOnce,
		Health:        Health{Timeout: ibm + "vpc-health-check-timeout", Unhealthy: ibm + "vpc-health-check-retries"},
		Proxy:         Proxy{Key: ibm + "enable-features", On: "proxy-protocol", InList: true},
		TrafficPolicy: corev1.ServiceExternalTrafficPolicyCluster,

		KeyPrefixes: []string{"service.kubernetes.io/ibm-"}, NodePrefix: "ibm:",
		RangesInFieldOnly: true, RangesNeedIP: true, judgeRanges: ibmRanges,
	},
	{
		Name:            v1alpha1.PlatformAlibaba,
		Scopes:          []ScopeKey{{Key: alibaba + "address-type", Internal: []string{"intranet"}, External: "internet"}},
		Address:         &Address{Key: alibaba + "id", IDPrefix: "lb-", Single: true},
		InternalAddress: &Address{Key: alibaba + "ip", Single: true},
		Health: Health{
			Interval: alibaba + "health-check-interval", Healthy: alibaba + "healthy-threshold", Unhealthy: alibaba + "unhealthy-threshold",
		},
		Proxy:    Proxy{Key: alibaba + "proxy-protocol", On: "on", Off: "off"},
		ReuseKey: alibaba + "id", Transient: []string{"service.k8s.alibaba/"},

		KeyPrefixes: []string{"service.beta.kubernetes.io/alibaba-"}, ClassPrefixes: []string{alibabaNLBClass},
		RangesInFieldOnly: true, judgeRanges: alibabaRanges, findFaults: alibabaFaults,
	},
	{
		Name:    v1alpha1.PlatformOpenStack,
		Scopes:  []ScopeKey{{Key: "service.beta.kubernetes.io/openstack-internal-load-balancer", Internal: []string{"true"}}},
		Address: inSpecOnce,
		Health: Health{
			Enable:   openstack + "enable-health-monitor",
			Interval: openstack + "health-monitor-delay", Timeout: openstack + "health-monitor-timeout", Healthy: openstack + "health-monitor-max-retries",
		},
		Proxy:     Proxy{Key: openstack + "proxy-protocol", On: "true"},
		Transient: []string{openstack + "load-balancer-id", openstack + "load-balancer-address"},

		KeyPrefixes: []string{"service.beta.kubernetes.io/openstack-", openstack}, NodePrefix: "openstack:",
		RangesIgnoredEvent: "LoadBalancerSourceRangesIgnored", judgeRanges: openstackRanges,
	},
	{
		Name:      v1alpha1.PlatformMetalLB,
		Address:   &Address{Key: "metallb.io/loadBalancerIPs", InPlace: true},
		Transient: []string{"metallb.io/ip-allocated-from-pool", "metallb.universe.tf/ip-allocated-from-pool"},

		KeyPrefixes: []string{"metallb."}, ClassPrefixes: []string{"metallb."},
		Announces: true, RangesInFieldOnly: true, judgeRanges: proxyRanges,
	},
	{
		Name:      v1alpha1.PlatformKubeVIP,
		Address:   &Address{Key: "kube-vip.io/loadbalancerIPs", InPlace: true},
		Transient: []string{"kube-vip.io/vipHost"},

		KeyPrefixes: []string{"kube-vip.io/"}, ClassPrefixes: []string{"kube-vip.io/"},
		Announces: true, RangesInFieldOnly: true, judgeRanges: proxyRanges,
	},
	{
		Name:    v1alpha1.PlatformCilium,
		Address: &Address{Key: "lbipam.cilium.io/ips", InPlace: true},

		KeyPrefixes: []string{"lbipam.cilium.io/", "io.cilium/lb-ipam"}, ClassPrefixes: []string{"io.cilium/"},
		Announces: true, RangesInFieldOnly: true, judgeRanges: proxyRanges,
	},
}

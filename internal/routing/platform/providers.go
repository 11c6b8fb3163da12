package platform

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// The rules here and in aws.go follow each provider's source, which docs/reference/load-balancers.md names.

const (
	azureRangesKey  = "service.beta.kubernetes.io/azure-allowed-ip-ranges"
	azureTags       = "service.beta.kubernetes.io/azure-allowed-service-tags"
	azureDenyOthers = "service.beta.kubernetes.io/azure-deny-all-except-load-balancer-source-ranges"
	azureNoFloating = "service.beta.kubernetes.io/azure-disable-load-balancer-floating-ip"
	alibabaNLBClass = "alibabacloud.com/nlb"
)

// unlessAlso is Enforced, unless one of the annotations lets in further clients that Portico cannot list.
func unlessAlso(service *corev1.Service, enforcer string, keys ...string) Verdict {
	for _, key := range keys {
		if service.Annotations[key] != "" {
			return unknown("the load balancer also lets in what %s allows", key)
		}
	}
	return Verdict{Enforced, enforcer + " lets in only the source ranges"}
}

func isTrue(service *corev1.Service, key string) bool {
	return strings.EqualFold(service.Annotations[key], "true")
}

func azureRanges(service *corev1.Service) Verdict {
	inField := len(service.Spec.LoadBalancerSourceRanges) > 0
	proxyFilters := inField && !isTrue(service, azureNoFloating)
	switch {
	case len(azureFaults(service)) > 0:
		return unknown("the Service has allow-lists that conflict")
	case isTrue(service, azure+"internal") && !proxyFilters && !isTrue(service, azureDenyOthers):
		return notEnforced(`Azure lets the whole virtual network into an internal load balancer: set the annotation %s to "true"`, azureDenyOthers)
	case !inField && service.Annotations[corev1.AnnotationLoadBalancerSourceRangesKey] != "":
		return unlessAlso(service, "the network security group", azureTags, azureRangesKey)
	}
	return unlessAlso(service, "the network security group", azureTags)
}

func azureFaults(service *corev1.Service) (faults []string) {
	ranges := service.Spec.LoadBalancerSourceRanges
	for _, key := range []string{azureRangesKey, corev1.AnnotationLoadBalancerSourceRangesKey} {
		if len(ranges) > 0 && service.Annotations[key] != "" {
			faults = append(faults, "Azure refuses a Service that has ranges in both spec.loadBalancerSourceRanges and "+key+": keep one")
		}
	}
	if Limits(ranges) && service.Annotations[azureTags] != "" && !isTrue(service, azureNoFloating) {
		faults = append(faults, "beside source ranges, kube-proxy drops the clients of "+azureTags+": remove one, or keep the ranges in "+azureRangesKey)
	}
	return faults
}

func gcpRanges(service *corev1.Service) Verdict { return unlessAlso(service, "the VPC's firewall") }

// The provider's warning is the only sign, and its Events expire.
func openstackRanges(*corev1.Service) Verdict {
	return unknown("Octavia enforces source ranges from version 2.12, and with OVN only if the provider manages security groups. No Event says otherwise")
}

func alibabaRanges(service *corev1.Service) Verdict {
	switch {
	case classOf(service) != alibabaNLBClass && service.Annotations[alibaba+"type"] != "nlb":
		return notEnforced("Alibaba's CLB does not read them: use the annotations %sacl-*, or the loadBalancerClass %s", alibaba, alibabaNLBClass)
	case service.Annotations[alibaba+"id"] != "":
		return notEnforced("Alibaba does not apply them to an existing load balancer: give that a security group")
	}
	return unlessAlso(service, "the load balancer's security group", alibaba+"security-group-ids")
}

// Portico does not set the annotation itself, because "true" replaces listeners that may be someone else's.
func alibabaFaults(service *corev1.Service) []string {
	const override = alibaba + "force-override-listeners"
	if service.Annotations[alibaba+"id"] == "" || service.Annotations[override] != "" {
		return nil
	}
	return []string{"Alibaba makes no listeners on an existing load balancer: set the annotation " + override +
		` to "true", which replaces those on the same ports, or to "false" if you make them yourself`}
}

// IBM's provider does not read source ranges, which leaves kube-proxy.
func ibmRanges(service *corev1.Service) Verdict {
	if len(service.Status.LoadBalancer.Ingress) == 0 {
		return unknown("on IBM, source ranges work only for a load balancer with an IP address, and this one has no address yet")
	}
	return proxyRanges(service)
}

// proxyRanges judges what kube-proxy does, or Cilium in its place. It filters packets for the load balancer's IP, for each family apart.
func proxyRanges(service *corev1.Service) Verdict {
	points := service.Status.LoadBalancer.Ingress
	filtered := func(point corev1.LoadBalancerIngress) bool {
		return point.IP != "" && ptr.Deref(point.IPMode, "") != corev1.LoadBalancerIPModeProxy
	}
	if len(points) > 0 && !slices.ContainsFunc(points, filtered) {
		return notEnforced("the provider does not read them, and its load balancer is a proxy, so kube-proxy has no address to filter: " +
			"limit access at the load balancer")
	}
	for _, family := range familiesOf(service) {
		if !hasFamily(service.Spec.LoadBalancerSourceRanges, family) {
			none := map[corev1.IPFamily]string{corev1.IPv4Protocol: "192.0.2.0/32", corev1.IPv6Protocol: "2001:db8::/128"}[family]
			return notEnforced("none of them is %s, so kube-proxy lets in all of %[1]s: add one, such as %s to let in nobody", family, none)
		}
	}
	return unlessAlso(service, "kube-proxy")
}

// familiesOf returns those that a Service has, or may get.
func familiesOf(service *corev1.Service) []corev1.IPFamily {
	policy := ptr.Deref(service.Spec.IPFamilyPolicy, corev1.IPFamilyPolicySingleStack)
	if policy == corev1.IPFamilyPolicyRequireDualStack || (policy == corev1.IPFamilyPolicyPreferDualStack && len(service.Spec.IPFamilies) == 0) {
		return []corev1.IPFamily{corev1.IPv4Protocol, corev1.IPv6Protocol}
	}
	if len(service.Spec.IPFamilies) == 0 {
		return []corev1.IPFamily{corev1.IPv4Protocol}
	}
	return service.Spec.IPFamilies
}

func hasFamily(ranges []string, family corev1.IPFamily) bool {
	return slices.ContainsFunc(ranges, func(network string) bool { return strings.Contains(network, ":") == (family == corev1.IPv6Protocol) })
}

func hasItem(service *corev1.Service, key, item string) bool {
	return slices.Contains(object.SplitList(service.Annotations[key]), item)
}

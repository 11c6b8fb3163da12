package platform

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const (
	awsGroups     = aws + "security-groups"
	awsAttributes = aws + "target-group-attributes"
)

func awsGroupsReplaceRanges() Verdict {
	return notEnforced("AWS gives the load balancer the groups of %s in their place: remove that, or put the ranges into those groups", awsGroups)
}

func awsClassicRanges(service *corev1.Service) Verdict {
	if service.Annotations[awsGroups] != "" {
		return awsGroupsReplaceRanges()
	}
	return unlessAlso(service, "the load balancer's security group", aws+"extra-security-groups")
}

// An NLB that was made without a security group can never have one. The nodes' groups then hold the ranges, and must see the client.
const awsHiddenClients = "the targets do not see clients' addresses, so the ranges work only if the NLB was made with a security group"

func awsNLBRanges(service *corev1.Service) Verdict {
	switch {
	case service.Annotations[awsGroups] != "":
		return awsGroupsReplaceRanges()
	case hasItem(service, awsAttributes, "preserve_client_ip.enabled=false"):
		return unknown(awsHiddenClients)
	}
	return unlessAlso(service, "the nodes' security group")
}

func awsControllerRanges(service *corev1.Service) Verdict {
	hidden := hasItem(service, awsAttributes, "preserve_client_ip.enabled=false") ||
		(awsTargetsPods(service) && !hasItem(service, awsAttributes, "preserve_client_ip.enabled=true"))
	switch {
	case service.Annotations[awsGroups] != "":
		return awsGroupsReplaceRanges()
	case hidden && isTrue(service, aws+"disable-nlb-sg"):
		return notEnforced("the NLB has no security group, and its targets do not see clients' addresses: add preserve_client_ip.enabled=true to %s",
			awsAttributes)
	case hidden:
		return unknown(awsHiddenClients)
	}
	return unlessAlso(service, "a security group", aws+"security-group-prefix-lists")
}

func awsTargetsPods(service *corev1.Service) bool {
	return service.Annotations[aws+"nlb-target-type"] == "ip" || service.Annotations[aws+"type"] == "nlb-ip"
}

func awsNLBFaults(service *corev1.Service) []string {
	return awsHealthFaults(service, awsProxyInList.IsOn(service.Annotations))
}

func awsControllerFaults(service *corev1.Service) (faults []string) {
	if !awsTargetsPods(service) {
		faults = awsHealthFaults(service, awsProxy.IsOn(service.Annotations) || awsProxyInList.IsOn(service.Annotations))
	}
	ownGroup := service.Annotations[awsGroups] == "" && !isTrue(service, aws+"disable-nlb-sg")
	if ownGroup && hasFamily(SourceRanges(service), corev1.IPv6Protocol) && service.Annotations[aws+"ip-address-type"] != "dualstack" {
		faults = append(faults, "the AWS Load Balancer Controller refuses IPv6 source ranges unless "+
			aws+"ip-address-type is dualstack: set that, or remove them")
	}
	return faults
}

// An NLB sends the PROXY header with its health checks too. Under the policy Local those go to kube-proxy, which does not speak it.
func awsHealthFaults(service *corev1.Service, speaksProxy bool) []string {
	ownCheck := service.Annotations[aws+"healthcheck-port"] != "" || strings.EqualFold(service.Annotations[aws+"healthcheck-protocol"], "tcp")
	if !speaksProxy || ownCheck || service.Spec.ExternalTrafficPolicy != corev1.ServiceExternalTrafficPolicyLocal {
		return nil
	}
	return []string{"with the PROXY protocol, instance targets and externalTrafficPolicy Local, every health check of an NLB fails: " +
		"set externalTrafficPolicy to Cluster and trust the nodes' addresses, or do without the PROXY protocol"}
}

package announce

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// ciliumL2Class leaves an address to the L2 policies. Without it, BGP or a route may bring its packets.
const ciliumL2Class = "io.cilium/l2-announcer"

// L2Policy is the spec of a CiliumL2AnnouncementPolicy.
type L2Policy struct {
	NodeSelector    metav1.LabelSelector `json:"nodeSelector"`
	ServiceSelector metav1.LabelSelector `json:"serviceSelector"`
	LoadBalancerIPs bool                 `json:"loadBalancerIPs"`
}

func (c *Cluster) judgeCilium(service *corev1.Service, endpoints []*discoveryv1.EndpointSlice) Silence {
	if !c.L2PoliciesKnown {
		return Silence{}
	}
	set := labels.Merge(service.Labels, labels.Set{"io.kubernetes.service.namespace": service.Namespace, "io.kubernetes.service.name": service.Name})
	var nodes []metav1.LabelSelector
	for _, policy := range c.L2Policies {
		if policy.LoadBalancerIPs && anyMatches(set, policy.ServiceSelector) {
			nodes = append(nodes, policy.NodeSelector)
		}
	}
	if len(nodes) == 0 {
		return Silence{"no CiliumL2AnnouncementPolicy with loadBalancerIPs selects the Service", "Add one, or correct its `serviceSelector`"}
	}
	return c.judgeNodes(service, endpoints, "Cilium announces the address from no node that can serve it", obstacle{
		words: "is outside the nodeSelector of every CiliumL2AnnouncementPolicy for it", fix: "Correct the policy's `nodeSelector`",
		holds: func(node Node) bool { return !anyMatches(node.Labels, nodes...) },
	})
}

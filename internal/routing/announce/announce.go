// Package announce decides whether any node takes the packets for a load balancer's address. It says no only where its input shows that.
package announce

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/routing/platform"
)

// Cluster is what was read. A kind that is not known in full is left empty.
type Cluster struct {
	Nodes   []Node
	MetalLB MetalLB
	// L2Policies are Cilium's. L2PoliciesKnown says that there are no others.
	L2Policies      []L2Policy
	L2PoliciesKnown bool
}

// Node is what decides whether a node may take traffic from outside.
type Node struct {
	Name, ProviderID   string
	Labels             labels.Set
	NetworkUnavailable bool
}

// NodeOf reduces a node.
func NodeOf(node *corev1.Node) Node {
	return Node{
		Name: node.Name, ProviderID: node.Spec.ProviderID, Labels: node.Labels,
		NetworkUnavailable: slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
			return condition.Type == corev1.NodeNetworkUnavailable && condition.Status == corev1.ConditionTrue
		}),
	}
}

// Silence is why nobody announces an address. The zero value says that someone may.
type Silence struct{ Cause, Fix string }

// obstacle keeps some nodes from announcing.
type obstacle struct {
	// words read on from "each node".
	words, fix string
	holds      func(Node) bool
}

var excluded = obstacle{
	words: "has the label " + corev1.LabelNodeExcludeBalancers, fix: "Remove the label from a node",
	holds: func(node Node) bool { return node.Labels.Has(corev1.LabelNodeExcludeBalancers) },
}

// Judge is for a Service of the type LoadBalancer, with its EndpointSlices.
func (c *Cluster) Judge(service *corev1.Service, endpoints []*discoveryv1.EndpointSlice) Silence {
	var providerID string
	if len(c.Nodes) > 0 {
		providerID = c.Nodes[0].ProviderID
	}
	switch row := platform.Of(platform.Detect(service, providerID)); {
	case ptr.Deref(service.Spec.LoadBalancerClass, "") == ciliumL2Class:
		return c.judgeCilium(service, endpoints)
	case c.MetalLB.serves(service, row.Name):
		return c.judgeMetalLB(service, endpoints)
	case row.TargetsNodes(service):
		return c.judgeNodes(service, endpoints, string(row.Name)+"'s load balancer sends to no node", excluded)
	}
	return Silence{}
}

// judgeNodes finds the obstacles that together stop every node, or under the policy Local every node with a ready pod.
func (c *Cluster) judgeNodes(service *corev1.Service, endpoints []*discoveryv1.EndpointSlice, effect string, obstacles ...obstacle) Silence {
	nodes, subject := c.Nodes, "each node"
	if hosting := c.hosting(endpoints); service.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal && len(hosting) > 0 {
		nodes, subject = hosting, "externalTrafficPolicy is Local, and each node with a ready pod"
	}
	met := make([]bool, len(obstacles))
	for _, node := range nodes {
		at := slices.IndexFunc(obstacles, func(one obstacle) bool { return one.holds(node) })
		if at < 0 {
			return Silence{}
		}
		met[at] = true
	}
	var words, fixes []string
	for i, one := range obstacles {
		if met[i] {
			words, fixes = append(words, one.words), append(fixes, one.fix)
		}
	}
	if len(words) == 0 {
		return Silence{}
	}
	if len(nodes) < len(c.Nodes) {
		fixes[0] += ", or run a pod on another node"
	}
	return Silence{fmt.Sprintf("%s: %s, such as %s, %s", effect, subject, nodes[0].Name, strings.Join(words, " or ")), fixes[0]}
}

// hosting returns the nodes that have a ready pod, or none if one of those is not known.
func (c *Cluster) hosting(endpoints []*discoveryv1.EndpointSlice) []Node {
	names := map[string]bool{}
	for _, slice := range endpoints {
		for _, endpoint := range slice.Endpoints {
			if ptr.Deref(endpoint.Conditions.Ready, true) || ptr.Deref(endpoint.Conditions.Serving, false) {
				names[ptr.Deref(endpoint.NodeName, "")] = true
			}
		}
	}
	var found []Node
	for _, node := range c.Nodes {
		if names[node.Name] {
			found = append(found, node)
		}
	}
	if len(found) < len(names) {
		return nil
	}
	return found
}

// anyMatches takes no selector, or an invalid one, to match.
func anyMatches(set labels.Set, selectors ...metav1.LabelSelector) bool {
	return len(selectors) == 0 || slices.ContainsFunc(selectors, func(written metav1.LabelSelector) bool {
		selector, err := metav1.LabelSelectorAsSelector(&written)
		return err != nil || selector.Matches(set)
	})
}

// Package networkpolicy decides whether NetworkPolicies block a connection between two pods. What is not known of a pod counts for the connection.
package networkpolicy

import (
	"cmp"
	"iter"
	"maps"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// Labels are those of a pod or a namespace. Partial says that it may have others.
type Labels struct {
	Set     labels.Set
	Partial bool
}

// Pod is one end of a connection.
type Pod struct {
	Namespace               string
	Labels, NamespaceLabels Labels
	// Addresses is empty if they are not known.
	Addresses []netip.Addr
}

// Port is the one that is connected to. Its Number or its Name may be unknown.
type Port struct {
	Protocol corev1.Protocol
	Number   int32
	Name     string
}

// Policies finds those that select a pod, by one of their labels.
type Policies struct {
	byLabel map[place]map[string]map[string][]*networkingv1.NetworkPolicy
}

type place struct {
	namespace string
	direction networkingv1.PolicyType
}

// Index takes time in proportion to the policies.
func Index(all []*networkingv1.NetworkPolicy) Policies {
	p := Policies{map[place]map[string]map[string][]*networkingv1.NetworkPolicy{}}
	for _, policy := range all {
		key, wanted := "", policy.Spec.PodSelector.MatchLabels
		if len(wanted) > 0 {
			key = slices.Max(slices.Collect(maps.Keys(wanted)))
		}
		for _, direction := range directionsOf(policy) {
			at := place{policy.Namespace, direction}
			if p.byLabel[at] == nil {
				p.byLabel[at] = map[string]map[string][]*networkingv1.NetworkPolicy{}
			}
			if p.byLabel[at][key] == nil {
				p.byLabel[at][key] = map[string][]*networkingv1.NetworkPolicy{}
			}
			p.byLabel[at][key][wanted[key]] = append(p.byLabel[at][key][wanted[key]], policy)
		}
	}
	return p
}

// directionsOf gives a manifest the API server's default.
func directionsOf(policy *networkingv1.NetworkPolicy) []networkingv1.PolicyType {
	switch {
	case len(policy.Spec.PolicyTypes) > 0:
		return policy.Spec.PolicyTypes
	case len(policy.Spec.Egress) > 0:
		return []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress}
	}
	return []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
}

// Blocking returns a policy that isolates one end in a direction, if no policy can let the connection pass there. Otherwise it returns nil.
func (p Policies) Blocking(direction networkingv1.PolicyType, from, to Pod, port Port) (isolating *networkingv1.NetworkPolicy) {
	own, other := to, from
	if direction == networkingv1.PolicyTypeEgress {
		own, other = from, to
	}
	for policy := range p.candidates(place{own.Namespace, direction}, own.Labels) {
		may, surely := own.Labels.match(&policy.Spec.PodSelector)
		if may && mayAllow(policy, direction, other, port) {
			return nil
		}
		if surely && (isolating == nil || policy.Name < isolating.Name) {
			isolating = policy
		}
	}
	return isolating
}

func (p Policies) candidates(at place, pod Labels) iter.Seq[*networkingv1.NetworkPolicy] {
	return func(yield func(*networkingv1.NetworkPolicy) bool) {
		for key, byValue := range p.byLabel[at] {
			groups := slices.Values([][]*networkingv1.NetworkPolicy{byValue[pod.Set[key]]})
			if pod.hides(key) {
				groups = maps.Values(byValue)
			}
			for group := range groups {
				for _, policy := range group {
					if !yield(policy) {
						return
					}
				}
			}
		}
	}
}

func mayAllow(policy *networkingv1.NetworkPolicy, direction networkingv1.PolicyType, other Pod, port Port) bool {
	allows := func(peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) bool {
		return (len(ports) == 0 || slices.ContainsFunc(ports, port.mayBe)) &&
			(len(peers) == 0 || slices.ContainsFunc(peers, func(peer networkingv1.NetworkPolicyPeer) bool { return other.mayBe(peer, policy.Namespace) }))
	}
	if direction == networkingv1.PolicyTypeEgress {
		return slices.ContainsFunc(policy.Spec.Egress, func(rule networkingv1.NetworkPolicyEgressRule) bool { return allows(rule.To, rule.Ports) })
	}
	return slices.ContainsFunc(policy.Spec.Ingress, func(rule networkingv1.NetworkPolicyIngressRule) bool { return allows(rule.From, rule.Ports) })
}

func (p Port) mayBe(listed networkingv1.NetworkPolicyPort) bool {
	switch {
	case ptr.Deref(listed.Protocol, corev1.ProtocolTCP) != cmp.Or(p.Protocol, corev1.ProtocolTCP):
		return false
	case listed.Port == nil:
		return true
	case listed.Port.Type == intstr.String:
		return p.Name == "" || p.Name == listed.Port.StrVal
	}
	return p.Number == 0 || (listed.Port.IntVal <= p.Number && p.Number <= ptr.Deref(listed.EndPort, listed.Port.IntVal))
}

func (p Pod) mayBe(peer networkingv1.NetworkPolicyPeer, home string) bool {
	if peer.IPBlock != nil {
		network, err := netip.ParsePrefix(peer.IPBlock.CIDR)
		return err != nil || len(p.Addresses) == 0 || slices.ContainsFunc(p.Addresses, func(address netip.Addr) bool {
			return network.Contains(address) && !slices.ContainsFunc(peer.IPBlock.Except, func(text string) bool {
				hole, err := netip.ParsePrefix(text)
				return err == nil && hole.Contains(address)
			})
		})
	}
	inNamespace := p.Namespace == home
	if peer.NamespaceSelector != nil {
		inNamespace, _ = p.NamespaceLabels.match(peer.NamespaceSelector)
	}
	selected, _ := p.Labels.match(cmp.Or(peer.PodSelector, &metav1.LabelSelector{}))
	return inNamespace && selected
}

// added starts the labels that controllers and webhooks give to pods, and which a template lacks.
var added = []string{
	"pod-template-", "controller-revision-hash", "statefulset.kubernetes.io/", "apps.kubernetes.io/",
	"linkerd.io/", "security.istio.io/", "service.istio.io/", "topology.kubernetes.io/",
}

func (l Labels) hides(key string) bool {
	return !l.Set.Has(key) && (l.Partial || slices.ContainsFunc(added, func(start string) bool { return strings.HasPrefix(key, start) }))
}

func (l Labels) match(written *metav1.LabelSelector) (may, surely bool) {
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		return true, false
	}
	requirements, _ := selector.Requirements()
	surely = true
	for _, requirement := range requirements {
		if l.hides(requirement.Key()) {
			surely = false
		} else if !requirement.Matches(l.Set) {
			return false, false
		}
	}
	return true, surely
}

package doctor

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/networkpolicy"
	"github.com/portico-k8s/portico/internal/source"
)

// checkNetworkPolicies reports only that no pod of the controller reaches any of the backend's.
func (h *lastHop) checkNetworkPolicies(claim *topology.Claim, to target) {
	if claim.EntryPoint.IsDirect() || len(to.service.Spec.Selector) == 0 ||
		!h.seesOptional(h.network.policies.errIn(to.Service.Namespace), "list NetworkPolicies") || len(h.network.policies.items) == 0 {
		return
	}
	// Pods whose workload is unseen may be on the nodes' network.
	if (len(claim.EntryPoint.Workloads) == 0 || len(to.pods) == 0) && !h.seesOptional(h.model.WorkloadsUnseen, "list Deployments and DaemonSets") {
		return
	}
	h.seesOptional(h.Unseen(object.Namespace, ""), "list the Namespaces that NetworkPolicies select")
	callers := h.callersOf(claim.EntryPoint)
	if len(callers) == 0 {
		h.skip("the pods of a controller were not found, so NetworkPolicies are not judged for it")
	}
	var cause string
	for _, from := range callers {
		for _, pod := range h.endsOf(to.service, to.pods) {
			if cause = h.blockade(from, pod, to); cause == "" {
				return
			}
		}
	}
	if cause != "" {
		h.findOn(to.topic(), NetworkPolicyBlocks, claim.Object, "%s", cause)
	}
}

// end is a pod at one end of the hop. Its workload is nil if only a Service's selector tells of it.
type end struct {
	networkpolicy.Pod

	workload *routing.Workload
}

func (h *lastHop) callersOf(entry *source.EntryPoint) (callers []end) {
	for _, workload := range entry.Workloads {
		callers = append(callers, h.endOf(workload.Ref.Namespace, networkpolicy.Labels{Set: workload.Pod.Labels}, workload))
	}
	if len(callers) == 0 && len(entry.Balancers) > 0 && entry.Balancers[0].Selects {
		return h.endsOf(entry.Balancers[0].Full, nil)
	}
	return callers
}

func (h *lastHop) endsOf(service *corev1.Service, pods []*routing.Workload) (ends []end) {
	for _, pod := range pods {
		ends = append(ends, h.endOf(service.Namespace, networkpolicy.Labels{Set: pod.Pod.Labels}, pod))
	}
	if len(ends) == 0 {
		return []end{h.endOf(service.Namespace, networkpolicy.Labels{Set: service.Spec.Selector, Partial: true}, nil)}
	}
	return ends
}

func (h *lastHop) endOf(namespace string, own networkpolicy.Labels, workload *routing.Workload) end {
	around := networkpolicy.Labels{Set: labels.Set{corev1.LabelMetadataName: namespace}, Partial: true}
	if found := h.namespaces[namespace]; found != nil {
		_, written := h.files[object.RefOf(object.Namespace, found)]
		around = networkpolicy.Labels{Set: labels.Merge(found.Labels, around.Set), Partial: h.fromFiles && !written}
	}
	return end{networkpolicy.Pod{Namespace: namespace, Labels: own, NamespaceLabels: around}, workload}
}

// blockade returns why one pod does not reach another, or "". What policies do to the nodes' network is not defined.
func (h *lastHop) blockade(from, pod end, to target) string {
	port := networkpolicy.Port{Protocol: to.Protocol, Name: to.port.TargetPort.StrVal}
	if port.Name == "" {
		port.Number = cmp.Or(to.port.TargetPort.IntVal, to.port.Port)
	}
	for _, ready := range to.Ready {
		if address, err := netip.ParseAddrPort(ready); err == nil {
			pod.Addresses, port.Number = append(pod.Addresses, address.Addr()), cmp.Or(port.Number, int32(address.Port()))
		}
	}
	if pod.workload != nil {
		port.Number = cmp.Or(port.Number, pod.workload.Target(to.port))
	}
	if slices.ContainsFunc([]end{from, pod}, func(one end) bool { return one.workload != nil && one.workload.Pod.Spec.HostNetwork }) {
		return ""
	}
	words := cmp.Or(port.Name, fmt.Sprint(port.Number))
	if policy := h.policies.Blocking(networkingv1.PolicyTypeIngress, from.Pod, pod.Pod, port); policy != nil && h.decides(policy) {
		return fmt.Sprintf("the NetworkPolicy %s/%s isolates the pods of the Service %s, and no policy lets the controller's pods in %s reach their port %s",
			policy.Namespace, policy.Name, pathOf(to.Service), from.Namespace, words)
	}
	if policy := h.policies.Blocking(networkingv1.PolicyTypeEgress, from.Pod, pod.Pod, port); policy != nil && h.decides(policy) {
		return fmt.Sprintf("the NetworkPolicy %s/%s limits the controller's egress, and no policy lets it reach the port %s of the pods of the Service %s",
			policy.Namespace, policy.Name, words, pathOf(to.Service))
	}
	return ""
}

// decides reports whether nothing that was not judged can allow what a policy blocks.
func (h *lastHop) decides(policy *networkingv1.NetworkPolicy) bool {
	if kind := cmp.Or(h.network.overruled[policy.Namespace], h.network.overruled[""]); kind != "" {
		h.skip("a network plugin's own " + string(kind) + " may allow what NetworkPolicies block, and is not judged")
		return false
	}
	return h.seesOptional(h.network.policies.errIn(policy.Namespace), "list NetworkPolicies") &&
		h.seesOptional(h.network.overruledUnseen, "list the network plugin's own policies")
}

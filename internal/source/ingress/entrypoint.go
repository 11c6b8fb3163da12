package ingress

import (
	"cmp"
	"slices"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/ingresscontroller"
)

// A Helm chart gives these labels both to its IngressClass and to its Service.
const nameLabel, instanceLabel = "app.kubernetes.io/name", "app.kubernetes.io/instance"

func entryPoint(t source.Topology, controller routing.Controller, addresses []string) *source.EntryPoint {
	if controller.Managed != nil {
		return ingresscontroller.EntryPoint(t, controller.Managed)
	}
	var ref object.Ref
	if controller.ClassName != "" {
		ref = object.Ref{Kind: object.IngressClass, Name: controller.ClassName}
	}
	return t.EntryPoint(ref, source.Distinct(addresses), func(entry *source.EntryPoint) {
		entry.Software, entry.Engine, entry.Unseen = controller.Software(), controller.Engine, t.Unseen(object.IngressController, "")
		var release []*source.Balancer
		if class := controller.Class; class != nil {
			release = slices.DeleteFunc(t.BalancersLabelled(nameLabel, class.Labels[nameLabel]), func(balancer *source.Balancer) bool {
				return balancer.Labels[instanceLabel] != class.Labels[instanceLabel]
			})
			if len(entry.Workloads) == 0 {
				entry.Workloads = onNodes(t, class.Labels)
			}
		} else {
			entry.Unseen = cmp.Or(entry.Unseen, t.Absent(object.IngressClass, ""))
		}
		// A controller on the nodes' network can share their addresses with any other Service, as on k3s.
		entry.Locate(t, slices.DeleteFunc(t.BalancersAt(entry.Addresses), func(one *source.Balancer) bool { return !one.HasHTTP() }), release)
	}, controller.Workloads...)
}

// onNodes returns the workloads of a class's Helm release that take requests on host ports.
func onNodes(t source.Topology, release map[string]string) (found []*routing.Workload) {
	for _, workload := range t.Workloads() {
		labels := workload.Pod.Labels
		if release[nameLabel] != "" && labels[nameLabel] == release[nameLabel] && labels[instanceLabel] == release[instanceLabel] && source.ServesOnNodes(workload) {
			found = append(found, workload)
		}
	}
	return found
}

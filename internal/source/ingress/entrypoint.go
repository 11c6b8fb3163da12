package ingress

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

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
		} else {
			entry.Unseen = cmp.Or(entry.Unseen, t.Absent(object.IngressClass, ""))
		}
		// A controller on the nodes' network can share their addresses with any other Service, as on k3s.
		entry.Locate(t, slices.DeleteFunc(t.BalancersAt(entry.Addresses), lacksHTTP), release)
	})
}

func lacksHTTP(balancer *source.Balancer) bool {
	return !balancer.HasWebPort() && !slices.ContainsFunc(balancer.Ports, func(port corev1.ServicePort) bool {
		return slices.Contains([]string{"http", "https", "web", "websecure"}, port.Name)
	})
}

// Package node is the source kind Node.
package node

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
)

// +kubebuilder:rbac:groups="",resources=nodes,verbs=list;watch

// Kind is its line in the table.
var Kind = &source.Kind{
	Watch: source.Query(store.Nodes, reduce),
	Claim: source.ClaimFunc((*Node).claim),
}

// Node is a core Node.
type Node struct {
	source.Meta
	InternalIPs, ExternalIPs []string
	Cordoned                 bool
}

func reduce(full *corev1.Node) *Node {
	node := &Node{Meta: source.MetaOf(object.Node, &full.ObjectMeta), Cordoned: full.Spec.Unschedulable}
	for _, address := range full.Status.Addresses {
		switch address.Type {
		case corev1.NodeInternalIP:
			node.InternalIPs = source.AppendNonEmpty(node.InternalIPs, address.Address)
		case corev1.NodeExternalIP:
			node.ExternalIPs = source.AppendNonEmpty(node.ExternalIPs, address.Address)
		}
	}
	return node
}

func (n *Node) claim(c source.Claimer) {
	if n.Cordoned {
		return
	}
	hosts := c.WithTemplate(n.Annotations.List("hostname"))
	if len(hosts) == 0 && !c.Selection().HasTemplate {
		hosts = []string{n.Ref.Name}
	}
	addresses := n.ExternalIPs
	if len(addresses) == 0 {
		addresses = n.InternalIPs
	}
	c.Point(hosts, c.Targets(n.Annotations, addresses))
}

package gatewayapi

import (
	"slices"

	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/ingresscontroller"
)

// GatewayLabel is on the Services that a controller makes for a Gateway.
const GatewayLabel = "gateway.networking.k8s.io/gateway-name"

func entryPoint(t source.Topology, parent resolvedParent) *source.EntryPoint {
	ref := parent.gatewayRef
	if parent.gateway == nil {
		return t.EntryPoint(ref, nil, func(entry *source.EntryPoint) { entry.Lack(t) })
	}
	return t.EntryPoint(ref, source.Distinct(parent.gateway.Addresses), func(entry *source.EntryPoint) {
		full := t.Get(ref).Full.(*fullParent)
		entry.Software, entry.Fault = full.Spec.GatewayClassName, faultIn(full.Status.Conditions)
		for _, listener := range parent.gateway.Listeners {
			entry.Ports = append(entry.Ports, listener.Port)
		}
		for _, controller := range t.Classes().Controllers {
			if controller.Spec.GatewayAPI && controller.ClassName() == entry.Software {
				own := ingresscontroller.EntryPoint(t, controller)
				entry.Managed, entry.Streams, entry.Balancers, entry.BalancersUnseen = own.Managed, own.Streams, own.Balancers, own.BalancersUnseen
				return
			}
		}
		labelled := slices.DeleteFunc(t.BalancersLabelled(GatewayLabel, ref.Name), func(balancer *source.Balancer) bool {
			return balancer.Service.Namespace != ref.Namespace
		})
		entry.Locate(t, t.BalancersAt(entry.Addresses), labelled)
	})
}

package gatewayapi

import (
	"slices"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

func byGateway(selection *v1alpha1.Selection) bool {
	return len(selection.Gateways) > 0 || selection.GatewaySelector != nil
}

// selectedOnly hides the Gateways that the DNSTarget does not select.
func selectedOnly(c source.Claimer) lookup {
	selection := c.Selection()
	return func(ref object.Ref) source.Object {
		if ref.Kind != object.Gateway {
			return c.Get(ref)
		}
		namesIt := func(pick v1alpha1.GatewayRef) bool {
			return (pick.Namespace == "" || pick.Namespace == ref.Namespace) && (pick.Name == "" || pick.Name == ref.Name)
		}
		if len(selection.Gateways) > 0 && !slices.ContainsFunc(selection.Gateways, namesIt) {
			return nil
		}
		if gateway := c.Get(ref); gateway != nil && selection.GatewayLabels.Matches(gateway.Metadata().Labels) {
			return gateway
		}
		return nil
	}
}

func parentAdmitted(one source.Object, c source.Claimer) bool {
	return leadsToSelected(one.Metadata().Ref, c)
}

func routeAdmitted(one source.Object, c source.Claimer) bool {
	return !byGateway(&c.Selection().Selection) ||
		slices.ContainsFunc(one.(*Route).Parents, func(parent Parent) bool { return leadsToSelected(parent.Ref, c) })
}

func leadsToSelected(parent object.Ref, c source.Claimer) bool {
	return !byGateway(&c.Selection().Selection) || resolve(parent, selectedOnly(c)).gateway != nil
}

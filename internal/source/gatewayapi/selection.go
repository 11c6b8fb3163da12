package gatewayapi

import (
	"slices"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// selectedOnly hides the Gateways that the DNSTarget does not select.
func selectedOnly(c source.Claimer) lookup {
	return func(ref object.Ref) source.Object {
		if ref.Kind != object.Gateway {
			return c.Get(ref)
		}
		return source.SelectedGateway(c, ref)
	}
}

func parentAdmitted(one source.Object, c source.Claimer) bool {
	return leadsToSelected(one.Metadata().Ref, c)
}

func routeAdmitted(one source.Object, c source.Claimer) bool {
	return !source.ByGateway(&c.Selection().Selection) ||
		slices.ContainsFunc(one.(*Route).Parents, func(parent Parent) bool { return leadsToSelected(parent.Ref, c) })
}

func leadsToSelected(parent object.Ref, c source.Claimer) bool {
	return !source.ByGateway(&c.Selection().Selection) || resolve(parent, selectedOnly(c)).gateway != nil
}

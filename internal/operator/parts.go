package operator

import (
	"maps"
	"slices"

	clusterdns "github.com/portico-k8s/portico/internal/clusterdns/controller"
	ingress "github.com/portico-k8s/portico/internal/ingress/controller"
	policy "github.com/portico-k8s/portico/internal/policy/controller"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

const dnsPart = "dns"

func (r *replica) parts() map[string]part.Run {
	return map[string]part.Run{
		dnsPart:      r.runDNS,
		"ingress":    ingress.Run,
		"policy":     policy.Run,
		"clusterdns": clusterdns.Run,
		"router":     r.runRouter,
	}
}

// PartNames returns the values that Options.Parts may hold.
func PartNames() []string { return slices.Sorted(maps.Keys(new(replica).parts())) }

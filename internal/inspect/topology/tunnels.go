package topology

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/routing"
)

// tunnels are the domains of the services that pass requests from the internet through a tunnel.
var tunnels = []string{"cfargotunnel.com", "trycloudflare.com", "ngrok.app", "ngrok.dev", "ngrok.io", "ngrok-free.app", "ngrok-free.dev", "ngrok-cname.com"}

func isTunnel(address string) bool {
	_, found := dnsname.Enclosing(dnsname.Canonical(address), tunnels)
	return found
}

// judgeWildcards counts a tunnel that a wildcard above the name leads to. Only the tunnel's own rules say where that ends.
func (j *judge) judgeWildcards(claim *Claim) (all []evidence) {
	for _, above := range j.model.Covering(claim.Host) {
		if above.Host == claim.Host || len(above.Claims) == 0 || !dnsname.IsWildcard(above.Host) {
			continue
		}
		if at := slices.IndexFunc(above.Claims[0].Addresses, isTunnel); at >= 0 {
			tunnel := "the tunnel " + above.Claims[0].Addresses[at]
			all = append(all, evidence{exposure: Unknown, reason: above.Host + " leads to " + tunnel + ", which may pass this name on too", proxy: tunnel})
		}
	}
	return all
}

// strayTunnel returns a workload that runs a tunnel, if no name shows where any tunnel ends. Its rules may be kept at its provider.
func strayTunnel(model *Model) *routing.Workload {
	at := slices.IndexFunc(model.Workloads, func(workload *routing.Workload) bool { return workload.Program() == "cloudflared" && !workload.Stopped })
	if at < 0 {
		return nil
	}
	for _, name := range model.Names {
		if slices.ContainsFunc(name.Claims, func(claim *Claim) bool { return slices.ContainsFunc(claim.Addresses, isTunnel) }) {
			return nil
		}
	}
	return model.Workloads[at]
}

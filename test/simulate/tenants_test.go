//go:build simulate

package simulate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/portico-k8s/portico/test/soak/model"
)

// The namespaces.
const (
	shop     = "shop"
	blog     = "blog"
	intruder = "intruder"
)

// addTenants gives shop some names during the warm-up, which another namespace goes after in the storm.
func (in *installation) addTenants() {
	hold := func(name string) *claimant {
		c := in.newClaimant(ingress, shop, name+"-"+in.name+"."+zone, "A")
		c.fixed = true
		return c.enter()
	}
	anchor, wildcard := hold("anchor"), hold("*.wild")
	contested := []*claimant{hold("first"), hold("second")}
	in.replaceAddress(hold("annotated"))
	in.takeFromLedger(hold("edited"))
	in.inStorm(in.name+" intruder", 6*time.Second, func(draw *rand.Rand) {
		in.intrude(draw, anchor.claim.Host, wildcard.claim.Host)
	})
	in.inStorm(in.name+" rivals", 30*time.Second, func(draw *rand.Rand) {
		if len(contested) > 0 {
			in.contest(draw, contested[0])
			contested = contested[1:]
		}
	})
}

// intrude claims what the namespace may not have.
func (in *installation) intrude(draw *rand.Rand, anchor, wildcard string) {
	internal := in.newClaimant(service, intruder, fmt.Sprint("internal-", in.next(), ".", zone), "A")
	internal.claim.ClusterIP = true
	attempts := []*claimant{
		internal,
		in.newClaimant(ingress, intruder, anchor, "A"),
		in.newClaimant(dnsEndpoint, intruder, "_acme-challenge."+anchor, "TXT"),
		in.newClaimant(dnsEndpoint, intruder, zone, "MX", "TXT"),
		in.newClaimant(dnsEndpoint, intruder, "_acme-challenge."+zone, "TXT"),
	}
	all := func(holds func(*target) bool) bool {
		return !slices.ContainsFunc(in.targets, func(t *target) bool { return !t.isRouter() && !holds(t) })
	}
	if all(func(t *target) bool { return t.backend.stores("*") }) {
		attempts = append(attempts, in.newClaimant(ingress, intruder, fmt.Sprint("under-", in.next(), wildcard[1:]), "A"))
	}
	if all(func(t *target) bool { return t.backend.set != nil }) {
		attempts = append(attempts, in.newClaimant(ingress, intruder, contestedHost, "A"))
	}
	if other := in.installations[0]; other.owner != in.owner { // That has a target on each backend.
		attempts = append(attempts, in.newClaimant(ingress, shop, "anchor-"+other.name+"."+zone, "A"))
	}
	if in == in.installations[0] { // The name can have only one installation's address.
		nameServer := in.newClaimant(ingress, intruder, "ns."+zone, "A")
		nameServer.refused = func(t *target) bool { return t.model.Builtin }
		attempts = append(attempts, nameServer)
	}
	if in.reserves {
		attempts = append(attempts, in.newClaimant(ingress, intruder, fmt.Sprint("reserved-", in.next(), ".", reservedDomain), "A"))
	}
	c := pick(draw, attempts)
	if c.fixed = true; c.refused == nil {
		c.refused = func(*target) bool { return true }
	}
	in.after(between(draw, 0, aftermath), c.enter().leave)
}

// contest has a rival claim a name, whose holder then goes. The rival gets it once that is approved.
func (in *installation) contest(draw *rand.Rand, holder *claimant) {
	rival := in.newClaimant(ingress, intruder, holder.claim.Host, "A")
	rival.fixed, rival.refused = true, func(*target) bool { return !holder.claim.Withdrawn }
	rival.enter()
	in.after(between(draw, time.Second, 20*time.Second), holder.leave)
}

// replaceAddress gives an Ingress, before Portico starts, a status that its annotation overrides.
func (in *installation) replaceAddress(c *claimant) {
	c.replaced, c.claim.Annotations = in.newValue("A"), map[string]string{"portico.dev/target-ipv4": c.values[0]}
	c.eachZone(func(z *model.Zone) { z.Ask(c.claim, c.replaced) })
	c.put()
}

// takeFromLedger has a hand change a record that has its mark in the ledger, and so make it foreign. Its object goes later.
func (in *installation) takeFromLedger(c *claimant) {
	draw := in.random("ledger", in.name)
	in.after(warmUp+between(draw, 0, storm/2), func() {
		for _, t := range in.targets {
			if b := t.backend; b.ledger && b.byHand(false, func() { b.set(c.claim.Host, b.handAddress()) }) {
				in.recordFault(backendEdited, b.name)
			}
		}
		in.after(between(draw, 0, storm/2), c.leave)
	})
}

//go:build simulate

package simulate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// The namespaces.
const (
	shop     = "shop"
	blog     = "blog"
	intruder = "intruder"
)

// markedHost has no record, but on some backends the mark of an external-dns.
const (
	markedHost       = "old." + zone
	externalMarkName = "a-" + markedHost
	externalMark     = `"heritage=external-dns,external-dns/owner=elsewhere"`
)

// hold gives shop a name before Portico starts.
func (in *installation) hold(kind objectKind, label string, types ...string) *claimant {
	c := in.newClaimant(kind, shop, label+"-"+in.name+"."+zone, types...)
	c.fixed = true
	return c.enter()
}

// addTenants gives shop some names, which another namespace goes after in the storm.
func (in *installation) addTenants() {
	in.anchor, in.wildcard = in.hold(ingress, "anchor", "A").claim.Host, in.hold(ingress, "*.wild", "A")
	contested := []*claimant{in.hold(ingress, "first", "A"), in.hold(ingress, "second", "A")}
	in.takeFromLedger(in.hold(ingress, "edited", "A"))
	in.inStorm(in.name+" intruder", 5*time.Second, func(draw *rand.Rand) { in.intrude(draw, in.attempts()) })
	if at := slices.IndexFunc(in.targets, (*target).isRouter); at >= 0 {
		in.targets[at].model.Reserved[in.anchor] = shop // A host that is in use is as good as reserved.
		mirrored := in.hold(mirroredIngress, "mirrored", "A").claim.Host
		contested = slices.Insert(contested, 1, in.hold(mirroredIngress, "third", "A"))
		in.inStorm("mirroring intruder", 15*time.Second, func(draw *rand.Rand) { in.intrude(draw, in.mirroredAttempts(mirrored)) })
	}
	in.inStorm(in.name+" rivals", 25*time.Second, func(draw *rand.Rand) {
		if len(contested) > 0 {
			in.contest(draw, contested[0])
			contested = contested[1:]
		}
	})
}

// attempts returns claims for names that their namespace may not have.
func (in *installation) attempts() []*claimant {
	internal := in.newClaimant(service, intruder, fmt.Sprint("internal-", in.next(), ".", zone), "A")
	internal.claim.ClusterIP = true
	attempts := []*claimant{
		internal,
		in.newClaimant(ingress, intruder, in.anchor, "A"),
		in.newClaimant(dnsEndpoint, intruder, "_acme-challenge."+in.anchor, "TXT"),
		in.newClaimant(dnsEndpoint, intruder, zone, "MX", "TXT"),
		in.newClaimant(dnsEndpoint, intruder, "_acme-challenge."+zone, "TXT"),
	}
	all := func(holds func(*target) bool) bool {
		return !slices.ContainsFunc(in.targets, func(t *target) bool { return !t.isRouter() && !holds(t) })
	}
	if all(func(t *target) bool { return t.backend.stores("*") }) {
		attempts = append(attempts, in.newClaimant(ingress, intruder, fmt.Sprint("under-", in.next(), in.wildcard.claim.Host[1:]), "A"))
	}
	if all(func(t *target) bool { return t.backend.set != nil }) {
		attempts = append(attempts, in.newClaimant(ingress, intruder, contestedHost, "A"))
	}
	if other := in.installations[0]; other.owner != in.owner { // That has a target on each backend.
		attempts = append(attempts, in.newClaimant(ingress, shop, "anchor-"+other.name+"."+zone, "A"))
	}
	if in == in.installations[0] { // A name can have only one installation's address.
		nameServer := in.newClaimant(ingress, intruder, "ns."+zone, "A")
		nameServer.refused = func(t *target) bool { return t.model.Builtin }
		marked := in.newClaimant(ingress, intruder, markedHost, "A")
		marked.refused = func(t *target) bool { return t.isAnothers(externalMarkName) }
		attempts = append(attempts, nameServer, marked)
	}
	if in.reserves {
		attempts = append(attempts, in.newClaimant(ingress, intruder, fmt.Sprint("reserved-", in.next(), ".", reservedDomain), "A"))
	}
	return attempts
}

// intrude makes one of the attempts, for a while.
func (in *installation) intrude(draw *rand.Rand, attempts []*claimant) {
	c := pick(draw, attempts)
	if c.fixed = true; c.refused == nil {
		c.refused = func(*target) bool { return true }
	}
	in.after(between(draw, 0, aftermath), c.enter().leave)
}

// contest has a rival claim a name, whose holder then goes. The rival gets it once that is approved.
func (in *installation) contest(draw *rand.Rand, holder *claimant) {
	rival := in.newClaimant(holder.kind, intruder, holder.claim.Host, "A")
	rival.fixed, rival.refused = true, func(*target) bool { return !holder.claim.Withdrawn }
	rival.enter()
	in.after(between(draw, time.Second, 20*time.Second), holder.leave)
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

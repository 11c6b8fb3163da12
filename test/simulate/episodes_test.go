//go:build simulate

package simulate

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/portico-k8s/portico/test/soak/model"
)

// staleAfter is that of a world with staleSoon. Portico counts whole seconds, and rounds each time that its clock has stood still.
const staleAfter, staleRounding = 40 * time.Second, 5 * time.Second

// addAnnotated makes objects whose status has an address that an annotation replaces, and maybe one of the other family.
func (in *installation) addAnnotated() {
	replace := func(key string, c *claimant) {
		c.replaced, c.claim.Annotations = in.newValue(c.types[0]), map[string]string{key: c.values[0]}
		c.eachZone(func(z *model.Zone) { z.Ask(c.claim, c.replaced) })
		c.put()
	}
	family := pick(in.random("family", in.name), []struct{ key, replaced, other string }{{"ipv4", "A", "AAAA"}, {"ipv6", "AAAA", "A"}})
	replace("portico.dev/target-"+family.key, in.hold(ingress, "annotated", family.replaced, family.other))
	if in.has(withRoutes) {
		replace("portico.dev/target", in.hold(route, "routed", "A"))
	}
}

// goStale has an object lose its address for good. Portico could miss its return, and would then be right to remove the name.
func (in *installation) goStale() {
	c := in.hold(ingress, "stale", "A")
	in.after(warmUp+between(in.random("stale", in.name), 0, storm-staleAfter), func() {
		c.loseAddress()
		in.after(staleAfter-staleRounding, func() {
			in.record("staleAfter is nearly over for %s", c.claim.Host)
			c.eachZone((*model.Zone).Expire)
			c.forget()
		})
	})
}

// growUnderWildcard changes the wildcard's address, or has its holder make a name exist that it answered for.
func (in *installation) growUnderWildcard(draw *rand.Rand) {
	hidden := fmt.Sprint("hidden-", in.next(), in.wildcard.claim.Host[1:])
	c := pick(draw, []*claimant{
		in.newClaimant(ingress, shop, "api."+hidden, "A"),
		in.newClaimant(dnsEndpoint, shop, hidden, "TXT"),
		in.newClaimant(dnsEndpoint, shop, "_acme-challenge."+hidden, "TXT"),
	})
	for _, t := range in.targets {
		if t.backend.types == everyType { // The others' wildcards need no copies.
			c.only = append(c.only, t.backend.name)
		}
	}
	if c.only == nil || draw.IntN(3) == 0 {
		in.wildcard.readdress()
		return
	}
	c.fixed, c.hides = true, hidden
	if c.enter(); draw.IntN(2) == 0 {
		in.after(between(draw, 0, aftermath), c.leave)
	}
}

// crowd has a tenant ask the built-in server, for a while, for too many records and for all the room in a document. A neighbour adds a name there.
func (in *installation) crowd() {
	draw := in.random("crowd")
	var hosts []string
	for i, document := 0, byte(draw.IntN(64)); len(hosts) < 17; i++ {
		if host := fmt.Sprint("crowded-", i, ".", zone); model.Document(host) == document {
			hosts = append(hosts, host)
		}
	}
	greedy := []*claimant{in.newOversized()}
	for _, host := range hosts[1:] {
		c := in.newClaimant(dnsEndpoint, intruder, host, "TXT")
		c.padding, greedy = 40_000, append(greedy, c)
	}
	begin := warmUp + between(draw, 0, storm-30*time.Second)
	for _, c := range greedy {
		c.fixed, c.only = true, []string{"builtin"}
		in.after(begin, func() { in.after(20*time.Second, c.enter().leave) })
	}
	in.after(begin+10*time.Second, func() { in.newClaimant(ingress, shop, hosts[0], "A").enter().fixed = true })
}

// newOversized returns an Ingress with 400 names and 251 addresses. The model knows one of them.
func (in *installation) newOversized() *claimant {
	c := in.newClaimant(ingress, intruder, "large-0."+zone, "A")
	hosts, addresses := make([]string, 400), make([]string, 251)
	for i := range hosts {
		hosts[i] = fmt.Sprint("large-", i, ".", zone)
	}
	for i := range addresses {
		addresses[i] = fmt.Sprint("10.2.0.", i+1)
	}
	c.claim.Records = len(hosts) * len(addresses)
	c.claim.Annotations = map[string]string{"portico.dev/hostname": strings.Join(hosts, ","), "portico.dev/target": strings.Join(addresses, ",")}
	c.eachZone(func(z *model.Zone) { z.Ask(c.claim, addresses[0]) })
	return c
}

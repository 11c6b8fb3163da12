//go:build simulate

package simulate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/portico-k8s/portico/test/soak/model"
)

// claimant is an object that asks for one value of each of its types, at one host.
type claimant struct {
	*installation

	kind          objectKind
	claim         *model.Claim
	types, values []string
	addressless   bool
	// fixed keeps it out of the churn.
	fixed bool
	// refused, unless it is nil, says whether a target must keep it from its host.
	refused func(*target) bool
	// replaced is an address in its status, which an annotation replaces by its first value.
	replaced string
	// only names the DNSTargets that it is for, unless it is for all.
	only []string
	// hides is the host that exists because of it, and so needs a copy of the wildcard.
	hides string
	// padding makes its values longer.
	padding int
}

func (in *installation) addClaimants() {
	draw := in.random("claimants", in.name)
	for range 16 {
		in.create(draw, in.anyKind(draw))
	}
	in.addTenants()
	in.addAnnotated()
	if in.has(staleSoon) {
		in.goStale()
	}
	if in.has(dwindling) {
		in.dwindle()
		return
	}
	in.inStorm(in.name+" churn", time.Second, in.churn)
	if !in.has(twins) { // A hold that is never approved would keep copies that it does not list.
		in.inStorm(in.name+" wildcard", 15*time.Second, in.growUnderWildcard)
	}
	in.inStorm(in.name+" prunes", 70*time.Second, in.prune)
	in.inStorm(in.name+" returns", 50*time.Second, in.returnInPause)
}

func (in *installation) anyKind(draw *rand.Rand) objectKind {
	among := []objectKind{ingress, ingress, service, dnsEndpoint, dnsEndpoint}
	if in.has(dwindling) { // One target must lose enough for a burst.
		return ingress
	}
	if in.has(withRoutes) {
		among = append(among, route)
	}
	if in.hasRouter() {
		among = append(among, configMap, mirroredIngress, node)
	}
	return pick(draw, among)
}

func (in *installation) newClaimant(kind objectKind, namespace, host string, types ...string) *claimant {
	claim := &model.Claim{Object: fmt.Sprint("object-", in.next()), Namespace: namespace, Kind: kind.name, Host: host}
	return &claimant{installation: in, kind: kind, claim: claim, types: types}
}

// create makes an object with a host of its own. A hand may have made that very name since Portico last read a backend.
func (in *installation) create(draw *rand.Rand, kind objectKind) {
	c := in.newClaimant(kind, pick(draw, []string{shop, blog}), fmt.Sprint(appPrefix, in.next(), ".", zone), pick(draw, typesOf[kind])...)
	switch t := pick(draw, in.targets); {
	case kind == node:
		c.claim.Namespace, c.claim.Host = "", in.newValue("A")
	case kind == mirroredIngress:
		c.claim.Host = strings.Replace(c.claim.Host, appPrefix, sitePrefix, 1)
	case c.types[0] == "SRV":
		c.claim.Host = "_sip._tcp." + c.claim.Host
	case in.stormy && draw.IntN(4) == 0 && t.takes(c) && c.types[0] == "A" && t.backend.take(c.claim.Host):
		in.recordFault(backendRaced, t.backend.name+", before "+c.claim.Host+" is claimed")
	}
	c.enter()
}

func (w *world) newValue(recordType string) string {
	switch n := w.next(); recordType {
	case "A":
		return fmt.Sprintf("10.1.%d.%d", n/250, 1+n%250)
	case "AAAA":
		return fmt.Sprintf("2001:db8::%x", n)
	default:
		return fmt.Sprintf("%s-%d.elsewhere.example", strings.ToLower(recordType), n)
	}
}

func (c *claimant) enter() *claimant {
	c.claimants = append(c.claimants, c)
	c.readdress()
	return c
}

func (c *claimant) eachZone(step func(*model.Zone)) {
	for _, t := range c.targets {
		if t.takes(c) {
			step(&t.model)
		}
	}
}

func (c *claimant) readdress() {
	c.values, c.addressless = nil, false
	for _, recordType := range c.types {
		value := c.newValue(recordType) + strings.Repeat("x", c.padding)
		if c.kind == node { // A neighbour's address is its name.
			value = c.claim.Host
		}
		c.values = append(c.values, value)
		c.eachZone(func(z *model.Zone) {
			z.RegainAddress(c.claim)
			z.Ask(c.claim, value)
		})
	}
	c.put()
}

func (c *claimant) loseAddress() {
	c.addressless = true
	c.eachZone(func(z *model.Zone) { z.LoseAddress(c.claim) })
	c.put()
}

func (c *claimant) String() string {
	return fmt.Sprintf("in %s, %s %s/%s", c.name, c.kind.name, c.claim.Namespace, c.claim.Object)
}

func (c *claimant) leave() {
	if c.claim.Withdrawn {
		return
	}
	c.record("%s withdraws %s", c, c.claim.Host)
	c.claim.Withdrawn = true
	c.eachZone(func(z *model.Zone) { z.RegainAddress(c.claim) })
	c.forget()
	c.remove(c.kind.apiVersion, c.kind.name, c.claim.Namespace, c.claim.Object)
}

func (c *claimant) forget() {
	c.claimants = slices.DeleteFunc(c.claimants, func(other *claimant) bool { return other == c })
}

// comeBack follows leave. It is a new claim, which Portico may not have seen yet.
func (c *claimant) comeBack() {
	again := *c.claim
	again.Withdrawn, c.claim = false, &again
	c.eachZone(func(z *model.Zone) { z.Return(again.Host) })
	c.enter()
}

func (in *installation) churning() []*claimant {
	return slices.DeleteFunc(slices.Clone(in.claimants), func(c *claimant) bool { return c.fixed })
}

// standing returns the claims that are to be published.
func (in *installation) standing() (claims []*model.Claim) {
	for _, c := range in.churning() {
		claims = append(claims, c.claim)
	}
	return claims
}

func (in *installation) churn(draw *rand.Rand) {
	among := in.churning()
	if len(among) < 8 {
		in.create(draw, in.anyKind(draw))
		return
	}
	switch c, action := pick(draw, among), draw.IntN(12); {
	case action < 3:
		in.create(draw, in.anyKind(draw))
	case action < 5:
		c.leave()
	case action == 5:
		c.leave()
		in.after(between(draw, 0, 40*time.Second), c.comeBack)
	case action == 6 && (c.kind == ingress || c.kind == service) && !in.has(staleSoon):
		c.loseAddress()
	case action == 7 && c.kind == ingress && c.types[0] == "A" && !in.has(pickedClass):
		in.newClaimant(service, c.claim.Namespace, c.claim.Host, "A").enter()
	default:
		c.readdress()
	}
}

// prune deletes most applications, at once or one after another.
func (in *installation) prune(draw *rand.Rand) {
	pace := time.Duration(draw.IntN(2)) * 2 * time.Second
	for i, c := range in.churning() {
		if wait := time.Duration(i) * (pace + time.Microsecond); draw.IntN(4) > 0 && wait < aftermath {
			in.after(wait, c.leave)
		}
	}
}

// dwindle deletes the applications so slowly that they seldom wait together, and makes no new one.
func (in *installation) dwindle() {
	for i, c := range in.churning() {
		in.after(warmUp+time.Duration(i)*5*time.Second, c.leave)
	}
	in.inStorm(in.name+" churn", time.Second, func(draw *rand.Rand) {
		if among := in.churning(); len(among) > 0 {
			pick(draw, among).readdress()
		}
	})
}

// returnInPause has an object go, and come back while the leader is frozen with its removal due.
func (in *installation) returnInPause(draw *rand.Rand) {
	among := in.churning()
	if len(among) == 0 {
		return
	}
	c, due := pick(draw, among), 30*time.Second
	if in.has(unlimited) {
		due = 300 * time.Millisecond
	}
	c.leave()
	in.after(due-100*time.Millisecond, func() {
		if p := in.victim(draw); p != nil {
			p.freeze(between(draw, 3*time.Second, 7*time.Second))
		}
	})
	in.after(due+2*time.Second, c.comeBack)
}

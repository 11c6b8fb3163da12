package sitemap

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/routing/platform"
	"github.com/portico-k8s/portico/internal/source"
)

// Exposure says who may be able to reach an entry.
type Exposure string

// The exposures.
const (
	Public   Exposure = "public"
	Unknown  Exposure = "unknown"
	Internal Exposure = "internal"
)

// Exposures begin with the widest, which is the one that counts for an entry with several addresses.
var Exposures = []Exposure{Public, Unknown, Internal}

func (e Exposure) compare(other Exposure) int {
	return slices.Index(Exposures, e) - slices.Index(Exposures, other)
}

// evidence is one ground for an exposure: as a rule, an address.
type evidence struct {
	exposure Exposure
	address  string
	reason   string
	// more is true if further addresses were left out after this one.
	more bool
}

// weigh puts the evidence that decides first, and drops what is there twice.
func weigh(all []evidence) []evidence {
	slices.SortFunc(all, func(a, b evidence) int {
		return cmp.Or(a.exposure.compare(b.exposure), cmp.Compare(a.address, b.address), cmp.Compare(a.reason, b.reason))
	})
	return slices.Compact(all)
}

// judge needs the scope of the address's load balancer, or none.
func judge(address string, scope v1alpha1.PublishScope) evidence {
	ip, err := netip.ParseAddr(address)
	global6 := err == nil && ip.Is6() && ip.IsGlobalUnicast() && !ip.IsPrivate()
	switch {
	case platform.IsPublic(address):
		return evidence{exposure: Public, address: address, reason: address + " is a public address"}
	case scope == v1alpha1.ScopeInternal:
		return evidence{exposure: Internal, address: address, reason: address + " belongs to an internal load balancer"}
	case scope == v1alpha1.ScopeExternal:
		return evidence{exposure: Public, address: address, reason: address + " belongs to an external load balancer"}
	case global6:
		return evidence{exposure: Public, address: address, reason: address + " is a global IPv6 address"}
	case err != nil:
		return evidence{exposure: Unknown, address: address, reason: address + " is a name whose address the cluster does not give, and it was not looked up"}
	}
	return evidence{exposure: Internal, address: address, reason: address + " is a private address"}
}

// evidenceOn counts a controller's addresses whatever DNS says, since anyone who can reach those can ask for the name.
func (b *builder) evidenceOn(claim *topology.Claim, answers []topology.Answer) (all []evidence) {
	all = slices.Clone(b.followAll(claim.Addresses))
	for _, answer := range answers {
		if len(answer.Holders) > 0 && claim.Object != answer.Target && !slices.Contains(answer.Holders, claim.Object) {
			continue
		}
		records := slices.Concat(answer.Does, answer.Should)
		for _, set := range records {
			if set.Type.Points() {
				all = append(all, b.followAll(set.Values)...)
			}
		}
		if slices.ContainsFunc(records, func(set record.Set) bool { return set.Proxied }) {
			all = append(all, evidence{exposure: Public, reason: "the DNSTarget " + answer.Target.Name + " puts it behind a public proxy"})
		}
	}
	if entryPoint := claim.EntryPoint; entryPoint != nil {
		own := slices.Clone(b.followAll(entryPoint.Addresses))
		for _, balancer := range entryPoint.Balancers {
			own = append(own, b.followAll(balancer.Addresses)...)
		}
		all = slices.Concat(all, own, judgeSettings(entryPoint, len(own) > 0))
	}
	return weigh(append(all, judgeFrontends(claim)...))
}

// judgeFrontends counts a firewall's HAProxy, which opens a name wherever it listens, however private the controller is.
func judgeFrontends(claim *topology.Claim) (all []evidence) {
	if claim.FrontendsUnseen != nil {
		all = append(all, evidence{exposure: Unknown, reason: "a Router may mirror it: " + claim.FrontendsUnseen.Error()})
	}
	for _, frontend := range claim.Frontends {
		if frontend.Refusal != "" {
			continue
		}
		subject := fmt.Sprintf("the Router %s mirrors it on the frontend %s", frontend.Router.Name, frontend.Name)
		for _, address := range frontend.Addresses {
			ground := judge(address, "")
			ground.reason = subject + ", and " + ground.reason
			all = append(all, ground)
		}
		if len(frontend.Addresses) == 0 || slices.ContainsFunc(frontend.Binds, func(bind string) bool {
			at, _ := netip.ParseAddrPort(bind) // One that cannot be read has no address.
			return !at.Addr().IsGlobalUnicast()
		}) {
			all = append(all, evidence{exposure: Unknown, reason: subject + ", which may listen on a public address"})
		}
	}
	return all
}

// judgeSettings says what addresses do not: that the nodes take traffic, or what a load balancer without an address is to be.
func judgeSettings(entryPoint *source.EntryPoint, hasAddress bool) []evidence {
	var scope v1alpha1.PublishScope
	if managed := entryPoint.Managed; managed != nil {
		scope = managed.Status.Scope
		// A Service that exists must show for itself that it is internal.
		if expected := platform.ExpectedScope(&managed.Spec.Publish); len(entryPoint.Balancers) == 0 || expected == v1alpha1.ScopeExternal {
			scope = cmp.Or(scope, expected)
		}
	}
	for _, balancer := range entryPoint.Balancers {
		if balancer.Type == corev1.ServiceTypeNodePort {
			return []evidence{{exposure: Unknown, reason: "its ports are open on every node, and the nodes may have public addresses"}}
		}
		if balancer.Type == corev1.ServiceTypeClusterIP && entryPoint.Controller == balancer.Service {
			return nil // Only its records can tell.
		}
		scope = cmp.Or(scope, balancer.Scope)
	}
	switch {
	case hasAddress:
		return nil
	case scope == v1alpha1.ScopeExternal:
		return []evidence{{exposure: Public, reason: "it asks for an external load balancer, which has no address yet"}}
	case scope == v1alpha1.ScopeInternal:
		return []evidence{{exposure: Internal, reason: "it asks for an internal load balancer, which has no address yet"}}
	}
	return []evidence{{exposure: Unknown, reason: "no address of its controller or load balancer is known"}}
}

// follow judges an alias of a name on the map as it does that name.
func (b *builder) follow(address string) []evidence {
	all, known := b.followed[address]
	if known {
		return all
	}
	// This stands for a name that has no address, and ends a loop of aliases.
	b.followed[address] = []evidence{judge(address, b.scopes[address])}
	if name := b.model.Name(address); name != nil && b.scopes[address] == "" {
		for _, claim := range claimsOf(name) {
			all = append(all, b.evidenceOn(claim, answersFor(claim, name))...)
		}
	}
	if len(all) > 0 {
		b.followed[address] = weigh(all)
	}
	return b.followed[address]
}

// scopesOf returns the scope of each address for which one is stated.
func scopesOf(model *topology.Model) map[string]v1alpha1.PublishScope {
	scopes := map[string]v1alpha1.PublishScope{}
	note := func(addresses []string, scope v1alpha1.PublishScope) {
		for _, address := range addresses {
			if scopes[address] != v1alpha1.ScopeExternal {
				scopes[address] = cmp.Or(scope, scopes[address])
			}
		}
	}
	for _, balancer := range model.Balancers {
		note(balancer.Addresses, balancer.Scope)
	}
	for _, entryPoint := range model.EntryPoints {
		if entryPoint.Managed != nil {
			note(entryPoint.Managed.Status.Addresses, entryPoint.Managed.Status.Scope)
		}
	}
	return scopes
}

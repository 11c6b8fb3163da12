package explain

import (
	"cmp"
	"slices"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/source"
)

// branch is the part of a trace that goes through one entry point.
type branch struct {
	*trace
	*source.EntryPoint

	// claims are those on the host at this entry point, the nearest first.
	claims []*topology.Claim
	// matches are the rules that take the request.
	matches        []match
	hasCertificate bool
}

// branches returns one for each entry point that has rules for the name, or failing that, that the name leads to.
func (t *trace) branches() (all []*branch) {
	if t.claimed == nil {
		return nil
	}
	var withRules, others []*source.EntryPoint
	lost := t.lostConflicts()
	for _, claim := range t.claimed.Claims {
		switch {
		case claim.EntryPoint == nil || slices.ContainsFunc(lost, func(finding doctor.Finding) bool { return finding.Object == claim.Object.String() }):
		case len(claim.Rules) > 0:
			withRules = source.AppendNew(withRules, claim.EntryPoint)
		default:
			others = source.AppendNew(others, claim.EntryPoint)
		}
	}
	for _, address := range t.addresses {
		hasIt := func(entry *source.EntryPoint) bool { return slices.Contains(entry.Addresses, address) }
		if at := t.model.EntryPointAt(address); at != nil && !slices.ContainsFunc(withRules, hasIt) {
			others = source.AppendNew(others, at)
			if len(t.branchThrough(at).matches) > 0 {
				withRules = source.AppendNew(withRules, at)
			}
		}
	}
	if len(withRules) == 0 {
		withRules = others
	}
	for _, entryPoint := range withRules {
		if !slices.ContainsFunc(all, func(one *branch) bool { return one.SharesRules(entryPoint) }) {
			all = append(all, t.branchThrough(entryPoint))
		}
	}
	// Where one entry point takes the request, another that serves only other paths or ports is no fault.
	if taking := slices.DeleteFunc(slices.Clone(all), func(one *branch) bool { return len(one.matches) == 0 }); len(taking) > 0 {
		return slices.DeleteFunc(all, func(one *branch) bool {
			return len(one.matches) == 0 && !slices.ContainsFunc(t.addresses, func(address string) bool {
				return one.Has(address) && !slices.ContainsFunc(taking, func(other *branch) bool { return other.Has(address) })
			})
		})
	}
	return all
}

func (t *trace) branchThrough(entryPoint *source.EntryPoint) *branch {
	b := t.branchAt(entryPoint)
	b.matches = b.byEngine(b.match(b.candidates()))
	return b
}

// branchAt has no matches yet.
func (t *trace) branchAt(entryPoint *source.EntryPoint) *branch {
	b := &branch{trace: t, EntryPoint: entryPoint}
	for _, name := range t.names {
		for _, claim := range name.Claims {
			if entryPoint.SharesRules(claim.EntryPoint) {
				b.claims = append(b.claims, claim)
			}
		}
	}
	return b
}

func (b *branch) title() string { return cmp.Or(b.Controller.String(), "no class") }

// chosen returns the claims whose rules take the request, or else the nearest.
func (b *branch) chosen() (claims []*topology.Claim) {
	for _, one := range b.matches {
		claims = source.AppendNew(claims, one.Claim)
	}
	if len(claims) == 0 && len(b.claims) > 0 {
		return b.claims[:1]
	}
	return claims
}

func (b *branch) links() []*Link {
	router, forwarded := b.routerLink()
	balancer := b.balancerLink(forwarded)
	controller := b.controllerLink(balancer.State == Broken)
	if len(b.Balancers) == 0 && balancer.State != Broken && controller.State == Broken {
		balancer = &Link{Step: topology.StepLoadBalancer, State: Blocked}
	}
	rule, certificate := b.ruleLink(balancer.State == Broken), b.certificateLink()
	// A listener also complains of these faults.
	if !slices.Contains([]State{balancer.State, controller.State, certificate.State}, Broken) {
		b.judgeListeners(controller)
	}
	service, endpoints := b.backendLinks()
	return []*Link{router, balancer, b.policyLink(), controller, rule, certificate, service, endpoints}
}

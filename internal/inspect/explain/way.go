package explain

import (
	"cmp"
	"slices"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// way is the part of the trail that goes through one entrance.
type way struct {
	*trail
	*topology.Entrance

	// claims are those on the host at this entrance, the nearest first.
	claims []hostClaim
	// matches are the rules that take the request.
	matches        []match
	hasCertificate bool
}

// hostClaim is a claim with the host that it is for.
type hostClaim struct {
	*topology.Claim

	host string
}

// routes reports whether the claim's rules are for a name. An Ingress's wildcard stands for one label only.
func (c hostClaim) routes(name string) bool {
	return c.host == topology.AnyHost || c.Object.Kind != object.Ingress || topology.Covers(c.host, name)
}

// ways returns one for each entrance that has rules for the name, or failing that, that the name leads to.
func (t *trail) ways() (all []*way) {
	if t.claimed == nil {
		return nil
	}
	var withRules, others []*topology.Entrance
	lost := t.rivalries()
	for _, claim := range t.claimed.Claims {
		switch {
		case claim.Entrance == nil || slices.ContainsFunc(lost, func(finding doctor.Finding) bool { return finding.Object == claim.Object.String() }):
		case len(claim.Rules) > 0:
			withRules = appendNew(withRules, claim.Entrance)
		default:
			others = appendNew(others, claim.Entrance)
		}
	}
	for _, address := range t.addresses {
		if at := t.model.EntranceAt(address); at != nil && !slices.ContainsFunc(withRules, func(e *topology.Entrance) bool { return slices.Contains(e.Addresses, address) }) {
			if others = appendNew(others, at); len(t.wayThrough(at).matches) > 0 {
				withRules = appendNew(withRules, at)
			}
		}
	}
	if len(withRules) == 0 {
		withRules = others
	}
	for _, entrance := range withRules {
		all = append(all, t.wayThrough(entrance))
	}
	// Where one entrance takes the request, another that serves only other paths or ports is no fault.
	if taking := slices.DeleteFunc(slices.Clone(all), func(one *way) bool { return len(one.matches) == 0 }); len(taking) > 0 {
		return slices.DeleteFunc(all, func(one *way) bool {
			return len(one.matches) == 0 && !slices.ContainsFunc(t.addresses, func(address string) bool {
				return one.has(address) && !slices.ContainsFunc(taking, func(other *way) bool { return other.has(address) })
			})
		})
	}
	return all
}

func (t *trail) wayThrough(entrance *topology.Entrance) *way {
	w := &way{trail: t, Entrance: entrance}
	for _, name := range t.names {
		for _, claim := range name.Claims {
			if claim.Entrance == entrance {
				w.claims = append(w.claims, hostClaim{claim, name.Host})
			}
		}
	}
	w.matches = w.match()
	return w
}

func (w *way) title() string { return cmp.Or(w.Controller.String(), "no class") }

func (w *way) has(address string) bool {
	return slices.Contains(w.Addresses, address) ||
		slices.ContainsFunc(w.Balancers, func(balancer *topology.Balancer) bool { return slices.Contains(balancer.Addresses, address) })
}

func (w *way) isDirect() bool { return w.Controller.Kind == object.Service }

// chosen returns the claims whose rules take the request, or else the nearest.
func (w *way) chosen() (claims []hostClaim) {
	for _, one := range w.matches {
		claims = appendNew(claims, one.hostClaim)
	}
	if len(claims) == 0 && len(w.claims) > 0 {
		return w.claims[:1]
	}
	return claims
}

func (w *way) links() []*Link {
	router, forwarded := w.routerLink()
	balancer := w.balancerLink(forwarded)
	controller := w.controllerLink(balancer.State == Broken)
	if len(w.Balancers) == 0 && balancer.State != Broken && controller.State == Broken {
		balancer = &Link{Step: LoadBalancer, State: Blocked}
	}
	rule, certificate := w.ruleLink(balancer.State == Broken), w.certificateLink()
	// A listener also complains of these faults.
	if !slices.Contains([]State{balancer.State, controller.State, certificate.State}, Broken) {
		w.judgeListeners(controller)
	}
	service, endpoints := w.backendLinks()
	return []*Link{router, balancer, w.policyLink(), controller, rule, certificate, service, endpoints}
}

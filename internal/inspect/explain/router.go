package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// routerLink also reports whether something stands before the load balancer, which may change the port.
func (b *branch) routerLink() (link *Link, forwarded bool) {
	link = newLink(topology.StepRouter)
	var atRouter []string
	for _, claim := range b.chosen() {
		if claim.Mirrorable {
			link.sees("Routers", cmp.Or(b.snapshot.Unseen(object.Router, ""), claim.FrontendsUnseen))
		}
		for _, frontend := range claim.Frontends {
			b.judgeFrontend(link, claim, frontend)
			atRouter = append(atRouter, frontend.Addresses...)
		}
	}
	frontends := b.frontendsInUse()
	forwarded = len(frontends) > 0
	hasPort := func(frontend topology.Frontend) bool { return isBound(frontend, b.Port) }
	switch {
	case !forwarded && len(atRouter) > 0:
		link.say(None, "the name leads straight to the load balancer, not through the router")
	case forwarded && b.Port != 0 && link.State == Fine && !slices.ContainsFunc(frontends, hasPort):
		link.say(Skipped, "no frontend that mirrors it has the port %d; whether another does is not known", b.Port)
	}
	for _, address := range b.addresses {
		if len(b.Addresses) > 0 && !b.Has(address) && !slices.Contains(atRouter, address) && b.model.EntryPointAt(address) == nil && !b.isInside() {
			link.say(Skipped, "the name leads to %s; what passes requests on from there is not known", address)
			forwarded = true
		}
	}
	return link, forwarded
}

// frontendsInUse returns none if the name is known to lead past the router.
func (b *branch) frontendsInUse() (frontends []topology.Frontend) {
	if len(b.addresses) > 0 && !slices.ContainsFunc(b.addresses, func(address string) bool { return !b.Has(address) }) {
		return nil
	}
	for _, claim := range b.chosen() {
		frontends = append(frontends, claim.Frontends...)
	}
	return frontends
}

func isBound(frontend topology.Frontend, port int32) bool {
	return slices.ContainsFunc(frontend.Binds, func(bind string) bool { return strings.HasSuffix(bind, fmt.Sprint(":", port)) })
}

// isInside reports whether the name is that of a Service whose addresses are those of nodes or pods.
func (b *branch) isInside() bool {
	return b.IsDirect() && b.Balancers[0].Type != corev1.ServiceTypeLoadBalancer
}

func (b *branch) judgeFrontend(link *Link, claim *topology.Claim, frontend topology.Frontend) {
	refusals := b.index.OnFrontend(claim.Object, claim.Host, frontend)
	link.judge(refusals...)
	if frontend.Refusal != "" {
		return
	}
	subject := fmt.Sprintf("%s, frontend %s", frontend.Router, frontend.Name)
	if len(frontend.Binds) > 0 {
		subject += " at " + listed(frontend.Binds)
	}
	link.say(Fine, "%s, to the backend %s", subject, frontend.Backend)
	for _, finding := range b.index.OnObject(frontend.Router) {
		// A frontend that is in force outlives a failure of the Router's other items, or of its login.
		link.weigh(finding, len(refusals) == 0 && frontend.Down && finding.Code == doctor.RouterNotReady)
	}
	switch {
	case link.State == Broken:
	case frontend.DryRun:
		link.say(Skipped, "%s is a dry run", frontend.Router)
	default:
		link.sees("whether the frontend "+frontend.Name+" is in force", frontend.Unseen)
	}
}

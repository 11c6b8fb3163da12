package topology

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// servedPort is a port of a Service, by its name or its number as a rule has it.
type servedPort struct {
	service object.Ref
	port    string
}

// addExposed notes the Services that take traffic from outside to the port of the pods that a backend leads to.
func (b *builder) addExposed(backend source.Backend, port corev1.ServicePort) {
	own := *b.Balancer(backend.Service)
	own.Ports = []corev1.ServicePort{port}
	pods := &source.EntryPoint{Controller: backend.Service, Balancers: []*source.Balancer{&own}}
	b.addPods(pods)
	if found := besides(pods); len(found) > 0 {
		b.model.exposed[servedPort{backend.Service, backend.Port}] = found
	}
}

// around returns the Services that take traffic from outside to the pods of some rules, without the claim's controller.
func (m *Model) around(claim *Claim, rules ...source.Rule) (found []*source.Balancer) {
	if claim.EntryPoint == nil || claim.EntryPoint.IsDirect() {
		return nil
	}
	for _, rule := range rules {
		for _, backend := range rule.Backends {
			found = append(found, m.exposed[servedPort{backend.Service, backend.Port}]...)
		}
	}
	return slices.DeleteFunc(found, func(one *source.Balancer) bool { return slices.Contains(claim.EntryPoint.Balancers, one) })
}

// judgeAround counts the backends' own ways in. Whether the pods answer for the name there is theirs to say.
func (j *judge) judgeAround(claim *Claim) (all []evidence) {
	for _, balancer := range j.model.around(claim, claim.Rules...) {
		for _, ground := range j.judgeBalancer(j.model.direct[balancer], balancer, false) {
			if ground.exposure != Internal {
				all = append(all, unknown("%s leads to its pods around the controller, and %s", balancer.Service, ground.reason))
			}
		}
	}
	return all
}

// Siblings returns the claims of other objects that lead to a backend through a controller.
func (m *Model) Siblings(claim *Claim, backend source.Backend) (others []*Claim) {
	leadsThere := func(rule source.Rule) bool {
		return rule.Redirect == "" && rule.Dropped == "" &&
			slices.ContainsFunc(rule.Backends, func(to source.Backend) bool { return to.Service == backend.Service && to.Port == backend.Port })
	}
	for _, name := range m.Names {
		for _, other := range name.Claims {
			if other.Object != claim.Object && other.EntryPoint != nil && !other.EntryPoint.IsDirect() && slices.ContainsFunc(other.Rules, leadsThere) {
				others = append(others, other)
			}
		}
	}
	return others
}

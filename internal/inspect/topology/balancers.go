package topology

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/platform"
	"github.com/portico-k8s/portico/internal/source"
)

type label struct{ key, value string }

// podLabel is a label of the pods in one namespace.
type podLabel struct {
	namespace string
	label
}

func (b *builder) addBalancers() {
	for _, service := range source.FullObjects[*corev1.Service](b.input.Objects[object.Service]) {
		if !source.IsExposed(service) {
			continue
		}
		balancer := b.Balancer(object.RefOf(object.Service, service))
		b.model.Balancers = append(b.model.Balancers, balancer)
		for _, address := range balancer.Addresses {
			b.byAddress[address] = append(b.byAddress[address], balancer)
		}
		for key, value := range service.Labels {
			if value != "" {
				b.byLabel[label{key, value}] = append(b.byLabel[label{key, value}], balancer)
			}
		}
	}
}

func (b *builder) Balancer(ref object.Ref) *source.Balancer {
	service, exists := b.objects[ref].Full.(*corev1.Service)
	if !exists {
		return nil
	}
	if known := b.balancers[ref]; known != nil {
		return known
	}
	balancer := &source.Balancer{
		Service: ref, Full: service, Labels: service.Labels, Type: cmp.Or(service.Spec.Type, corev1.ServiceTypeClusterIP), Ports: service.Spec.Ports,
		Platform: b.platforms[ref], Selects: len(service.Spec.Selector) > 0, Unseen: b.endpointsUnseen(ref),
	}
	balancer.Addresses = source.Distinct(append(source.BalancerAddresses(service), service.Spec.ExternalIPs...))
	if balancer.Platform == "" || balancer.Platform == v1alpha1.PlatformGeneric {
		balancer.Access = platform.Observe(service, b.input.ProviderID)
		balancer.Scope = balancer.Access.Scope
	} else if balancer.Access = platform.Judge(balancer.Platform, service, nil); balancer.Access.Scope == v1alpha1.ScopeInternal ||
		balancer.Access.ScopeVerdict.Enforcement == platform.NotEnforced {
		balancer.Scope = balancer.Access.Scope // Otherwise its IngressController tells.
	}
	ready := map[string]bool{} // A pod is in one slice for each address family.
	for _, slice := range b.slices[ref] {
		for _, endpoint := range slice.Endpoints {
			if isReady(endpoint) {
				ready[identity(endpoint)] = true
			}
		}
	}
	balancer.Ready, b.balancers[ref] = len(ready), balancer
	return balancer
}

func (b *builder) BalancersAt(addresses []string) []*source.Balancer {
	var all, web []*source.Balancer
	for _, address := range addresses {
		for _, balancer := range b.byAddress[address] {
			if slices.Contains(all, balancer) {
				continue
			}
			all = append(all, balancer)
			if balancer.HasWebPort() {
				web = append(web, balancer)
			}
		}
	}
	if len(web) > 0 {
		return web
	}
	return all
}

func (b *builder) BalancersLabelled(key, value string) []*source.Balancer {
	return slices.Clone(b.byLabel[label{key, value}])
}

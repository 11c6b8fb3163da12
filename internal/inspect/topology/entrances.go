package topology

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

// gatewayLabel is on the Services that a controller makes for a Gateway.
const gatewayLabel = "gateway.networking.k8s.io/gateway-name"

// label ties a Service to a controller that has no address to tie it by.
type label struct{ kind, first, second string }

// releaseOf is what a Helm chart gives both to its IngressClass and to its Service.
func releaseOf(labels map[string]string) label {
	return label{"release", labels["app.kubernetes.io/name"], labels["app.kubernetes.io/instance"]}
}

// entranceKey has the addresses, since some controllers make a load balancer for each Ingress.
type entranceKey struct {
	controller object.Ref
	addresses  string
}

// ServiceOf names an IngressController's Service.
func ServiceOf(controller *v1alpha1.IngressController) object.Ref {
	return object.Ref{Kind: object.Service, Namespace: controller.Spec.Namespace, Name: controller.ServiceName()}
}

// DefaultSecretOf names an IngressController's default certificate. It is zero if there is none.
func DefaultSecretOf(controller *v1alpha1.IngressController) object.Ref {
	if named := controller.Spec.DefaultCertificate; named != nil {
		return object.Ref{Kind: object.Secret, Namespace: cmp.Or(named.Namespace, controller.Spec.Namespace), Name: named.Name}
	}
	return object.Ref{}
}

func (b *builder) addBalancers() {
	for _, service := range b.Services {
		if service.Spec.Type != corev1.ServiceTypeLoadBalancer && service.Spec.Type != corev1.ServiceTypeNodePort && len(service.Spec.ExternalIPs) == 0 {
			continue
		}
		balancer := b.balancer(service)
		b.model.Balancers = append(b.model.Balancers, balancer)
		for _, address := range balancer.Addresses {
			b.byAddress[address] = append(b.byAddress[address], balancer)
		}
		for _, key := range []label{releaseOf(service.Labels), {gatewayLabel, service.Labels[gatewayLabel], service.Namespace}} {
			if key.first != "" {
				b.byLabel[key] = append(b.byLabel[key], balancer)
			}
		}
	}
}

// balancer returns nil for no Service.
func (b *builder) balancer(service *corev1.Service) *Balancer {
	if service == nil {
		return nil
	}
	ref := object.RefOf(object.Service, service)
	if known := b.balancers[ref]; known != nil {
		return known
	}
	balancer := &Balancer{
		Service: ref, Type: cmp.Or(service.Spec.Type, corev1.ServiceTypeClusterIP), Ports: service.Spec.Ports,
		Scope: AnnotatedScope(service), Selects: len(service.Spec.Selector) > 0, Unseen: b.endpointsUnseen(ref),
	}
	for _, point := range service.Status.LoadBalancer.Ingress {
		balancer.Addresses = append(balancer.Addresses, point.IP, point.Hostname)
	}
	balancer.Addresses = distinct(append(balancer.Addresses, service.Spec.ExternalIPs...))
	if lists := platform.AllowLists(service, platform.All...); len(lists) > 0 {
		balancer.SourceRanges = lists[0].Ranges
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

// AnnotatedScope is Internal if any platform would read a Service so, and otherwise empty.
func AnnotatedScope(service *corev1.Service) v1alpha1.PublishScope {
	for _, row := range platform.All {
		row.InternalByDefault = false // The Service may well be on another platform.
		if row.ScopeOf(service.Annotations) == v1alpha1.ScopeInternal {
			return v1alpha1.ScopeInternal
		}
	}
	return ""
}

// balancersAt prefers those that speak HTTP, since Services can share an address.
func (b *builder) balancersAt(addresses []string) []*Balancer {
	var all, web []*Balancer
	for _, address := range addresses {
		for _, balancer := range b.byAddress[address] {
			if slices.Contains(all, balancer) {
				continue
			}
			all = append(all, balancer)
			if slices.ContainsFunc(balancer.Ports, isWebPort) {
				web = append(web, balancer)
			}
		}
	}
	if len(web) > 0 {
		return web
	}
	return all
}

func isWebPort(port corev1.ServicePort) bool { return port.Port == 80 || port.Port == 443 }

func speaksHTTP(balancer *Balancer) bool {
	return slices.ContainsFunc(balancer.Ports, func(port corev1.ServicePort) bool {
		return isWebPort(port) || slices.Contains([]string{"http", "https", "web", "websecure"}, port.Name)
	})
}

// entrance has fill complete one that is new.
func (b *builder) entrance(controller object.Ref, addresses []string, fill func(*Entrance)) *Entrance {
	key := entranceKey{controller, strings.Join(addresses, " ")}
	if known := b.entrances[key]; known != nil {
		return known
	}
	entrance := &Entrance{Controller: controller, Addresses: addresses}
	fill(entrance)
	b.entrances[key], b.model.Entrances = entrance, append(b.model.Entrances, entrance)
	if controller.Kind == object.Service {
		return entrance
	}
	for _, balancer := range entrance.Balancers {
		b.fronted[balancer] = cmp.Or(b.fronted[balancer], entrance)
	}
	for _, address := range addresses {
		b.model.entrances[address] = cmp.Or(b.model.entrances[address], entrance)
	}
	return entrance
}

func (b *builder) addControllers() {
	for _, controller := range b.Controllers {
		b.managed(controller)
	}
}

func (b *builder) managed(controller *v1alpha1.IngressController) *Entrance {
	return b.entrance(object.RefOf(object.IngressController, controller), controller.Status.Addresses, func(entrance *Entrance) {
		entrance.Managed, entrance.Software = controller, string(cmp.Or(controller.Status.Serving.Engine, controller.Spec.Engine))
		entrance.Streams = append(b.streams(controller.Spec.TCP, corev1.ProtocolTCP), b.streams(controller.Spec.UDP, corev1.ProtocolUDP)...)
		secret := DefaultSecretOf(controller)
		entrance.DefaultCertificate = b.certificate(entrance.Controller, secret.Namespace, secret.Name)
		if balancer := b.balancer(b.services[ServiceOf(controller)]); balancer != nil {
			balancer.Scope, entrance.Balancers = cmp.Or(controller.Status.Scope, balancer.Scope), []*Balancer{balancer}
		} else {
			entrance.BalancersUnseen = b.absent(object.Service, controller.Spec.Namespace)
		}
	})
}

func (b *builder) direct(balancer *Balancer) *Entrance {
	return b.entrance(balancer.Service, balancer.Addresses, func(entrance *Entrance) { entrance.Balancers = []*Balancer{balancer} })
}

// ofClass is the entrance of a controller that Portico does not run, or cannot be seen to.
func (b *builder) ofClass(name string, addresses []string) *Entrance {
	var ref object.Ref
	if name != "" {
		ref = object.Ref{Kind: object.IngressClass, Name: name}
	}
	return b.entrance(ref, addresses, func(entrance *Entrance) {
		var release label
		if i := slices.IndexFunc(b.Classes, func(class *networkingv1.IngressClass) bool { return class.Name == name }); i >= 0 {
			entrance.Software, release = b.Classes[i].Spec.Controller, releaseOf(b.Classes[i].Labels)
		} else {
			entrance.Unseen = b.absent(object.IngressClass, "")
		}
		entrance.Unseen = cmp.Or(b.Unseen(object.IngressController, ""), entrance.Unseen)
		b.locate(entrance, release)
	})
}

// locate finds the Services of a controller that Portico does not run.
func (b *builder) locate(entrance *Entrance, labelled label) {
	// A controller on the nodes' network can share their addresses with any other Service, as on k3s.
	entrance.Balancers = slices.DeleteFunc(b.balancersAt(entrance.Addresses), func(balancer *Balancer) bool {
		return entrance.Controller.Kind != object.Gateway && !speaksHTTP(balancer)
	})
	if len(entrance.Balancers) == 0 {
		entrance.Balancers = b.byLabel[labelled]
	}
	if len(entrance.Balancers) == 0 {
		entrance.BalancersUnseen = b.absent(object.Service, "")
	}
}

// absent says why an object that was not found may exist all the same.
func (b *builder) absent(kind object.Kind, namespace string) error {
	err := b.Unseen(kind, namespace)
	if err == nil && b.FromFiles {
		return ErrNotInFiles
	}
	return err
}

func distinct(values []string) []string {
	return slices.Compact(slices.DeleteFunc(slices.Sorted(slices.Values(values)), func(value string) bool { return value == "" }))
}

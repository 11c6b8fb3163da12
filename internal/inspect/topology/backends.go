package topology

import (
	"cmp"
	"net"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

func (b *builder) Backend(ref source.BackendRef) source.Backend {
	backend, known := b.backends[ref]
	if known {
		return backend
	}
	backend = source.Backend{Service: ref.Service, Port: cmp.Or(ref.PortName, strconv.Itoa(int(ref.PortNumber))), Protocol: ref.Protocol}
	switch service, exists := b.objects[ref.Service].Full.(*corev1.Service); {
	case !exists:
		backend.Unseen = b.Absent(object.Service, ref.Service.Namespace)
		partial := b.input.MayLack != nil && b.input.MayLack(ref.Service)
		if b.hasServices[ref.Service.Namespace] && !partial { // Files that have one Service of a namespace are taken to have all.
			backend.Unseen = b.Unseen(object.Service, ref.Service.Namespace)
		}
		if backend.Unseen == nil {
			backend.Presence = source.NoService
		}
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		backend.Presence, backend.ExternalName = source.External, service.Spec.ExternalName
	default:
		backend.Presence = source.NoPort
		i := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
			return ((ref.PortName != "" && port.Name == ref.PortName) || port.Port == ref.PortNumber) && protocolOf(port) == ref.Protocol
		})
		if i >= 0 {
			backend.Presence, backend.Unseen = source.Present, b.endpointsUnseen(ref.Service)
			b.addEndpoints(&backend, service.Spec.Ports[i].Name)
			b.addExposed(backend, service.Spec.Ports[i])
		}
	}
	b.backends[ref] = backend
	return backend
}

func (b *builder) addEndpoints(backend *source.Backend, portName string) {
	for _, slice := range b.slices[backend.Service] {
		backend.Slices = append(backend.Slices, object.RefOf(object.EndpointSlice, slice))
		i := slices.IndexFunc(slice.Ports, func(port discoveryv1.EndpointPort) bool { return ptr.Deref(port.Name, "") == portName })
		for _, endpoint := range slice.Endpoints {
			if i >= 0 && isReady(endpoint) && len(endpoint.Addresses) > 0 {
				backend.Ready = append(backend.Ready, net.JoinHostPort(endpoint.Addresses[0], strconv.Itoa(int(ptr.Deref(slice.Ports[i].Port, 0)))))
			} else {
				backend.NotReady++
			}
		}
	}
	backend.Ready = source.Distinct(backend.Ready)
}

func (b *builder) portsOf(balancer *source.Balancer) (backends []source.Backend) {
	for _, port := range balancer.Ports {
		backends = append(backends, b.Backend(source.BackendRef{Service: balancer.Service, PortNumber: port.Port, Protocol: protocolOf(port)}))
	}
	return backends
}

func (b *builder) endpointsUnseen(service object.Ref) error {
	if len(b.slices[service]) == 0 {
		return b.Absent(object.EndpointSlice, service.Namespace)
	}
	return b.Unseen(object.EndpointSlice, service.Namespace)
}

func protocolOf(port corev1.ServicePort) corev1.Protocol {
	return cmp.Or(port.Protocol, corev1.ProtocolTCP)
}

func isReady(endpoint discoveryv1.Endpoint) bool { return ptr.Deref(endpoint.Conditions.Ready, true) }

func identity(endpoint discoveryv1.Endpoint) string {
	if endpoint.TargetRef != nil {
		return endpoint.TargetRef.Name
	}
	return cmp.Or(endpoint.Addresses...)
}

package topology

import (
	"cmp"
	"net"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// backendKey has a port's name or its number.
type backendKey struct {
	service  object.Ref
	name     string
	number   int32
	protocol corev1.Protocol
}

func (b *builder) backend(key backendKey) Backend {
	backend, known := b.backends[key]
	if known {
		return backend
	}
	backend = Backend{Service: key.service, Port: cmp.Or(key.name, strconv.Itoa(int(key.number))), Protocol: key.protocol}
	switch service := b.services[key.service]; {
	case service == nil:
		// Files are judged as far as they speak of a namespace's Services.
		if backend.Unseen = b.Unseen(object.Service, key.service.Namespace); !b.namespaces[key.service.Namespace] {
			backend.Unseen = b.absent(object.Service, key.service.Namespace)
		}
		if backend.Unseen == nil {
			backend.Presence = NoService
		}
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		backend.Presence, backend.ExternalName = External, service.Spec.ExternalName
	default:
		i := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
			return ((key.name != "" && port.Name == key.name) || port.Port == key.number) && protocolOf(port) == key.protocol
		})
		if backend.Presence = NoPort; i >= 0 {
			backend.Presence, backend.Unseen = Present, b.endpointsUnseen(key.service)
			b.addEndpoints(&backend, service.Spec.Ports[i].Name)
		}
	}
	b.backends[key] = backend
	return backend
}

func (b *builder) addEndpoints(backend *Backend, portName string) {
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
	backend.Ready = distinct(backend.Ready)
}

func (b *builder) portsOf(service *corev1.Service) (backends []Backend) {
	for _, port := range service.Spec.Ports {
		backends = append(backends, b.backend(backendKey{service: object.RefOf(object.Service, service), number: port.Port, protocol: protocolOf(port)}))
	}
	return backends
}

func (b *builder) streams(ports []v1alpha1.StreamPort, protocol corev1.Protocol) (streams []Stream) {
	for _, port := range ports {
		service := object.Ref{Kind: object.Service, Namespace: port.Service.Namespace, Name: port.Service.Name}
		streams = append(streams, Stream{port.Port, b.backend(backendKey{service: service, number: port.Service.Port, protocol: protocol})})
	}
	return streams
}

func (b *builder) endpointsUnseen(service object.Ref) error {
	if len(b.slices[service]) == 0 {
		return b.absent(object.EndpointSlice, service.Namespace)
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

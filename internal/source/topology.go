package source

import (
	"cmp"
	"errors"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

// ErrNotInFiles stands in an Unseen field for what files cannot settle. Any other error there is a failed read.
var ErrNotInFiles = errors.New("the files lack objects or status that a cluster may have")

// Topology is what Kind.Routes may ask about the rest of the cluster. It does no I/O.
type Topology interface {
	// Get returns an object of a kind that has an Inspect query. Its fields are nil if there is none.
	Get(ref object.Ref) Inspected
	// All returns the objects of such a kind, or of one in a Kind's Reads, which have only Full.
	All(kind object.Kind) []Inspected
	// Unseen says why the objects of a kind in a namespace are not all known. The empty namespace stands for all.
	Unseen(kind object.Kind, namespace string) error
	// Absent is Unseen for an object that was not found, so with files it is never nil.
	Absent(kind object.Kind, namespace string) error
	// Namespace returns a Namespace or nil, and why its labels are not known. With ErrNotInFiles it has only its name as a label.
	Namespace(name string) (Object, error)
	Classes() routing.Classes
	// Workloads returns every Deployment and DaemonSet. Classes has those that run an engine.
	Workloads() []*routing.Workload

	// Cache is for Shared.
	Cache() map[reflect.Type]any

	// Requested returns the Host and Addresses of each name that an object asks of a DNSTarget that selects everything.
	Requested(claimant Object) []Route
	Backend(ref BackendRef) Backend
	Certificate(owner, secret object.Ref) Certificate

	// EntryPoint returns the one of a controller at these addresses. It calls fill if that is new. Afterwards it adds the
	// workloads behind the Balancers if none is given, and every other way to the same pods.
	EntryPoint(controller object.Ref, addresses []string, fill func(*EntryPoint), workloads ...*routing.Workload) *EntryPoint
	// Balancer returns nil if there is no such Service.
	Balancer(service object.Ref) *Balancer
	// BalancersAt prefers those with the port 80 or 443, since Services can share an address.
	BalancersAt(addresses []string) []*Balancer
	BalancersLabelled(key, value string) []*Balancer
}

// Shared returns a topology's one value of a type, such as an index that all objects of a kind need.
func Shared[T any](t Topology, build func() T) T {
	key := reflect.TypeFor[T]()
	if _, built := t.Cache()[key]; !built {
		t.Cache()[key] = build()
	}
	return t.Cache()[key].(T)
}

// EntryPoint is a controller at its addresses, or a Service that is reached directly.
type EntryPoint struct {
	// Controller is an IngressController, an IngressClass or a Gateway, which need not exist, or else a workload.
	// It is a Service where that is reached directly, and zero for Ingresses without a class.
	Controller object.Ref
	// Missing says that routes name the Controller, and that it is known not to exist.
	Missing bool
	// Managed is the IngressController that runs it, if one does.
	Managed *v1alpha1.IngressController
	// Software is the engine, a class's controller name, or a Gateway's class. It is empty if there is no such object.
	Software string
	// Engine says how it treats Ingresses. It is zero if that is not known.
	Engine    engine.Traits
	Addresses []string
	// Balancers lead requests from outside to the controller, first those at its Addresses.
	// It is empty if the controller is not behind a Service, or that is missing or Unseen.
	Balancers []*Balancer
	// Workloads run its pods. It is empty if none was found, and WorkloadsUnseen says why there may be more.
	Workloads       []*routing.Workload
	WorkloadsUnseen error
	// Services are all that select those pods, of any type and with any ports.
	Services []*Balancer
	// HostPorts are the ports that a controller's pods open on their nodes.
	HostPorts []corev1.ContainerPort
	// DefaultCertificate is that of Managed, if it names one.
	DefaultCertificate Certificate
	// Streams are the further ports that Managed passes on.
	Streams []Stream
	// Ports are those of a Gateway's listeners.
	Ports []int32
	// Fault is what a Gateway reports to be wrong.
	Fault string
	// Unseen is about the controller, and BalancersUnseen about its Services.
	Unseen, BalancersUnseen error
}

// Stream is a port that leads to one backend, whatever the name.
type Stream struct {
	Port    int32
	Backend Backend
}

// Balancer is a Service that takes traffic from outside: usually a load balancer, but also node ports or external IPs.
type Balancer struct {
	Service   object.Ref
	Full      *corev1.Service
	Labels    map[string]string
	Type      corev1.ServiceType
	Addresses []string
	// Platform is what its IngressController names, or empty.
	Platform v1alpha1.Platform
	// Scope is empty where nothing shows one.
	Scope v1alpha1.PublishScope
	// Access is what its platform enforces.
	Access platform.Access
	Ports  []corev1.ServicePort
	// Selects is false for a Service without a selector, whose endpoints something else writes.
	Selects bool
	// Ready counts its ready endpoints, unless they are Unseen.
	Ready  int
	Unseen error
}

// IsDirect reports whether it is a Service that is reached with no controller in between.
func (e *EntryPoint) IsDirect() bool { return e.Controller.Kind == object.Service }

// Has reports whether an address is its own, or that of one of its Balancers.
func (e *EntryPoint) Has(address string) bool {
	return slices.Contains(e.Addresses, address) ||
		slices.ContainsFunc(e.Balancers, func(balancer *Balancer) bool { return slices.Contains(balancer.Addresses, address) })
}

// SharesRules reports whether two are one, or one is just the workload of the other, so that their rules compete.
func (e *EntryPoint) SharesRules(other *EntryPoint) bool {
	if e == other || other == nil || len(e.Workloads) != 1 || !slices.Equal(e.Workloads, other.Workloads) {
		return e == other
	}
	return slices.Contains([]object.Ref{e.Controller, other.Controller}, e.Workloads[0].Ref) && e.Engine.Name != "" && other.Engine.Name != ""
}

// Lack is for a Controller that routes name, and that was not found.
func (e *EntryPoint) Lack(t Topology) {
	e.Unseen = t.Absent(e.Controller.Kind, e.Controller.Namespace)
	e.Missing, e.BalancersUnseen = e.Unseen == nil, e.Unseen
}

// Locate sets the Services of a controller that Portico does not run: those at its addresses, or else those with its labels.
func (e *EntryPoint) Locate(t Topology, byAddress, byLabel []*Balancer) {
	switch {
	case len(byAddress) > 0:
		e.Balancers = byAddress
	case len(byLabel) > 0:
		e.Balancers = byLabel
	default:
		e.BalancersUnseen = t.Absent(object.Service, "")
	}
}

// HasWebPort reports whether the Service has the port 80 or 443.
func (b *Balancer) HasWebPort() bool {
	return slices.ContainsFunc(b.Ports, func(port corev1.ServicePort) bool { return port.Port == 80 || port.Port == 443 })
}

// HasHTTP reports whether the Service has a port that is for HTTP, by its number or its name.
func (b *Balancer) HasHTTP() bool {
	return b.HasWebPort() || slices.ContainsFunc(b.Ports, func(port corev1.ServicePort) bool {
		return slices.Contains([]string{"http", "https", "web", "websecure"}, port.Name)
	})
}

// IsExposed reports whether the Service takes traffic from outside.
func (b *Balancer) IsExposed() bool { return IsExposed(b.Full) }

// IsExposed reports whether a Service takes traffic from outside.
func IsExposed(service *corev1.Service) bool {
	spec := &service.Spec
	return spec.Type == corev1.ServiceTypeLoadBalancer || spec.Type == corev1.ServiceTypeNodePort || len(spec.ExternalIPs) > 0
}

// SharesTarget reports whether two Services have a port that leads to the same port of their pods.
func (b *Balancer) SharesTarget(other *Balancer) bool {
	target := func(port corev1.ServicePort) string {
		return new(podinfo.Target(port)).String() + "/" + string(cmp.Or(port.Protocol, corev1.ProtocolTCP))
	}
	return slices.ContainsFunc(b.Ports, func(own corev1.ServicePort) bool {
		return slices.ContainsFunc(other.Ports, func(port corev1.ServicePort) bool { return target(port) == target(own) })
	})
}

// ServesOnNodes reports whether a workload is an engine with a host port, or any program with the host port 80 or 443.
func ServesOnNodes(workload *routing.Workload) bool {
	return slices.ContainsFunc(workload.HostPorts(), func(port corev1.ContainerPort) bool {
		return workload.Engine.Name != "" || port.HostPort == 80 || port.HostPort == 443
	})
}

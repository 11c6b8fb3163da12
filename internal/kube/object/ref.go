// Package object identifies Kubernetes objects without importing a client.
package object

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Kind is a Kubernetes kind, spelled as in a manifest. Where two API groups share that spelling, one is KIND.GROUP, as kubectl takes it.
type Kind string

// The kinds that Portico reads.
const (
	Ingress   Kind = "Ingress"
	Service   Kind = "Service"
	Namespace Kind = "Namespace"

	Node          Kind = "Node"
	EndpointSlice Kind = "EndpointSlice"
	DNSEndpoint   Kind = "DNSEndpoint"

	ConfigMap      Kind = "ConfigMap"
	DaemonSet      Kind = "DaemonSet"
	Deployment     Kind = "Deployment"
	Endpoints      Kind = "Endpoints"
	IngressClass   Kind = "IngressClass"
	Pod            Kind = "Pod"
	Secret         Kind = "Secret"
	ServiceAccount Kind = "ServiceAccount"

	ClusterDNS        Kind = "ClusterDNS"
	DNSTarget         Kind = "DNSTarget"
	ExposurePolicy    Kind = "ExposurePolicy"
	IngressController Kind = "IngressController"
	Router            Kind = "Router"

	Gateway     Kind = "Gateway"
	ListenerSet Kind = "ListenerSet"
	HTTPRoute   Kind = "HTTPRoute"
	GRPCRoute   Kind = "GRPCRoute"
	TLSRoute    Kind = "TLSRoute"
	TCPRoute    Kind = "TCPRoute"
	UDPRoute    Kind = "UDPRoute"
)

// IstioGateway is told from the Gateway API's kind by its group.
const IstioGateway Kind = "Gateway.networking.istio.io"

// KindOf returns the kind of a manifest.
func KindOf(group, spelling string) Kind {
	if qualified := Kind(spelling + "." + group); qualified == IstioGateway {
		return qualified
	}
	return Kind(spelling)
}

// Spelling returns the kind as a manifest has it.
func (k Kind) Spelling() string {
	spelling, _, _ := strings.Cut(string(k), ".")
	return spelling
}

// Ref names one object. Namespace is empty for a cluster-scoped one.
type Ref struct {
	Kind      Kind
	Namespace string
	Name      string
}

// RefOf names a typed object, which need not carry its kind.
func RefOf(kind Kind, named metav1.Object) Ref {
	return Ref{Kind: kind, Namespace: named.GetNamespace(), Name: named.GetName()}
}

// String returns Kind/namespace/name, Kind/name, or nothing for the zero Ref.
func (r Ref) String() string {
	switch {
	case r.Kind == "":
		return ""
	case r.Namespace == "":
		return string(r.Kind) + "/" + r.Name
	default:
		return string(r.Kind) + "/" + r.Namespace + "/" + r.Name
	}
}

// ParseRef is the inverse of Ref.String.
func ParseRef(text string) (Ref, bool) {
	kind, rest, _ := strings.Cut(text, "/")
	namespace, name, namespaced := strings.Cut(rest, "/")
	if !namespaced {
		namespace, name = "", rest
	}
	return Ref{Kind: Kind(kind), Namespace: namespace, Name: name}, kind != "" && name != ""
}

// Compare orders references by namespace, kind and name.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Namespace, other.Namespace), cmp.Compare(r.Kind, other.Kind), cmp.Compare(r.Name, other.Name))
}

// CompareAge puts the older object first. Between two of one age, the name decides.
func CompareAge(a, b metav1.Object) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
}

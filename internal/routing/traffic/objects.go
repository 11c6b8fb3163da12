package traffic

import (
	"cmp"
	"iter"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
)

// Objects are the Ingresses that an engine serves, and what they refer to. The maps' keys are NAMESPACE/NAME.
type Objects struct {
	Ingresses []*networkingv1.Ingress
	Services  map[string]*corev1.Service
	// Secrets and ConfigMaps hold the data of those that the annotations name.
	Secrets    map[string]map[string][]byte
	ConfigMaps map[string]map[string]string
	// Holders has the namespace that keeps a HOST/PATH even against an older Ingress. It may be nil.
	Holders map[string]string
	// Partial says that an object which is missing here is taken to exist, and to be sound.
	Partial bool
}

// NameOf returns NAMESPACE/NAME.
func NameOf(ingress *networkingv1.Ingress) string { return ingress.Namespace + "/" + ingress.Name }

// OldestFirst returns the Ingresses in the order in which ingress-nginx gives out hosts and paths: of two of one age, the later name wins.
// A manifest that was never stored is the newest.
func (o Objects) OldestFirst() []*networkingv1.Ingress {
	unstored := func(ingress *networkingv1.Ingress) int {
		if ingress.CreationTimestamp.IsZero() {
			return 1
		}
		return 0
	}
	return slices.SortedFunc(slices.Values(o.Ingresses), func(a, b *networkingv1.Ingress) int {
		return cmp.Or(unstored(a)-unstored(b), a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(NameOf(b), NameOf(a)))
	})
}

// Backend is a port of a Service. An empty Port is the Service's first.
type Backend struct{ Service, Port string }

// BackendOf returns the zero Backend for one that is no Service.
func BackendOf(namespace string, backend *networkingv1.IngressBackend) Backend {
	if backend == nil || backend.Service == nil {
		return Backend{}
	}
	port := backend.Service.Port
	return Backend{namespace + "/" + backend.Service.Name, cmp.Or(port.Name, strconv.Itoa(int(port.Number)))}
}

func (b Backend) String() string {
	if b.Port == "" {
		return b.Service
	}
	return b.Service + ":" + b.Port
}

// Lookup says how an engine finds a Service's port.
type Lookup struct {
	// ExternalNames follows Services of that type, and ByTargetPort also takes a port's target for its name.
	ExternalNames, ByTargetPort bool
}

// Has reports whether an engine finds a backend.
func (o Objects) Has(backend Backend, how Lookup) bool {
	service := o.Services[backend.Service]
	switch {
	case service == nil:
		return o.Partial && backend.Service != ""
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		return how.ExternalNames
	}
	return slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
		return backend.Port == "" || backend.Port == port.Name || backend.Port == strconv.Itoa(int(port.Port)) ||
			(how.ByTargetPort && backend.Port == port.TargetPort.String())
	})
}

// Paths yields the paths of an Ingress's rules, each with its host.
func Paths(ingress *networkingv1.Ingress) iter.Seq2[string, *networkingv1.HTTPIngressPath] {
	return func(yield func(string, *networkingv1.HTTPIngressPath) bool) {
		for _, rule := range ingress.Spec.Rules {
			for i := 0; rule.HTTP != nil && i < len(rule.HTTP.Paths); i++ {
				if !yield(rule.Host, &rule.HTTP.Paths[i]) {
					return
				}
			}
		}
	}
}

package traefik

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	engine "github.com/portico-k8s/portico/internal/routing/engine/traefik"
	"github.com/portico-k8s/portico/internal/source"
)

// serviceRef names a Service or a TraefikService.
type serviceRef struct {
	reference

	Kind        object.Kind        `json:"kind"`
	Port        intstr.IntOrString `json:"port"`
	Weight      *int               `json:"weight"`
	Middlewares []reference        `json:"middlewares"`
}

type serviceList struct {
	Services []serviceRef `json:"services"`
}

type traefikServiceSpec struct {
	Weighted            serviceList `json:"weighted"`
	HighestRandomWeight serviceList `json:"highestRandomWeight"`
	Mirroring           struct {
		serviceRef

		Mirrors []serviceRef `json:"mirrors"`
	} `json:"mirroring"`
	Failover struct {
		Service  serviceRef `json:"service"`
		Fallback serviceRef `json:"fallback"`
	} `json:"failover"`
}

func (s *traefikServiceSpec) all() []serviceRef {
	single := []serviceRef{s.Mirroring.serviceRef, s.Failover.Service, s.Failover.Fallback}
	return slices.DeleteFunc(slices.Concat(s.Weighted.Services, s.HighestRandomWeight.Services, single, s.Mirroring.Mirrors),
		func(ref serviceRef) bool { return ref.Name == "" })
}

func (r *router) addServices(refs []serviceRef, from string) {
	for _, ref := range refs {
		if len(ref.Middlewares) > 0 {
			r.leave("has middlewares for the service %s alone", ref.Name)
		}
		switch kind := cmp.Or(ref.Kind, object.Service); {
		case kind == traefikService && !r.at.stream:
			r.addTraefikService(ref.reference, from)
		case kind != object.Service:
			r.drop("the service %s has the kind %s; write Service or %s", ref.Name, kind, traefikService)
		case strings.Contains(ref.Name, "@"):
			r.drop("there is no Service %s; give it the kind %s", ref.Name, traefikService)
		case ref.Port.IntVal == 0 && ref.Port.StrVal == "":
			r.drop("it names no port of the Service %s", ref.Name)
		case r.qualify(kind, ref.reference, from) != "":
			r.addBackend(ref, cmp.Or(ref.Namespace, from), len(refs) > 1 && ptr.Deref(ref.Weight, 1) == 0)
		}
	}
}

// addBackend leaves out one that gets no requests, unless it is missing: Traefik drops the router for that too.
func (r *router) addBackend(ref serviceRef, namespace string, idle bool) {
	backend := r.Backend(source.BackendRef{
		Service: object.Ref{Kind: object.Service, Namespace: namespace, Name: ref.Name}, PortName: ref.Port.StrVal, PortNumber: ref.Port.IntVal,
		Protocol: corev1.ProtocolTCP,
	})
	if backend.Presence == source.External {
		r.demand("allowExternalNameServices", backend.Service.String()+" is of the type ExternalName")
	}
	if !source.Admits(object.SplitList(r.in.option(crdProvider, "namespaces")), namespace) {
		r.drop("%s does not watch the namespace of %s", r.in.workload.Ref, backend.Service)
	}
	if !idle || backend.Presence == source.NoService || backend.Presence == source.NoPort {
		r.Backends = append(r.Backends, backend)
	}
}

func (r *router) addTraefikService(ref reference, from string) {
	qualified := r.qualify(traefikService, ref, from)
	switch bare, provider, _ := strings.Cut(qualified, "@"); {
	case qualified == "":
	case qualified == "api@internal" || qualified == "dashboard@internal":
		if r.in.unseen == nil && !engine.IsEnabled(r.in.flags, "api") {
			r.drop("it leads to %s, and %s lacks --api", qualified, r.in.workload.Ref)
		}
		r.LeadElsewhere("Traefik's own API and dashboard")
	case provider != crdProvider:
		r.LeadElsewhere("the service " + qualified)
	default:
		name := internalName{traefikService, engine.Normalize(bare)}
		found, unseen := r.find(name, ref, from)
		r.doubt(unseen)
		r.within(name, func() {
			for _, one := range found {
				r.addServices(one.(*store.Foreign[traefikServiceSpec, struct{}]).Spec.all(), one.GetNamespace())
			}
		})
	}
}

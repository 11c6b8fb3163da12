package traefik

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/service"
)

// directory is where Traefik's Services and IngressClasses are looked for, by DNS and by the inspecting commands alike.
type directory interface {
	// Class returns an IngressClass, or nil.
	Class(name string) source.Object
	Members(group object.Ref) []source.Object
	Targets(annotations source.Pairs, addresses []string) []string
}

// applications are the names that Traefik's charts give their objects.
var applications = []string{"traefik", "rke2-traefik"}

func ofApplications(c directory, kind object.Kind, names []string) (all []source.Object) {
	for _, name := range names {
		all = append(all, c.Members(source.ApplicationRef(kind, name))...)
	}
	return slices.DeleteFunc(all, func(one source.Object) bool { return one.Metadata().Labels.Has(v1alpha1.IngressControllerLabel) })
}

type claimer struct{ source.Claimer }

func (c claimer) Class(name string) source.Object {
	return c.Get(object.Ref{Kind: object.IngressClass, Name: name})
}

// addresses are those of the Services that lead to the route's entry points, if they agree.
func (r *IngressRoute) addresses(c directory) ([]string, error) {
	services, err := r.installation(c)
	if err != nil {
		return nil, err
	}
	services = slices.DeleteFunc(services, func(s *service.Service) bool {
		return (s.Type != corev1.ServiceTypeLoadBalancer && len(s.ExternalIPs) == 0) || !r.isBehind(s)
	})
	if len(services) == 0 {
		return nil, errors.New("no load balancer of Traefik's has a port named after one of the route's entry points")
	}
	targetsOf := func(s *service.Service) []string { return source.Distinct(c.Targets(s.Annotations, s.Outside())) }
	for _, other := range services[1:] {
		if !slices.Equal(targetsOf(other), targetsOf(services[0])) {
			return nil, fmt.Errorf("both %s and %s lead to the route, at different addresses", services[0].Ref, other.Ref)
		}
	}
	return targetsOf(services[0]), nil
}

// installation returns the Services of the one Traefik that can serve the route. The operator reads no workloads, so it goes by labels.
// Anyone can copy those, so a second candidate is never passed over for anything that a namespace's owner could write.
func (r *IngressRoute) installation(c directory) (services []*service.Service, err error) {
	names, class := applications, r.class(c)
	if class != nil {
		names = []string{class.Application()}
	}
	for _, one := range ofApplications(c, object.Service, names) {
		s := one.(*service.Service)
		own := s.Labels.Get(source.InstanceLabel)
		switch {
		case s.Type == corev1.ServiceTypeExternalName:
		case class != nil && (own != class.Labels.Get(source.InstanceLabel) || isElsewhere(class, s)):
		case len(services) > 0 && (s.Ref.Namespace != services[0].Ref.Namespace || own != services[0].Labels.Get(source.InstanceLabel)):
			return nil, fmt.Errorf("%s and %s belong to two Traefiks, and no IngressClass tells which serves the route", services[0].Ref, s.Ref)
		default:
			services = append(services, s)
		}
	}
	if len(services) == 0 {
		return nil, fmt.Errorf("no Service has the label %s=%s of the route's Traefik", source.NameLabel, names[0])
	}
	if first := services[0]; class == nil && first.Ref.Namespace != r.Ref.Namespace {
		classes := ofApplications(c, object.IngressClass, names)
		if len(classes) > 0 && !slices.ContainsFunc(classes, func(one source.Object) bool { return !isElsewhere(one.Metadata(), first) }) {
			return nil, fmt.Errorf("%s is not in the namespace of the Traefik that has %s", first.Ref, classes[0].Metadata().Ref)
		}
	}
	return services, nil
}

// class returns the IngressClass that has the name of the route's class, if that names an installation.
func (r *IngressRoute) class(c directory) *source.Meta {
	if r.Class != "" {
		if class := c.Class(r.Class); class != nil && class.Metadata().Labels.Has(source.InstanceLabel) {
			return class.Metadata()
		}
	}
	return nil
}

// isElsewhere reports whether an IngressClass, which no tenant can write, shows its Traefik to be in another namespace than a Service.
// With namespaceOverride, only the end of the chart's instance label has that namespace.
func isElsewhere(class *source.Meta, s *service.Service) bool {
	released := class.Annotations.Get("meta.helm.sh/release-namespace")
	return released != "" && released != s.Ref.Namespace &&
		class.Labels.Get(source.InstanceLabel) != class.Annotations.Get("meta.helm.sh/release-name")+"-"+s.Ref.Namespace
}

var usualPorts = map[string]string{"web": "http", "websecure": "https"}

// isBehind goes by the names of the ports, which Traefik's chart takes from the entry points.
func (r *IngressRoute) isBehind(s *service.Service) bool {
	ports := object.SplitList(s.PortNames)
	return (len(r.EntryPoints) == 0 && s.PortNames != "") || slices.ContainsFunc(r.EntryPoints, func(name string) bool {
		return slices.Contains(ports, strings.ToLower(name)) || slices.Contains(ports, usualPorts[name])
	})
}

package traefik

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/service"
	"github.com/portico-k8s/portico/internal/source/traefik/rule"
)

// IngressRoute is what DNS needs of an IngressRoute or an IngressRouteTCP.
type IngressRoute struct {
	source.Meta
	Class       string
	EntryPoints []string
	Hosts       []string
	// Flaw says which rule cannot be read, if one cannot.
	Flaw string
}

type routeSpec[Route any] struct {
	IngressClassName *string  `json:"ingressClassName"`
	EntryPoints      []string `json:"entryPoints"`
	Routes           []Route  `json:"routes"`
}

type match struct {
	Match  string `json:"match"`
	Syntax string `json:"syntax"`
}

// parse tries both syntaxes if neither the route nor the installation is known to have chosen one.
func (m match) parse(kind object.Kind, installed string) (*rule.Rule, error) {
	chosen := cmp.Or(m.Syntax, installed)
	parsed, err := rule.Parse(m.Match, rule.Syntax{TCP: kind == ingressRouteTCP, V2: chosen == "v2"})
	if err != nil && chosen == "" {
		if old, invalid := m.parse(kind, "v2"); invalid == nil {
			return old, nil
		}
	}
	return parsed, err
}

type parser interface {
	parse(kind object.Kind, installed string) (*rule.Rule, error)
}

func reduce[Route parser](kind object.Kind, meta *metav1.ObjectMeta, spec routeSpec[Route]) *IngressRoute {
	r := &IngressRoute{
		Meta: source.MetaOf(kind, meta), EntryPoints: spec.EntryPoints,
		Class: source.Intern(ptr.Deref(spec.IngressClassName, meta.Annotations[routing.ClassAnnotation])),
	}
	for i, route := range spec.Routes {
		if parsed, err := route.parse(kind, ""); err == nil {
			r.Hosts = append(r.Hosts, parsed.Hosts()...)
		} else if r.Flaw == "" {
			r.Flaw = fmt.Sprintf("Traefik rejects spec.routes[%d].match: %v", i, err)
		}
	}
	r.Hosts = slices.DeleteFunc(source.Distinct(r.Hosts), func(host string) bool { return source.FamilyOf(host) != "" })
	return r
}

func (r *IngressRoute) claim(c source.Claimer) {
	if r.Flaw != "" {
		c.SkipPart(errors.New(r.Flaw))
	}
	hosts := append(r.Annotations.List("hostname"), r.Hosts...)
	if r.Flaw == "" { // The rule that cannot be read may have a name.
		hosts = c.WithTemplate(hosts)
	}
	if len(hosts) == 0 {
		return // Services are read only for a route that has names.
	}
	var addresses []string
	if c.Selection().StatusOnly || len(r.Annotations.List("target")) == 0 {
		var err error
		if addresses, err = r.addresses(claimer{c}); err != nil {
			c.LacksTarget(fmt.Errorf("%w; %s", err, remedy(c)))
		}
	}
	c.Point(hosts, c.Targets(r.Annotations, addresses))
}

func remedy(c source.Claimer) string {
	if c.Selection().StatusOnly {
		return "set the annotation " + source.OwnPrefix + "target on the route, and remove targetFrom from the DNSTarget"
	}
	return "set the annotation " + source.OwnPrefix + "target on the route"
}

// directory is where Traefik's Services are looked for, by DNS and by the inspecting commands alike.
type directory interface {
	// Class returns an IngressClass, or nil.
	Class(name string) source.Object
	OfApplication(kind object.Kind, names ...string) []source.Object
	Targets(annotations source.Pairs, addresses []string) []string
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
	applications, instance := []string{"traefik", "rke2-traefik"}, ""
	if r.Class != "" {
		if class := c.Class(r.Class); class != nil && class.Metadata().Labels.Has(source.InstanceLabel) {
			applications, instance = []string{class.Metadata().Application()}, class.Metadata().Labels.Get(source.InstanceLabel)
		}
	}
	for _, one := range c.OfApplication(object.Service, applications...) {
		s := one.(*service.Service)
		own := s.Labels.Get(source.InstanceLabel)
		switch {
		case s.Labels.Has(v1alpha1.IngressControllerLabel) || s.Type == corev1.ServiceTypeExternalName || (instance != "" && own != instance):
		case len(services) > 0 && (s.Ref.Namespace != services[0].Ref.Namespace || own != services[0].Labels.Get(source.InstanceLabel)):
			return nil, fmt.Errorf("%s and %s belong to two Traefiks, and no IngressClass tells which serves the route", services[0].Ref, s.Ref)
		default:
			services = append(services, s)
		}
	}
	if len(services) == 0 {
		return nil, fmt.Errorf("no Service has the label %s=%s of the route's Traefik", source.NameLabel, applications[0])
	}
	return services, nil
}

var usualPorts = map[string]string{"web": "http", "websecure": "https"}

// isBehind goes by the names of the ports, which Traefik's chart takes from the entry points.
func (r *IngressRoute) isBehind(s *service.Service) bool {
	ports := object.SplitList(s.PortNames)
	return (len(r.EntryPoints) == 0 && s.PortNames != "") || slices.ContainsFunc(r.EntryPoints, func(name string) bool {
		return slices.Contains(ports, strings.ToLower(name)) || slices.Contains(ports, usualPorts[name])
	})
}

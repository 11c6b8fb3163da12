package traefik

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/source"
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
			r.Flaw = fmt.Sprintf("spec.routes[%d].match cannot be read: %v", i, err)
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

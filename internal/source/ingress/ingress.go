// Package ingress is the source kind Ingress.
package ingress

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
)

// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingresses,verbs=list;watch

// Kind is its line in the table.
var Kind = &source.Kind{
	Watch: source.Query(store.Ingresses, Reduce),
	Claim: source.ClaimFunc((*Ingress).claim),
	Admitted: func(one source.Object, c source.Claimer) bool {
		return source.Admits(c.Selection().IngressClasses, one.(*Ingress).Class)
	},
	Default:   true,
	ImpliedBy: source.ByIngressClass,

	Inspect:      source.InspectQuery(store.Ingresses, Reduce),
	Traffic:      source.HTTPPaths,
	Routes:       routes,
	Certificates: certificates,
}

// Ingress is a networking.k8s.io Ingress.
type Ingress struct {
	source.Meta
	Class     string
	RuleHosts []string
	TLSHosts  []string
	// Addresses are the IPs and host names in its status.
	Addresses []string
}

// Reduce keeps what DNS needs.
func Reduce(full *networkingv1.Ingress) *Ingress {
	ingress := &Ingress{
		Meta:  source.MetaOf(object.Ingress, &full.ObjectMeta, mirroring.FrontendAnnotation, mirroring.BackendAnnotation),
		Class: source.Intern(routing.ClassName(full)),
	}
	for _, rule := range full.Spec.Rules {
		ingress.RuleHosts = source.AppendNonEmpty(ingress.RuleHosts, rule.Host)
	}
	for _, tls := range full.Spec.TLS {
		ingress.TLSHosts = source.AppendNonEmpty(ingress.TLSHosts, tls.Hosts...)
	}
	for _, point := range full.Status.LoadBalancer.Ingress {
		ingress.Addresses = source.AppendNonEmpty(ingress.Addresses, source.Intern(point.IP), source.Intern(point.Hostname))
	}
	return ingress
}

func (i *Ingress) claim(c source.Claimer) {
	selection := c.Selection()
	var defined []string
	if source.Admits(selection.IngressHosts, "Rules") {
		defined = i.RuleHosts
	}
	if source.Admits(selection.IngressHosts, "TLS") {
		defined = slices.Concat(defined, i.TLSHosts)
	}
	hosts, _ := source.ChooseHosts(c, &i.Meta, "ingress-hostname-source", defined)
	c.Point(c.WithTemplate(hosts), c.Targets(i.Annotations, i.Addresses))
}

// MirroredBy says where a Router mirrors the Ingress. The labels of its namespace are nil if that is not known to exist.
func (i *Ingress) MirroredBy(router *mirroring.Selector, namespace labels.Labels) mirroring.Mirror {
	return router.Mirror(&i.Meta, i.Class, i.RuleHosts, namespace)
}

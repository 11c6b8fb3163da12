package topology

import (
	"cmp"
	"crypto/x509"
	"iter"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// Input is what was read.
type Input struct {
	FromFiles   bool
	Services    []*corev1.Service
	Slices      []*discoveryv1.EndpointSlice
	Ingresses   []*networkingv1.Ingress
	Classes     []*networkingv1.IngressClass
	Controllers []*v1alpha1.IngressController
	Routers     []*v1alpha1.Router
	// Foreign holds the Gateway API's objects and the DNSEndpoints.
	Foreign []*Foreign
	Targets []Target

	// Unseen says why the objects of a kind in a namespace are not all there. The empty namespace stands for all.
	Unseen func(kind object.Kind, namespace string) error
	// ControllerOf returns the IngressController that serves an Ingress, or nil.
	ControllerOf func(*networkingv1.Ingress) *v1alpha1.IngressController
	// NamespaceLabels returns those of a namespace, or why they are unknown.
	NamespaceLabels func(name string) (map[string]string, error)
	// Leaf returns a Secret's certificate if it has one, or why it could not be read.
	Leaf func(secret object.Ref) (*x509.Certificate, error)
}

// Target is a DNSTarget's plan.
type Target struct {
	Ref object.Ref
	// Domains are canonical.
	Domains []string
	DryRun  bool
	// Builtin is true if the operator itself answers.
	Builtin bool
	Lines   []plan.Line
	// Others are the records at names that are none of its business.
	Others map[string]record.Sets
	// Unserved are the names that are saved and not served.
	Unserved []string
	// Unreadable says which of its sources are unknown.
	Unreadable []string
	// Failure is why its backend could not be read.
	Failure error
}

type builder struct {
	Input

	model      *Model
	names      map[string]*Name
	services   map[object.Ref]*corev1.Service
	namespaces map[string]bool // Those that have a Service.
	slices     map[object.Ref][]*discoveryv1.EndpointSlice
	foreign    map[object.Ref]*Foreign
	balancers  map[object.Ref]*Balancer
	byAddress  map[string][]*Balancer
	byLabel    map[label][]*Balancer
	entrances  map[entranceKey]*Entrance
	fronted    map[*Balancer]*Entrance
	backends   map[backendKey]Backend
	claimed    map[claimKey]bool
	mirrorings []mirroring
}

type claimKey struct {
	object object.Ref
	host   string
}

// Build takes time in proportion to its input.
func Build(input Input) *Model {
	b := &builder{
		Input: input, model: &Model{Targets: input.Targets, entrances: map[string]*Entrance{}}, names: map[string]*Name{},
		services: map[object.Ref]*corev1.Service{}, namespaces: map[string]bool{}, slices: map[object.Ref][]*discoveryv1.EndpointSlice{},
		foreign: map[object.Ref]*Foreign{}, balancers: map[object.Ref]*Balancer{}, byLabel: map[label][]*Balancer{}, byAddress: map[string][]*Balancer{},
		entrances: map[entranceKey]*Entrance{}, fronted: map[*Balancer]*Entrance{}, backends: map[backendKey]Backend{}, claimed: map[claimKey]bool{},
	}
	b.index()
	b.indexRouters()
	b.addBalancers()
	b.addControllers()
	for _, ingress := range b.Ingresses {
		b.addIngress(ingress)
	}
	for _, one := range b.Foreign {
		b.addRoute(one)
	}
	b.addRecords()
	for _, target := range b.Targets {
		b.addAnswers(target)
	}
	for _, host := range slices.Sorted(maps.Keys(b.names)) {
		name := b.names[host]
		slices.SortStableFunc(name.Claims, func(a, b *Claim) int { return cmp.Or(cmp.Compare(a.Created, b.Created), a.Object.Compare(b.Object)) })
		b.model.Names = append(b.model.Names, name)
	}
	return b.model
}

func (b *builder) index() {
	for _, service := range b.Services {
		b.services[object.RefOf(object.Service, service)], b.namespaces[service.Namespace] = service, true
	}
	for _, slice := range b.Slices {
		service := object.Ref{Kind: object.Service, Namespace: slice.Namespace, Name: slice.Labels[discoveryv1.LabelServiceName]}
		b.slices[service] = append(b.slices[service], slice)
	}
	for _, one := range b.Foreign {
		b.foreign[one.Ref()] = one
	}
}

func (b *builder) name(host string) *Name {
	if b.names[host] == nil {
		b.names[host] = &Name{Host: host}
	}
	return b.names[host]
}

func (b *builder) add(host string, one *Claim) {
	name := b.name(host)
	name.Claims, b.claimed[claimKey{one.Object, host}] = append(name.Claims, one), true
}

// addRecords adds the names that objects ask DNS for without having rules for them.
func (b *builder) addRecords() {
	for _, controller := range b.Controllers {
		for _, asked := range requests(source.Kinds[object.IngressController].Reduce(controller)) {
			b.add(asked.Name, &Claim{Object: asked.Object, Created: asked.Created, Addresses: Pointees(asked.Records), Entrance: b.managed(controller)})
		}
	}
	for _, service := range b.Services {
		if len(service.Annotations) == 0 {
			continue
		}
		for _, asked := range requests(source.Kinds[object.Service].Reduce(service)) {
			b.add(asked.Name, b.through(b.balancer(service), asked))
		}
	}
	for _, one := range b.Foreign {
		if one.Ref().Kind != object.DNSEndpoint {
			continue
		}
		for _, asked := range requests(one.reduced) {
			var at *Balancer
			if found := b.balancersAt(Pointees(asked.Records)); len(found) > 0 {
				at = found[0]
			}
			b.add(asked.Name, b.through(at, asked))
		}
	}
}

// through makes the claim of a name that leads to a Service, which may be a controller's.
func (b *builder) through(balancer *Balancer, asked claim.Claim) *Claim {
	one := &Claim{Object: asked.Object, Created: asked.Created, Addresses: Pointees(asked.Records), Entrance: b.fronted[balancer]}
	if balancer != nil && one.Entrance == nil {
		one.Entrance, one.Rules = b.direct(balancer), []Rule{{Type: Connection, Backends: b.portsOf(b.services[balancer.Service])}}
	}
	return one
}

func (b *builder) addAnswers(target Target) {
	for _, line := range target.Lines {
		host := line.Stored.Name
		for _, claimant := range line.Claimants {
			if !b.claimed[claimKey{claimant, host}] { // Its name comes from a template, or it is a Node.
				b.add(host, b.through(b.balancer(b.services[claimant]), claim.Claim{Object: claimant}))
			}
		}
		if line.State == "" {
			continue
		}
		answer := Answer{Target: target.Ref, Claimants: line.Claimants, DryRun: target.DryRun, Unseen: target.Failure}
		if target.Failure == nil {
			answer.State, answer.Does, answer.Holders = line.State, line.Stored.All(), line.Stored.Mark.Holders
		}
		switch {
		case line.After != nil:
			answer.plan(*line.After)
		case line.State == plan.Published:
			answer.plan(line.Stored)
		}
		b.name(host).Answers = append(b.name(host).Answers, answer)
	}
}

func (a *Answer) plan(entry record.Entry) {
	a.Should, a.Beside, a.Holders = entry.Records, entry.Unmarked, entry.Mark.Holders
	if len(Pointees(entry.Records)) == 0 { // As on a backend that stores no marks.
		a.Should, a.Beside = entry.All(), nil
	}
}

// requests returns what an object asks of a DNSTarget that selects everything.
func requests(claimant source.Object) []claim.Claim {
	everything := &v1alpha1.DNSTarget{Spec: v1alpha1.DNSTargetSpec{TTL: &metav1.Duration{}}}
	everything.Name = cmp.Or(strings.Fields(strings.ReplaceAll(annotation(claimant, "dns-targets"), ",", " "))...)
	selector, _ := claim.NewSelector(everything) // It has nothing to compile.
	return selector.Claims(claimant, alone{}).Claims
}

func annotation(claimant source.Object, name string) string {
	for _, prefix := range source.AnnotationPrefixes {
		if value, found := claimant.Metadata().Annotations.Lookup(prefix + name); found {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func optedOut(claimant source.Object) bool {
	return strings.EqualFold(cmp.Or(annotation(claimant, "dns"), annotation(claimant, "enabled")), "false")
}

// alone has no objects: addresses that come from Nodes or endpoints show only in an Answer.
type alone struct{}

func (alone) Get(object.Ref) source.Object              { return nil }
func (alone) Slices(object.Ref) []*source.EndpointSlice { return nil }
func (alone) All(object.Kind) iter.Seq[source.Object]   { return func(func(source.Object) bool) {} }

// canonical keeps a host that is no name, since a file may have one.
func canonical(host string) string {
	if name, err := dnsname.Parse(host); err == nil {
		return name
	}
	return dnsname.Fold(host)
}

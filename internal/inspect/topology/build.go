package topology

import (
	"crypto/x509"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/ownership/reserved"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/ingresscontroller"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// Reads lists the kinds that Build needs besides the source kinds.
var Reads = []*store.Kind{store.EndpointSlices, store.ExposurePolicies, store.IngressClasses, store.Namespaces, store.Routers}

// Input is what was read.
type Input struct {
	FromFiles bool
	// Objects holds those of Reads and WorkloadKinds, which have only Full, and of each source kind that has an Inspect query.
	Objects map[object.Kind][]source.Inspected
	Targets []Target
	// ProviderID is that of a node, if one was read.
	ProviderID string

	// Unseen says why the objects of a kind in a namespace are not all there. The empty namespace stands for all.
	Unseen func(kind object.Kind, namespace string) error
	// Implied reports whether a Namespace is there only because the files have objects in it.
	Implied func(namespace object.Ref) bool
	// ConfigMap returns the data of one of ConfigMaps, which is nil if it does not exist, or why it could not be read.
	ConfigMap func(object.Ref) (map[string]string, error)
	// MayLack, if set, reports whether something in the files may make a Service that they do not hold, as a chart does.
	MayLack func(service object.Ref) bool
	// Partial, if set, reports whether something that was not rendered may put objects into a namespace. The empty one stands for any.
	Partial func(namespace string) bool
	// Doubted, if set, reports whether the files leave some of an object's values unknown.
	Doubted func(object.Ref) bool
	// Unfollowed says, for an engine, what else may run it than the listed workloads.
	Unfollowed map[v1alpha1.IngressEngine]error
	// Leaf returns a Secret's certificate if it has one, or why it could not be read.
	Leaf func(secret object.Ref) (*x509.Certificate, error)
}

// builder implements source.Topology.
type builder struct {
	input Input
	model *Model

	objects    map[object.Ref]source.Inspected
	namespaces map[string]source.Object
	// hasServices holds the namespaces in which there is a Service.
	hasServices map[string]bool
	// doubted holds, by namespace, a Service with unknown values.
	doubted map[string]object.Ref
	slices  map[object.Ref][]*discoveryv1.EndpointSlice
	mirrors []mirror
	// policies holds the ExposurePolicies' hosts, which the mirrors obey.
	policies reserved.Policies
	// platforms holds that of each IngressController's Service.
	platforms map[object.Ref]v1alpha1.Platform

	cache       map[reflect.Type]any
	names       map[string]*Name
	claimed     map[claimKey]bool
	backends    map[source.BackendRef]source.Backend
	balancers   map[object.Ref]*source.Balancer
	byAddress   map[string][]*source.Balancer
	byLabel     map[label][]*source.Balancer
	sharing     sharing
	servers     map[serverKey]*server
	byPodLabel  PodIndex
	entryPoints map[entryPointKey]*source.EntryPoint
	// behind holds the controller that each Balancer leads to, if it leads to one.
	behind map[*source.Balancer]*source.EntryPoint
}

type claimKey struct {
	object object.Ref
	host   string
}

// Build takes time in proportion to its input.
func Build(input Input) *Model {
	b := newBuilder(input)
	b.model.partial = b.isPartial("")
	b.index()
	b.addBalancers()
	b.addWorkloads()
	b.addDirect()
	for _, controller := range b.model.Classes.Controllers {
		ingresscontroller.EntryPoint(b, controller)
	}
	for _, kind := range kinds.All {
		if kind.Routes != nil {
			b.addRoutes(kind)
		}
	}
	b.addHostPorts()
	// These come after all routes, which tell what is behind each Balancer.
	for _, kind := range kinds.All {
		if kind.Routes == nil && kind.Claim != nil && !kind.Parent {
			b.addRecords(kind)
		}
	}
	for _, target := range input.Targets {
		b.addAnswers(target)
	}
	for _, host := range slices.Sorted(maps.Keys(b.names)) {
		name := b.names[host]
		slices.SortStableFunc(name.Claims, byAge)
		b.model.Names = append(b.model.Names, name)
	}
	return b.model
}

func newBuilder(input Input) *builder {
	classes := routing.Classes{
		IngressClasses: source.FullObjects[*networkingv1.IngressClass](input.Objects[object.IngressClass]),
		Controllers:    source.FullObjects[*v1alpha1.IngressController](input.Objects[object.IngressController]),
		Namespaces:     source.FullObjects[*corev1.Namespace](input.Objects[object.Namespace]),
		FromFiles:      input.FromFiles,
	}
	return &builder{
		input: input,
		model: &Model{
			Targets: input.Targets, Classes: classes, providerID: input.ProviderID, exposed: map[servedPort][]*source.Balancer{},
			byAddress: map[string]*source.EntryPoint{}, direct: map[*source.Balancer]*source.EntryPoint{}, zones: map[object.Ref]*zone{},
		},
		objects:     map[object.Ref]source.Inspected{},
		namespaces:  map[string]source.Object{},
		hasServices: map[string]bool{},
		doubted:     map[string]object.Ref{},
		slices:      map[object.Ref][]*discoveryv1.EndpointSlice{},
		mirrors:     mirrorsOf(source.FullObjects[*v1alpha1.Router](input.Objects[object.Router])),
		policies:    policiesOf(input),
		platforms:   map[object.Ref]v1alpha1.Platform{},
		cache:       map[reflect.Type]any{},
		names:       map[string]*Name{},
		claimed:     map[claimKey]bool{},
		backends:    map[source.BackendRef]source.Backend{},
		balancers:   map[object.Ref]*source.Balancer{},
		byAddress:   map[string][]*source.Balancer{},
		byLabel:     map[label][]*source.Balancer{},
		servers:     map[serverKey]*server{},
		entryPoints: map[entryPointKey]*source.EntryPoint{},
		behind:      map[*source.Balancer]*source.EntryPoint{},
	}
}

func (b *builder) index() {
	objects := b.input.Objects
	for _, kind := range kinds.Where(func(kind *source.Kind) bool { return kind.Inspect != nil }) {
		for _, one := range objects[kind] {
			b.objects[one.Metadata().Ref] = one
		}
	}
	for _, controller := range b.model.Classes.Controllers {
		b.platforms[ingresscontroller.ServiceOf(controller)] = controller.Spec.Publish.Platform
	}
	for _, one := range objects[object.Namespace] {
		b.namespaces[one.Full.GetName()] = source.Namespaces.Watch.Reduce(one.Full)
	}
	for _, one := range objects[object.Service] {
		b.hasServices[one.Full.GetNamespace()] = true
		if ref := object.RefOf(object.Service, one.Full); b.isDoubted(ref) {
			b.doubted[ref.Namespace] = ref
		}
	}
	for _, slice := range source.FullObjects[*discoveryv1.EndpointSlice](objects[object.EndpointSlice]) {
		service := object.Ref{Kind: object.Service, Namespace: slice.Namespace, Name: slice.Labels[discoveryv1.LabelServiceName]}
		b.slices[service] = append(b.slices[service], slice)
	}
}

func (b *builder) Get(ref object.Ref) source.Inspected { return b.objects[ref] }

func (b *builder) All(kind object.Kind) []source.Inspected { return b.input.Objects[kind] }

func (b *builder) Cache() map[reflect.Type]any { return b.cache }

func (b *builder) Classes() routing.Classes { return b.model.Classes }

func (b *builder) isPartial(namespace string) bool {
	return b.input.Partial != nil && b.input.Partial(namespace)
}

func (b *builder) isDoubted(ref object.Ref) bool {
	return b.input.Doubted != nil && b.input.Doubted(ref)
}

func (b *builder) Unseen(kind object.Kind, namespace string) error {
	return b.input.Unseen(kind, namespace)
}

func (b *builder) Absent(kind object.Kind, namespace string) error {
	err := b.Unseen(kind, namespace)
	if err == nil && b.input.FromFiles {
		return source.ErrNotInFiles
	}
	return err
}

func (b *builder) Namespace(name string) (source.Object, error) {
	found := b.namespaces[name]
	if found == nil || b.input.Implied(found.Metadata().Ref) {
		return found, b.Absent(object.Namespace, "")
	}
	return found, nil
}

func (b *builder) Certificate(owner, secret object.Ref) source.Certificate {
	certificate := source.Certificate{Owner: owner}
	if secret.Name != "" {
		certificate.Secret = secret
		certificate.Leaf, certificate.Unseen = b.input.Leaf(secret)
	}
	return certificate
}

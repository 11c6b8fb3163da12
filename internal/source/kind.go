// Package source defines what Portico needs from a kind that claims names or routes requests, and holds what those kinds share.
// Each kind is one folder below this one, and one line in kinds.All.
//
// A kind is read in two ways. The operator watches it and keeps only a small Object, from which Claim derives names.
// doctor, explain and map list it once and keep an Inspected, from which Routes derives rules and backends.
package source

import (
	"iter"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
)

// Kind is one line of the table.
type Kind struct {
	// Watch is the operator's query. What it keeps is held in memory for every object.
	Watch *store.Query[Object]
	// Claim asks for an object's names. It is nil for a kind that only others read, which select.kinds then cannot name.
	Claim func(Object, Claimer)
	// Admitted, if set, applies the fields of a selection that concern only this kind. An object that fails is not given to Claim.
	Admitted func(Object, Claimer) bool
	// Unserved, if set, says which names of an object's hostname annotation no DNSTarget can publish, and why.
	Unserved func(Object, Objects) iter.Seq[string]
	// Parent says that routes attach to its objects, and read their target annotations.
	Parent bool
	// Default says that a DNSTarget without select.kinds selects the kind. Leave it false for a new kind: an upgrade must not publish more.
	Default bool
	// ImpliedBy, if set, reports whether a selection has a field that picks among the kind's objects by their way in, such as
	// their Gateway. Without select.kinds, a selection with such fields selects only the kinds that they are about.
	ImpliedBy func(*v1alpha1.Selection) bool
	// AddressesByNamespace says that the labels of an object's Namespace decide its addresses, and not only whether it is selected.
	AddressesByNamespace bool

	// Inspect is the query of doctor, explain and map. If it is nil, they see only the names that DNSTargets publish for the kind.
	Inspect *store.Query[Inspected]
	// Reads are the further kinds that Routes looks up with Topology.All. The operator does not read them.
	Reads []*store.Kind
	// Noun, if set, stands for the kind's name in a sentence. Several kinds may share one.
	Noun string
	// Traffic says which requests the kind's objects route.
	Traffic Traffic
	// Attaches says that its objects attach to listeners, which decide the ports and protocols. Otherwise a controller
	// serves them by its own ports for HTTP and HTTPS.
	Attaches bool
	// Routes returns what an object does with each of its hosts. If it is nil, a name leads to the object itself if that
	// is a Service, and otherwise to the Service that has the name's address.
	Routes func(Inspected, Topology) []Route
	// Certificates, if set, returns the TLS Secrets that an object names. It may leave out those with no bearing on host,
	// which is dnsname.AnyHost to ask for all.
	Certificates func(one Inspected, host string) []CertificateRef
	// PodCertificates is Certificates for a kind whose Secrets are in the namespace of its pods, which the Services tell.
	PodCertificates func(one Inspected, services []Inspected) []CertificateRef
	// EntryPoint is for a Parent, which has no Routes. The names that a DNSTarget publishes for it lead there.
	EntryPoint func(Inspected, Topology) *EntryPoint
}

// Traffic is what a kind routes.
type Traffic int

// The values of Traffic.
const (
	// NoTraffic is for a kind that has no rules and no listeners.
	NoTraffic Traffic = iota
	// Connections is for a kind that has those, but does not choose by a request's path.
	Connections
	// HTTPPaths is for a kind whose rules choose by path.
	HTTPPaths
)

// Name returns the kind as references have it. select.kinds has its Spelling.
func (k *Kind) Name() object.Kind { return k.Watch.Kind.Name }

// Inspected is an object as doctor, explain and map hold it.
type Inspected struct {
	// Object is what Watch keeps of it.
	Object
	// Full has the type of the Inspect query's kind.
	Full client.Object
}

// FullObjects returns the Full of each.
func FullObjects[T client.Object](objects []Inspected) []T {
	full := make([]T, len(objects))
	for i, one := range objects {
		full[i] = one.Full.(T)
	}
	return full
}

// Query reads a kind whose objects may be named in ownership marks, and whose deletion removes something.
func Query[Full client.Object, Kept Object](kind *store.Kind, reduce func(Full) Kept) *store.Query[Object] {
	selection := store.Selection{Kind: kind, ValidNames: true, ConfirmDeletions: true}
	query := store.Reducing(selection, func(full Full) Object { return reduce(full) })
	query.Groups = GroupRefs
	return query
}

// InspectQuery reads a kind, and keeps each object whole beside what reduce makes of it.
func InspectQuery[Full client.Object, Kept Object](kind *store.Kind, reduce func(Full) Kept) *store.Query[Inspected] {
	return store.Reducing(store.Selection{Kind: kind}, func(full Full) Inspected {
		full.SetManagedFields(nil)
		return Inspected{Object: reduce(full), Full: full}
	})
}

// WholeQuery reads a kind that is not a source kind. Its objects have only Full.
func WholeQuery(kind *store.Kind) *store.Query[Inspected] {
	return InspectQuery(kind, func(client.Object) Object { return nil })
}

// ClaimFunc makes Kind.Claim from a function that takes the kind's own type.
func ClaimFunc[Kept Object](claim func(Kept, Claimer)) func(Object, Claimer) {
	return func(kept Object, c Claimer) { claim(kept.(Kept), c) }
}

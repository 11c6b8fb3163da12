// Package topology is a model of the ways into a cluster: from each name, through DNS, a load balancer and a controller,
// to the endpoints. It is plain data, built with no I/O, and holds facts; doctor judges them.
package topology

import (
	"crypto/x509"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// ErrNotInFiles stands in an Unseen field for what files cannot settle. Any other error there is a failed read.
var ErrNotInFiles = errors.New("the files lack objects or status that a cluster may have")

// AnyHost is the host of the rules that name none.
const AnyHost = ""

// Model shares its Entrances and Balancers by pointer.
type Model struct {
	// Names are sorted by host.
	Names     []*Name
	Entrances []*Entrance
	// Balancers are all that can be reached from outside, with a name or without.
	Balancers []*Balancer
	Targets   []Target

	entrances map[string]*Entrance
}

// Name returns the Name with exactly this host, or nil.
func (m *Model) Name(host string) *Name {
	if i, found := slices.BinarySearchFunc(m.Names, host, func(name *Name, host string) int { return strings.Compare(name.Host, host) }); found {
		return m.Names[i]
	}
	return nil
}

// Covering returns the Name of a host, then the wildcards above it from the nearest, then AnyHost, as far as they exist.
func (m *Model) Covering(host string) (names []*Name) {
	hosts := []string{host}
	for i, r := range host {
		if r == '.' && host[:i] != "*" {
			hosts = append(hosts, "*"+host[i:])
		}
	}
	for _, one := range slices.Compact(append(hosts, AnyHost)) {
		if name := m.Name(one); name != nil {
			names = append(names, name)
		}
	}
	return names
}

// EntranceAt returns a controller that has an address, or nil.
func (m *Model) EntranceAt(address string) *Entrance { return m.entrances[address] }

// Name is a host that an object claims or a DNSTarget holds.
type Name struct {
	// Host is canonical. It may be a wildcard, or AnyHost.
	Host string
	// Claims begin with the oldest.
	Claims  []*Claim
	Answers []Answer
}

// Answer is what one DNSTarget has to do with a name in its domains.
type Answer struct {
	Target object.Ref
	State  plan.State
	// Should is what the plan asks for, and Does what the backend holds.
	Should, Does record.Sets
	// Beside are somebody else's records that stay beside Should.
	Beside record.Sets
	// Claimants are the objects that this target selects, and Holders those that its records come from.
	Claimants, Holders []object.Ref
	DryRun             bool
	// Unseen, when set, is why the backend was not read. State and Does are then empty.
	Unseen error
}

// Claim is what one object says about one name.
type Claim struct {
	Object object.Ref
	// Created is in Unix seconds.
	Created int64
	// Addresses are where the object asks the name to point: its target annotation, or else its status.
	Addresses []string
	// OptedOut is true if the object asks for no DNS record.
	OptedOut bool
	// AliasOf is the host that an Ingress's annotation makes this name stand for.
	AliasOf string
	// PassesTLS and SourceRanges are what an Ingress's annotations ask of its controller.
	PassesTLS    bool
	SourceRanges string
	// Fronts stand before the Entrance, for an Ingress.
	Fronts       []Front
	FrontsUnseen error
	// Entrance is nil for an object that only makes records, unless those lead to a Balancer.
	Entrance *Entrance
	// Listeners are those of the Gateway that take the name, for a route.
	Listeners []Listener
	// Refusal is why a route's Gateway does not take it.
	Refusal      string
	Rules        []Rule
	Certificates []Certificate
}

// Listener is a port of a Gateway.
type Listener struct {
	Protocol string
	Port     int32
	// Closed is true if it takes routes only from its own namespace, and the route is from another.
	Closed bool
	// Fault is what the Gateway's status says is wrong with it.
	Fault string
}

// Entrance is a controller at its addresses, or a Service that is reached directly.
type Entrance struct {
	// Controller is an IngressController, an IngressClass or a Gateway, which need not exist.
	// It is a Service where that is reached directly, and zero for Ingresses without a class.
	Controller object.Ref
	// Managed is the IngressController that runs it, if one does.
	Managed *v1alpha1.IngressController
	// Software is the engine, a class's controller name, or a Gateway's class. It is empty if there is no such object.
	Software  string
	Addresses []string
	// Balancers is empty if the controller is not behind a Service, or that is missing or Unseen.
	Balancers []*Balancer
	// DefaultCertificate is that of Managed, if it names one.
	DefaultCertificate Certificate
	// Streams are the further ports that Managed passes on.
	Streams []Stream
	// Ports are those of a Gateway's listeners.
	Ports []int32
	// Fault is what a Gateway reports to be wrong.
	Fault string
	// Unseen is about the controller, and BalancersUnseen about its Services.
	Unseen, BalancersUnseen error
}

// Stream is a port that leads to one backend, whatever the name.
type Stream struct {
	Port    int32
	Backend Backend
}

// Balancer is a Service on the way in: as a rule a load balancer, but also node ports or external IPs.
type Balancer struct {
	Service   object.Ref
	Type      corev1.ServiceType
	Addresses []string
	// Scope is empty where nothing states one.
	Scope v1alpha1.PublishScope
	// SourceRanges is empty if everyone is let in.
	SourceRanges []string
	Ports        []corev1.ServicePort
	// Selects is false for a Service without a selector, whose endpoints are somebody else's business.
	Selects bool
	// Ready counts its ready endpoints, unless they are Unseen.
	Ready  int
	Unseen error
}

// PathType has the values of an Ingress's pathType, and more.
type PathType string

// The ways in which a rule matches.
const (
	Exact  PathType = "Exact"
	Prefix PathType = "Prefix"
	// ImplementationSpecific is taken for a prefix of the text.
	ImplementationSpecific PathType = "ImplementationSpecific"
	RegularExpression      PathType = "RegularExpression"
	// Default is an Ingress's default backend.
	Default PathType = "Default"
	// Connection is a rule that does not look into requests.
	Connection PathType = "Connection"
)

// Rule sends some requests on.
type Rule struct {
	Type PathType
	Path string
	// Conditional is true if a request needs more than the path, such as a header or the luck of a canary.
	Conditional bool
	// Redirect is where an Ingress's annotation sends clients, in place of the Backends.
	Redirect string
	// Backends is empty if the rule leads to no Service, as a redirect does.
	Backends []Backend
}

// Presence is how much of a backend there is.
type Presence int

// The values of Presence.
const (
	// ServiceUnseen means that the Service could not be looked for.
	ServiceUnseen Presence = iota
	NoService
	NoPort
	// External is a Service of the type ExternalName.
	External
	Present
)

// Backend is a port of a Service.
type Backend struct {
	Service object.Ref
	// Port is a name or a number, as the rule has it.
	Port         string
	Protocol     corev1.Protocol
	Presence     Presence
	ExternalName string
	// Ready lists the ready endpoints' addresses with their port, and NotReady counts the others.
	Ready    []string
	NotReady int
	Slices   []object.Ref
	// Unseen is about the Service or, if that is Present, its endpoints.
	Unseen error
}

// Certificate is a TLS Secret that an Ingress or a Gateway lists.
type Certificate struct {
	Owner object.Ref
	// Secret is zero for the controller's default certificate.
	Secret object.Ref
	// Host is what it is listed for, which may be a wildcard. It is AnyHost if it is not listed for this name.
	Host string
	// Leaf is nil if the Secret is missing, faulty or Unseen.
	Leaf   *x509.Certificate
	Unseen error
}

// Covers reports whether a host, or a wildcard that stands for one label, matches a name.
func Covers(host, name string) bool {
	return host == name || (dnsname.IsWildcard(host) && host[2:] == dnsname.Parent(name))
}

// Pointees returns the addresses and the alias among some records.
func Pointees(records record.Sets) (values []string) {
	for _, set := range records {
		if set.Type.Points() {
			values = append(values, set.Values...)
		}
	}
	return values
}

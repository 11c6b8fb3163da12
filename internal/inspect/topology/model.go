// Package topology is a model of how requests enter a cluster: from each name, through DNS, a load balancer and a controller,
// to the endpoints. It is plain data, built with no I/O, and holds facts; doctor finds the faults in them.
// Ways, Verdict and Guards say who can get in, for every command that tells of that.
package topology

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/source"
)

// Step is one stage of a request, and names a link of explain.
type Step string

// The steps, in the order in which a request takes them.
const (
	StepClaim        Step = "claim"
	StepDNS          Step = "dns"
	StepRouter       Step = "router"
	StepLoadBalancer Step = "load-balancer"
	StepPolicy       Step = "policy"
	StepController   Step = "controller"
	StepRule         Step = "rule"
	StepCertificate  Step = "certificate"
	StepService      Step = "service"
	StepEndpoints    Step = "endpoints"
	StepProbe        Step = "probe"
)

// Model shares its EntryPoints and Balancers by pointer. Its methods fill caches, so only one goroutine may use it at a time.
type Model struct {
	// Names are sorted by host.
	Names       []*Name
	EntryPoints []*source.EntryPoint
	// Balancers are all that can be reached from outside, with a name or without.
	Balancers []*source.Balancer
	Targets   []Target
	// Workloads are all Deployments and DaemonSets, unless WorkloadsUnseen says why not.
	Workloads       []*routing.Workload
	WorkloadsUnseen error
	// Classes says which controller serves an Ingress.
	Classes routing.Classes

	byAddress map[string]*source.EntryPoint
	// partial says that the files ask for objects that they do not hold, which may claim any name.
	partial bool
	// directReturn is the platform.DirectReturn of any workload.
	directReturn string
	// providerID is that of a node, if one was read.
	providerID string
	// exposed holds, for a backend, the Services that take traffic from outside straight to the same port of its pods.
	exposed map[servedPort][]*source.Balancer
	// undated holds up to two of the Ingresses that have a rule and no age. It is filled when it is first needed.
	undated map[twinKey][]*Claim
	// direct holds each Balancer as an entry point of its own.
	direct map[*source.Balancer]*source.EntryPoint
	zones  map[object.Ref]*zone
	judge  *judge
}

// Name returns the Name with exactly this host, or nil.
func (m *Model) Name(host string) *Name {
	i, found := slices.BinarySearchFunc(m.Names, host, func(name *Name, host string) int { return strings.Compare(name.Host, host) })
	if found {
		return m.Names[i]
	}
	return nil
}

// Covering returns the Names of dnsname.Covering, as far as they exist.
func (m *Model) Covering(host string) (names []*Name) {
	for one := range dnsname.Covering(host) {
		if name := m.Name(one); name != nil {
			names = append(names, name)
		}
	}
	return names
}

// EntryPointAt returns a controller that has an address, or nil.
func (m *Model) EntryPointAt(address string) *source.EntryPoint { return m.byAddress[address] }

// Name is a host that an object claims or a DNSTarget holds.
type Name struct {
	// Host is canonical. It may be a wildcard, or dnsname.AnyHost.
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
	// Copy is true if the records only repeat a wildcard's.
	Copy bool
	// Unseen, when set, is why the backend was not read. State and Does are then empty.
	Unseen error
}

// Claim is what one object says about one name.
type Claim struct {
	source.Route

	Object object.Ref
	// Created is in Unix seconds.
	Created int64
	// Mirrorable says that a Router can mirror an object of this kind.
	Mirrorable bool
	// Frontends stand before the EntryPoint, for an Ingress that a Router mirrors.
	Frontends       []Frontend
	FrontendsUnseen error

	// ingress is the object if it is an Ingress, and servers are then the engines that serve it.
	ingress *networkingv1.Ingress
	servers []*server
	// doubt is why the name may point elsewhere than its Addresses say.
	doubt string
}

// Target is a DNSTarget's plan.
type Target struct {
	Ref object.Ref
	// Domains are canonical.
	Domains []string
	DryRun  bool
	// Builtin is true if the operator itself answers.
	Builtin bool
	Zone    backend.Zone
	Lines   []plan.Line
	// Others are the records at names that it neither claims nor owns.
	Others map[string]record.Sets
	// Unserved are the names that are saved and not served.
	Unserved []string
	// Unreadable says which of its sources are unknown.
	Unreadable []string
	// Failure is why its backend could not be read, or ErrOffline.
	Failure error
}

// Destinations returns the addresses and the alias among some records.
func Destinations(records record.Sets) (values []string) {
	for _, set := range records {
		if set.Type.Points() {
			values = append(values, set.Values...)
		}
	}
	return values
}

package source

import (
	"crypto/x509"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// Route is what one object does with the requests for one host.
type Route struct {
	// Host is canonical. It may be a wildcard, or dnsname.AnyHost.
	Host string
	// OneLabelWildcard says that a wildcard in Host stands for exactly one label, and not for any number.
	OneLabelWildcard bool
	// HostOrder says how its rules stand to those of other hosts that cover a request's.
	HostOrder HostOrder
	// Addresses are where the object asks the name to point: its target annotation, or else its status.
	Addresses []string
	// NoRecord says that the object does not ask DNS for this name.
	NoRecord bool
	// AliasOf is the host that an annotation makes this name stand for.
	AliasOf string

	// EntryPoint is nil for an object that only makes records, unless those lead to a Balancer.
	EntryPoint *EntryPoint
	// Listeners are those of the EntryPoint that are for the name, if it has listeners.
	Listeners []Listener
	// TargetPorts are the ports of the controller's pods on which it is served. It is empty for all, or if they are not known.
	TargetPorts []int32
	// Public, if set, is a clause that names a setting by which the object is on the internet.
	Public string
	// Refusal is why the EntryPoint does not take the route.
	Refusal string

	// PassesTLS says that the controller is asked to leave TLS to the pods.
	PassesTLS bool
	// EndsTLS says that the controller ends TLS although the rules do not look into requests.
	EndsTLS bool

	Rules        []Rule
	Certificates []Certificate
}

// HostOrder is how a controller chooses among the hosts that cover a name.
type HostOrder int

// The values of HostOrder.
const (
	// NearestFirst tries a wildcard's rules when none of a nearer host takes the request.
	NearestFirst HostOrder = iota
	// NearestOnly tries only the rules of the nearest host.
	NearestOnly
	// RankOnly gives the host no weight.
	RankOnly
)

// Matches reports whether the route is for a name.
func (r *Route) Matches(name string) bool {
	if r.OneLabelWildcard {
		return dnsname.CoversOneLabel(r.Host, name)
	}
	return dnsname.CoversDeeply(r.Host, name)
}

// Routes collects the routes of one object by host.
type Routes map[string]*Route

// For returns the route for a canonical host. If there is none yet, it adds a copy of common.
func (r Routes) For(host string, common Route) *Route {
	if r[host] == nil {
		common.Host = host
		r[host] = new(common)
	}
	return r[host]
}

// Sorted returns the routes in the order of their hosts.
func (r Routes) Sorted() []Route {
	sorted := make([]Route, 0, len(r))
	for _, host := range slices.Sorted(maps.Keys(r)) {
		sorted = append(sorted, *r[host])
	}
	return sorted
}

// Listener is a port of a controller, as one route finds it.
type Listener struct {
	// Protocol is HTTP, HTTPS, TLS, TCP or UDP.
	Protocol string
	Port     int32
	// Except holds the hosts of more specific listeners on the port, whose requests never reach this one.
	Except []string
	// Refusal is why it does not take routes from this one's namespace. Unseen is why that is not known.
	Refusal string
	Unseen  error
	// Fault is what the Gateway's status says is wrong with it.
	Fault string
}

// Isolate fills Except, given the listener's own host and those of all that share its port. It reports whether requests
// for a route's host can still reach the listener.
func (l *Listener) Isolate(own string, peers []string, host string) (reached bool) {
	reached = true
	for _, peer := range peers {
		if _, overlap := dnsname.Intersect(peer, host); overlap && peer != own && dnsname.CoversDeeply(own, peer) {
			l.Except, reached = append(l.Except, peer), reached && !dnsname.CoversDeeply(peer, host)
		}
	}
	return reached
}

// PathType has the values of an Ingress's pathType, and more.
type PathType string

// The values of PathType.
const (
	Exact  PathType = "Exact"
	Prefix PathType = "Prefix"
	// ImplementationSpecific means what its controller makes of it.
	ImplementationSpecific PathType = "ImplementationSpecific"
	RegularExpression      PathType = "RegularExpression"
	// Expression leaves the path to the rule's Conditions. Its Path is only shown.
	Expression PathType = "Expression"
	// Default is an Ingress's default backend.
	Default PathType = "Default"
	// Connection is a rule that does not look into requests.
	Connection PathType = "Connection"
)

// PrefixStem returns a Prefix without its final slashes, which take no part in matching.
func PrefixStem(prefix string) string { return strings.TrimRight(prefix, "/") }

// PrefixTakes reports whether a path is a Prefix, or below it.
func PrefixTakes(prefix, path string) bool {
	rest, begins := strings.CutPrefix(path, PrefixStem(prefix))
	return begins && (rest == "" || rest[0] == '/')
}

// Rule sends some requests on.
type Rule struct {
	Type PathType
	Path string
	// Alternatives are the paths, prefixes and regular expressions that an Expression tests for, as they are written.
	Alternatives []string `json:"-"`
	// Ports, if set, are those of the route's listeners on which it counts.
	Ports []int32
	// Conditions must all hold, beside the path.
	Conditions []Condition `json:"-"`
	// Rank orders the rules of one entry point that take a request: the greatest wins, as slices.Compare has it, and then the
	// oldest object's first rule. Without it, a rule ranks as the Ingress API says.
	Rank []int
	// Conditional is true if the rule takes only some requests, by something that its Conditions do not tell, as a canary's does.
	Conditional bool
	// Guards are those that its object asks for, with InForce as the controller alone has it. Whether the controller sees
	// the client's address is judged by the topology, which also adds those that an engine's model shows.
	Guards []Guard
	// LoosePattern says that a RegularExpression ignores case and need match only the start of a path, as in ingress-nginx.
	LoosePattern bool
	// GRPC says that a Connection rule is served over HTTP, so that TLS ends at the controller.
	GRPC bool
	// Redirect is where clients are sent, in place of the Backends. Location, if set, gives it for one request.
	Redirect string
	Location func(Request) string `json:"-"`
	// Fault says why the controller answers with an error, as in "has no backend".
	Fault string
	// Dropped says why the controller leaves the rule out, and LocksOut why its guards let nobody in. Unseen is why neither is known.
	Dropped, LocksOut string
	Unseen            error
	// SomeClients says that the clients whom its allow-list leaves out go on to the next rule.
	SomeClients bool
	// Lane, if set, is shared by all rules that are offered the same requests, of any kind and entry point. Among those of one Rank
	// the controller chooses by chance. TakesAll says that the rule leaves none of them, for its host, to another.
	Lane     string
	TakesAll bool
	// Unchecked are what else the rule does, as in "needs the subset v2".
	Unchecked []string
	// Elsewhere names what it leads to that is no known port of a Service. LeadElsewhere adds to it.
	Elsewhere []string
	// Backends is empty if the rule leads to no Service, as a redirect does.
	Backends []Backend
}

// WrittenPaths returns the paths or patterns of a rule that chooses by path.
func (r *Rule) WrittenPaths() []string {
	if r.Type == Expression && len(r.Alternatives) > 0 {
		return r.Alternatives
	}
	if r.Type == Expression || r.Path == "" {
		return []string{"/"}
	}
	return []string{r.Path}
}

// LeadElsewhere notes a destination that cannot be checked.
func (r *Rule) LeadElsewhere(destination string) {
	r.Elsewhere, r.Unchecked = AppendNew(r.Elsewhere, destination), AppendNew(r.Unchecked, "leads to "+destination)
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

// BackendRef names a port of a Service, by its name or its number.
type BackendRef struct {
	Service    object.Ref
	PortName   string
	PortNumber int32
	Protocol   corev1.Protocol
}

// Backend is a port of a Service, as it was found.
type Backend struct {
	Service object.Ref
	// Port is a name or a number, as the rule has it.
	Port     string
	Protocol corev1.Protocol
	Presence Presence
	// Refusal is why the controller does not use it. Service may then be of another kind.
	Refusal      string
	ExternalName string
	// Ready lists the ready endpoints' addresses with their port, and NotReady counts the others.
	Ready    []string
	NotReady int
	Slices   []object.Ref
	// Unseen is about the Service or, if that is Present, its endpoints.
	Unseen error
}

// CertificateRef names a TLS Secret, and the hosts that it is listed for. Secret has no name for the controller's default certificate.
type CertificateRef struct {
	Secret object.Ref
	Hosts  []string
	// ShortKeys says that the Secret may have cert and key in place of tls.crt and tls.key.
	ShortKeys bool
	// Inline is a PEM chain that the object holds itself. Secret then names that object.
	Inline string
}

// Certificate is a TLS Secret that an object lists, as it was found.
type Certificate struct {
	Owner object.Ref
	// Secret is zero for the controller's default certificate.
	Secret object.Ref
	// Host is what it is listed for, which may be a wildcard. It is dnsname.AnyHost if it is not listed for this name.
	Host string
	// Leaf is nil if the Secret is missing, faulty or Unseen.
	Leaf   *x509.Certificate
	Unseen error
}

// Covers reports whether the certificate was read, and is valid for a host.
func (c Certificate) Covers(host string) bool {
	return c.Leaf != nil && c.Leaf.VerifyHostname(host) == nil
}

package backend

import (
	"context"
	"net"
	"net/http"
	"sync"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/remote"
)

// Descriptor is all that the rest of Portico knows of one kind of backend. Package connect has the table of them.
type Descriptor struct {
	// Field is the backend's field in a DNSTarget's spec.
	Field string
	// Selected reports whether that field is set. Resolve and Place are called only if it is.
	Selected func(spec *v1alpha1.DNSTargetSpec) bool
	// Resolve looks up the Secrets and Routers that the field refers to.
	Resolve func(spec *v1alpha1.DNSTargetSpec, references References) (Config, error)
	// Place returns the same text for targets that share their records. It needs no credential, and does no I/O.
	// If the spec can say where the backend is dialled, that URL or host is the first word.
	Place func(spec *v1alpha1.DNSTargetSpec, references References) string
	// Zone says whether its records are all that answers for its domains.
	Zone Zone
	// Forwards, when set, reports whether a spec may lead to a server that passes queries on. It then has NoZone.
	Forwards func(spec *v1alpha1.DNSTargetSpec) bool
	// Variants are the systems that the field can lead to.
	Variants []Variant
}

// Zone says what a backend answers for a name in its domains that it has no record of.
type Zone int

// The values of Zone.
const (
	// NoZone is for a backend that may pass the query on, as a resolver does.
	NoZone Zone = iota
	// StrictZone answers as RFC 4592 says.
	StrictZone
	// LooseZone does too, but a wildcard may answer for a name that only has records below it.
	LooseZone
)

// Variant is one row of the support matrix, and one run of the conformance suite.
type Variant struct {
	Name string
	// Page is its file in docs/backends.
	Page string
	// Marks says where it stores ownership marks.
	Marks string
	// Capabilities are those of the system's current release.
	Capabilities record.Capabilities
}

// References looks up the objects that a DNSTarget refers to.
type References interface {
	// Credential returns one value of a Secret.
	Credential(ref v1alpha1.SecretRef, key string) (string, error)
	Router(name string) (*v1alpha1.Router, error)
	// Endpoint returns a Router's address and login.
	Endpoint(router *v1alpha1.Router) (remote.Endpoint, error)
}

// Config is plain data that holds all that is needed to reach a backend, credentials included.
// While two values are deeply equal, a backend that was opened from one serves for the other.
type Config interface {
	// Open does no I/O.
	Open(env Env, scope Scope) (Backend, error)
}

// Dial is like net.Dialer's DialContext.
type Dial func(ctx context.Context, network, address string) (net.Conn, error)

// Env is what the process lends to its backends.
type Env struct {
	Limiters *remote.Limiters
	// Transport, when set, carries the calls to HTTP APIs in place of the network. Firewalls use that of Limiters.
	Transport http.RoundTripper
	// Dial, when set, makes the connections to name servers in place of the network.
	Dial Dial
	// Builtin returns one target's view of the records that the process serves itself.
	Builtin func(scope Scope, upstreams ...string) Backend
	// BuiltinDown, when set, says why the process answers no queries.
	BuiltinDown error
	// Ledgers holds the marks of backends that store none. Place picks this backend's: it is the Descriptor's Field, a space, and its Place.
	Ledgers state.Store
	Place   string
	// Kept holds what outlasts a backend, for as long as the process runs.
	Kept *sync.Map
}

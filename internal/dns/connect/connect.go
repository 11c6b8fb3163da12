// Package connect has the table of backends, and opens the one that a DNSTarget names.
package connect

import (
	"cmp"
	"net/http"
	"strings"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/adguard"
	"github.com/portico-k8s/portico/internal/dns/backend/azure"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin"
	"github.com/portico-k8s/portico/internal/dns/backend/cloudflare"
	"github.com/portico-k8s/portico/internal/dns/backend/firewall"
	"github.com/portico-k8s/portico/internal/dns/backend/google"
	"github.com/portico-k8s/portico/internal/dns/backend/pihole"
	"github.com/portico-k8s/portico/internal/dns/backend/rfc2136"
	"github.com/portico-k8s/portico/internal/dns/backend/route53"
	"github.com/portico-k8s/portico/internal/dns/backend/unifi"
	"github.com/portico-k8s/portico/internal/dns/backend/webhook"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

// backends has one line for each backend field of a DNSTarget's spec.
var backends = []backend.Descriptor{
	firewall.Descriptor,
	rfc2136.Descriptor,
	cloudflare.Descriptor,
	route53.Descriptor,
	azure.Descriptor,
	google.Descriptor,
	webhook.Descriptor,
	pihole.Descriptor,
	adguard.Descriptor,
	unifi.Descriptor,
	builtin.Descriptor,
}

func descriptorOf(spec *v1alpha1.DNSTargetSpec) (backend.Descriptor, bool) {
	for _, descriptor := range backends {
		if descriptor.Selected(spec) {
			return descriptor, true
		}
	}
	return backend.Descriptor{}, false
}

// ZoneOf returns the Zone of a DNSTarget's backend.
func ZoneOf(spec *v1alpha1.DNSTargetSpec) backend.Zone {
	descriptor, _ := descriptorOf(spec) // The zero one has NoZone.
	if descriptor.Forwards != nil && descriptor.Forwards(spec) {
		return backend.NoZone
	}
	return descriptor.Zone
}

// Shared is what all backends of one process have in common.
type Shared struct {
	Limiters *remote.Limiters
	// Transport, when set, carries the calls to HTTP APIs in place of the network. Firewalls use that of Limiters.
	Transport http.RoundTripper
	// Dial, when set, makes the connections to name servers in place of the network.
	Dial    backend.Dial
	Builtin *builtin.Storage
	// BuiltinDown, when set, says why this process answers no queries.
	BuiltinDown error
	// Ledgers holds the marks of backends that store none.
	Ledgers state.Store
	// Objects reads the cluster or the files, with no cache. It is nil in an operator that follows files.
	Objects client.Reader
	// Operator is set only in a command that reads a cluster.
	Operator Operator
	// Kept holds what outlasts a backend, such as a refused login. Without it, each backend keeps its own.
	Kept *sync.Map
}

// Access opens a backend. While two values are deeply equal, a backend that was opened from one serves for the other.
type Access interface {
	Open(shared *Shared, scope backend.Scope) (backend.Backend, error)
}

type access struct {
	config backend.Config
	place  Place
}

func (a access) Open(shared *Shared, scope backend.Scope) (backend.Backend, error) {
	env := backend.Env{Limiters: shared.Limiters, Transport: shared.Transport, Builtin: shared.Builtin.Backend, BuiltinDown: shared.BuiltinDown}
	env.Ledgers, env.Place, env.Kept = shared.Ledgers, a.place.Kind+" "+a.place.Where, cmp.Or(shared.Kept, &sync.Map{})
	env.Dial = shared.Dial
	return a.config.Open(env, scope)
}

// Resolve looks up what a DNSTarget's backend refers to.
func Resolve(target *v1alpha1.DNSTarget, references backend.References) (Access, error) {
	descriptor, found := descriptorOf(&target.Spec)
	if !found {
		return nil, fault.New(fault.InvalidSpec, "the spec names no backend that this version of Portico knows; upgrade Portico")
	}
	config, err := descriptor.Resolve(&target.Spec, references)
	if err != nil {
		return nil, err
	}
	return access{config, PlaceOf(target, references)}, nil
}

// Place says where a DNSTarget writes. Targets with equal places share their records.
type Place struct {
	// Kind is the backend's field in the spec.
	Kind  string
	Where string
}

// Address returns the URL or the host at which the backend is dialled, if it has one.
func (p Place) Address() string {
	address, _, _ := strings.Cut(p.Where, " ")
	return address
}

// PlaceOf needs no credential, and does no I/O. It returns the zero Place for a backend that is not in the table.
func PlaceOf(target *v1alpha1.DNSTarget, references backend.References) Place {
	descriptor, found := descriptorOf(&target.Spec)
	if !found {
		return Place{}
	}
	return Place{Kind: descriptor.Field, Where: descriptor.Place(&target.Spec, references)}
}

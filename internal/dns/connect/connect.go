// Package connect makes the backend that a DNSTarget names.
package connect

import (
	"net"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin"
	"github.com/portico-k8s/portico/internal/dns/backend/rfc2136"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/catalog"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

// Shared is what all backends of one process have in common.
type Shared struct {
	Gates   *remote.Gates
	Builtin *builtin.Storage
	// BuiltinDown, when set, says why this process answers no queries.
	BuiltinDown error
	// Objects reads the cluster or the files, with no cache. It is nil in an operator that follows files.
	Objects client.Reader
}

// Access is plain data that holds all that is needed to reach a backend, credentials included.
// While two values are deeply equal, a backend that was opened from one serves for the other.
type Access interface {
	Open(shared *Shared, scope backend.Scope) (backend.Backend, error)
}

// Resolve looks up what a DNSTarget's backend refers to.
func Resolve(target *v1alpha1.DNSTarget, objects *catalog.Catalog) (Access, error) {
	switch spec := target.Spec; {
	case spec.Router != nil:
		return resolveRouter(spec.Router, objects)
	case spec.RFC2136 != nil:
		access := rfc2136Access{Server: spec.RFC2136.Server}
		var err error
		if tsig := spec.RFC2136.TSIG; tsig != nil {
			access.KeyName, access.Algorithm = tsig.KeyName, tsig.Algorithm
			access.Secret, err = objects.Credential(tsig.SecretRef, "secret")
		}
		return access, err
	case spec.Cloudflare != nil:
		return resolveCloudflare(spec.Cloudflare, objects)
	case spec.Webhook != nil:
		return resolveWebhook(spec.Webhook), nil
	case spec.Builtin != nil:
		return builtinAccess{}, nil
	}
	return nil, fault.New(fault.InvalidSpec, "the spec names no backend that this version of Portico knows; upgrade Portico")
}

// Place says where a DNSTarget writes. Targets with equal places share their records.
type Place struct {
	// Kind is the backend's field in the spec.
	Kind  string
	Where string
}

// PlaceOf needs no credential. It sees through different spellings only as far as it can without I/O.
func PlaceOf(target *v1alpha1.DNSTarget, objects *catalog.Catalog) Place {
	switch spec := target.Spec; {
	case spec.Router != nil:
		where := spec.Router.Name
		if firewall := objects.Routers[where]; firewall != nil {
			where = strings.ToLower(strings.TrimRight(firewall.Spec.Endpoint().URL, "/"))
		}
		return Place{"router", where + " " + string(spec.Router.Service)}
	case spec.RFC2136 != nil:
		where := spec.RFC2136.Server
		if host, port, err := net.SplitHostPort(where); err == nil && port == "53" {
			where = host
		}
		if spec.RFC2136.TSIG != nil { // BIND picks the view by key.
			where += " " + spec.RFC2136.TSIG.KeyName
		}
		return Place{"rfc2136", dnsname.Fold(where)}
	case spec.Cloudflare != nil:
		return cloudflarePlace(spec.Cloudflare)
	case spec.Webhook != nil:
		return Place{"webhook", urlPlace(resolveWebhook(spec.Webhook).URL)}
	}
	return Place{Kind: "builtin"}
}

type builtinAccess struct{}

func (builtinAccess) Open(shared *Shared, scope backend.Scope) (backend.Backend, error) {
	if shared.BuiltinDown != nil {
		return nil, &fault.Error{Reason: fault.NotServed, Err: shared.BuiltinDown}
	}
	return shared.Builtin.Backend(scope), nil
}

type rfc2136Access rfc2136.Config

func (a rfc2136Access) Open(_ *Shared, scope backend.Scope) (backend.Backend, error) {
	return rfc2136.New(rfc2136.Config(a), scope)
}

package connect

import (
	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/opnsense"
	"github.com/portico-k8s/portico/internal/dns/backend/pfsense"
	"github.com/portico-k8s/portico/internal/kube/catalog"
	"github.com/portico-k8s/portico/internal/remote"
	opnsenseapi "github.com/portico-k8s/portico/internal/remote/opnsense"
	pfsenseapi "github.com/portico-k8s/portico/internal/remote/pfsense"
)

func resolveRouter(spec *v1alpha1.RouterBackend, objects *catalog.Catalog) (Access, error) {
	firewall, err := objects.Router(spec.Name)
	if err != nil {
		return nil, err
	}
	endpoint, err := objects.Endpoint(firewall)
	if firewall.Spec.OPNsense != nil {
		return opnsenseAccess{endpoint, spec.Service}, err
	}
	return pfsenseAccess{endpoint, spec.Service}, err
}

type pfsenseAccess struct {
	endpoint remote.Endpoint
	service  v1alpha1.RouterService
}

func (a pfsenseAccess) Open(shared *Shared, _ backend.Scope) (backend.Backend, error) {
	client, err := pfsenseapi.NewClient(a.endpoint, shared.Gates)
	if err != nil {
		return nil, err
	}
	if a.service == v1alpha1.RouterServiceForwarder {
		return pfsense.New(client, pfsense.Forwarder), nil
	}
	return pfsense.New(client, pfsense.Resolver), nil
}

type opnsenseAccess struct {
	endpoint remote.Endpoint
	service  v1alpha1.RouterService
}

func (a opnsenseAccess) Open(shared *Shared, _ backend.Scope) (backend.Backend, error) {
	client, err := opnsenseapi.NewClient(a.endpoint, shared.Gates)
	if err != nil {
		return nil, err
	}
	if a.service == v1alpha1.RouterServiceForwarder {
		return opnsense.New(client, opnsense.Forwarder), nil
	}
	return opnsense.New(client, opnsense.Resolver), nil
}

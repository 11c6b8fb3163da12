// Package firewall is the backend of spec.router. The Router that it names decides between packages pfsense and opnsense.
package firewall

import (
	"cmp"
	"slices"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/opnsense"
	"github.com/portico-k8s/portico/internal/dns/backend/pfsense"
	"github.com/portico-k8s/portico/internal/remote"
)

// Descriptor is the backend of spec.router.
var Descriptor = backend.Descriptor{
	Field:    "router",
	Selected: func(spec *v1alpha1.DNSTargetSpec) bool { return spec.Router != nil },
	Resolve:  resolve,
	Place:    place,
	Variants: slices.Concat(pfsense.Variants, opnsense.Variants),
}

func resolve(spec *v1alpha1.DNSTargetSpec, references backend.References) (backend.Config, error) {
	router, err := references.Router(spec.Router.Name)
	if err != nil {
		return nil, err
	}
	endpoint, err := references.Endpoint(router)
	service := cmp.Or(spec.Router.Service, v1alpha1.RouterServiceResolver)
	if router.Spec.OPNsense != nil {
		return opnsense.Config{Endpoint: endpoint, Service: service}, err
	}
	return pfsense.Config{Endpoint: endpoint, Service: service}, err
}

// place sees that two Routers with one URL are one firewall. A missing Router is known by its name.
func place(spec *v1alpha1.DNSTargetSpec, references backend.References) string {
	where := spec.Router.Name
	if router, err := references.Router(where); err == nil {
		where = remote.PlaceOf(router.Spec.Endpoint().URL, router.Spec.Endpoint().URLPathSecretRef)
	}
	return where + " " + string(spec.Router.Service)
}

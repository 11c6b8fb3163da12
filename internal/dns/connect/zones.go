package connect

import (
	"context"
	"errors"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
)

// ListZones asks the backend of a DNSTarget, which need not have domains yet.
func ListZones(ctx context.Context, target *v1alpha1.DNSTarget, references backend.References) ([]backend.HostedZone, error) {
	access, err := Resolve(target, references)
	if err != nil {
		return nil, err
	}
	opened, err := access.Open(&Shared{}, backend.Scope{Target: target.Name})
	if err != nil {
		return nil, err
	}
	lister, lists := opened.(backend.ZoneLister)
	if !lists {
		return nil, errors.New("this backend cannot list its zones")
	}
	return lister.Zones(ctx)
}

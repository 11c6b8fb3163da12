package google

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

type managedZone struct {
	ID, Name, DNSName, Visibility string
	PrivateVisibilityConfig       struct{ Networks, GKEClusters []network }
	// A zone with one of these takes its answers from elsewhere.
	ForwardingConfig, PeeringConfig, ServiceDirectoryConfig, ReverseLookupConfig *struct{}
}

// network is a VPC network or a GKE cluster.
type network struct{ NetworkURL, GKEClusterName string }

func (z managedZone) holdsRecords() bool {
	return cmp.Or(z.ForwardingConfig, z.PeeringConfig, z.ServiceDirectoryConfig, z.ReverseLookupConfig) == nil
}

// networks are those that see a private zone.
func (z managedZone) networks() []network {
	return slices.Concat(z.PrivateVisibilityConfig.Networks, z.PrivateVisibilityConfig.GKEClusters)
}

func (c *client) admits(z managedZone) bool {
	named := len(c.spec.ZoneIDs) == 0 || slices.Contains(c.spec.ZoneIDs, z.Name) || slices.Contains(c.spec.ZoneIDs, z.ID)
	return named && z.holdsRecords() && cmp.Or(z.Visibility, "public") == visibility(c.spec)
}

func (c *client) Zones(ctx context.Context, page string) (zones []backend.HostedZone, next string, err error) {
	const purpose = "list the project's zones"
	var listed struct {
		Kind, NextPageToken string
		ManagedZones        []managedZone
	}
	if err := c.call(ctx, purpose, "", page, nil, &listed); err != nil {
		return nil, "", err
	}
	if listed.ManagedZones == nil && listed.Kind != "dns#managedZonesListResponse" {
		return nil, "", c.badReply(purpose)
	}
	if page == "" {
		c.zones = nil
	}
	for _, z := range listed.ManagedZones {
		z.DNSName = dnsname.Fold(z.DNSName)
		if c.zones = append(c.zones, z); c.admits(z) {
			zones = append(zones, backend.HostedZone{Name: z.DNSName, ID: z.Name})
		}
	}
	return zones, listed.NextPageToken, nil
}

// cuts returns the parts of a private zone that none of its networks sees, since each asks the closest of its zones.
func (c *client) cuts(zone backend.HostedZone) record.Cuts {
	own := c.zones[slices.IndexFunc(c.zones, func(z managedZone) bool { return z.Name == zone.ID })]
	below := slices.DeleteFunc(slices.Clone(c.zones), func(z managedZone) bool {
		return c.admits(z) || z.DNSName == zone.Name || !dnsname.Within(z.DNSName, zone.Name)
	})
	cuts := record.Cuts{}
	for _, hider := range below {
		seeing := slices.DeleteFunc(own.networks(), func(one network) bool {
			return slices.ContainsFunc(below, func(z managedZone) bool {
				return dnsname.Within(hider.DNSName, z.DNSName) && slices.Contains(z.networks(), one)
			})
		})
		if len(seeing) == 0 && slices.ContainsFunc(own.networks(), func(one network) bool { return slices.Contains(hider.networks(), one) }) {
			cuts[hider.DNSName] = fmt.Sprintf("the networks of the zone %s get %s from the zone %s; publish it where that one takes its answers from",
				zone.ID, hider.DNSName, hider.Name)
		}
	}
	return cuts
}

package cloudflare

import (
	"context"
	"maps"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

func (a *account) Read(ctx context.Context) (backend.Snapshot, error) {
	listed, err := a.client.zones(ctx)
	if err != nil {
		return backend.Snapshot{}, err
	}
	zones := relevant(listed, a.scope.Readable())
	names := slices.Sorted(maps.Keys(zones))
	required := map[string]bool{}
	for _, domain := range a.scope.Domains {
		home, found := dnsname.Enclosing(domain, names)
		if !found {
			return backend.Snapshot{}, fault.New(fault.ZoneNotFound,
				"none of the token's zones holds %s; add the zone to the token's zone resources, or correct spec.domains", domain)
		}
		required[home] = true
	}

	snapshot := backend.Snapshot{Cuts: record.Cuts{}}
	for _, name := range names {
		z := zones[name]
		read, err := a.readZone(ctx, z)
		if isDenial(err) && !required[name] {
			z.denial = err
			zones[name], snapshot.Cuts[name] = z, err.Error()
			continue
		} else if err != nil {
			return backend.Snapshot{}, err
		}
		snapshot.Cuts.AddZone(name, read.cuts, names)
		for host := range read.entries {
			// What a parent holds below a child zone is not served.
			if home, _ := dnsname.Enclosing(host, names); home == name {
				snapshot.Entries = append(snapshot.Entries, read.entry(host))
			}
		}
	}
	a.zones = zones
	return snapshot, nil
}

// relevant returns the zones that hold a domain or lie within one. A zone that is not active yet
// can be filled, but takes no name from an active one.
func relevant(listed []zone, domains []string) map[string]zone {
	served := map[string]zone{}
	for _, z := range listed {
		if z.active() || !slices.ContainsFunc(listed, func(other zone) bool { return other.active() && dnsname.Within(z.Name, other.Name) }) {
			served[z.Name] = z
		}
	}
	zones := map[string]zone{}
	for name, z := range served {
		if _, within := dnsname.Enclosing(name, domains); within {
			zones[name] = z
		}
	}
	names := slices.Collect(maps.Keys(served))
	for _, domain := range domains {
		if home, found := dnsname.Enclosing(domain, names); found {
			zones[home] = served[home]
		}
	}
	return zones
}

// Zones implements backend.ZoneLister.
func (a *account) Zones(ctx context.Context) ([]backend.HostedZone, error) {
	listed, err := a.client.zones(ctx)
	if err != nil {
		return nil, err
	}
	zones := make([]backend.HostedZone, len(listed))
	for i, z := range listed {
		zones[i] = backend.HostedZone{Name: z.Name, ID: z.ID}
	}
	return zones, nil
}

package hosted

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// Zones implements backend.ZoneLister.
func (b *Backend[N]) Zones(ctx context.Context) ([]backend.HostedZone, error) {
	var zones []backend.HostedZone
	err := list(ctx, b.api.Zones,
		func(page string) ([]backend.HostedZone, string, error) { return b.api.Client.Zones(ctx, page) },
		func(z backend.HostedZone) { zones = append(zones, z) })
	if err != nil {
		return nil, err
	}
	return zones, nil
}

// Read implements backend.Backend. A zone within a domain that cannot be read holds up only its own names.
func (b *Backend[N]) Read(ctx context.Context) (backend.Snapshot, error) {
	listed, err := b.Zones(ctx)
	if err != nil {
		return backend.Snapshot{}, err
	}
	namesakes := relevant(listed, b.scope.Readable())
	names := slices.Sorted(maps.Keys(namesakes))
	required, err := b.required(names)
	if err != nil {
		return backend.Snapshot{}, err
	}
	snapshot := backend.Snapshot{Cuts: record.Cuts{}}
	for _, domain := range b.scope.Domains {
		if _, found := dnsname.Enclosing(domain, names); !found {
			snapshot.Cuts[domain] = b.noZone(domain).Error()
		}
	}
	zones := map[string]*zone[N]{}
	for _, name := range names {
		z := &zone[N]{HostedZone: namesakes[name][0], unusable: b.ambiguity(namesakes[name])}
		zones[name] = z
		if z.unusable == nil {
			entries, err := b.readZone(ctx, z, names)
			if err != nil && !isDenial(err) {
				return backend.Snapshot{}, err
			}
			snapshot.Entries, z.unusable = append(snapshot.Entries, entries...), err
		}
		switch {
		case z.unusable == nil:
			snapshot.Cuts.AddZone(name, z.cuts, names)
		case required[name]:
			return backend.Snapshot{}, z.unusable
		default:
			snapshot.Cuts[name] = z.unusable.Error()
		}
	}
	b.zones, b.zoneNames = zones, names
	return snapshot, nil
}

// relevant returns, by name, the zones that hold a domain or lie within one.
func relevant(listed []backend.HostedZone, domains []string) map[string][]backend.HostedZone {
	byName := map[string][]backend.HostedZone{}
	for _, z := range listed {
		byName[z.Name] = append(byName[z.Name], z)
	}
	names := slices.Collect(maps.Keys(byName))
	homes := map[string]bool{}
	for _, domain := range domains {
		home, found := dnsname.Enclosing(domain, names)
		homes[home] = homes[home] || found
	}
	maps.DeleteFunc(byName, func(name string, _ []backend.HostedZone) bool {
		_, within := dnsname.Enclosing(name, domains)
		return !within && !homes[name]
	})
	return byName
}

// required returns the zones without which a Read fails: that of each domain, or if it has none, those within it.
func (b *Backend[N]) required(names []string) (map[string]bool, error) {
	required := map[string]bool{}
	for _, domain := range b.scope.Domains {
		homes := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !dnsname.Within(name, domain) })
		if home, found := dnsname.Enclosing(domain, names); found {
			homes = []string{home}
		}
		if len(homes) == 0 {
			return nil, b.noZone(domain)
		}
		for _, home := range homes {
			required[home] = true
		}
	}
	return required, nil
}

func (b *Backend[N]) noZone(name string) error {
	return fault.New(fault.ZoneNotFound, "none of %s holds %s; create the zone, or correct spec.domains or spec.%s", b.api.Zones, name, b.api.Field)
}

func (b *Backend[N]) ambiguity(namesakes []backend.HostedZone) error {
	if len(namesakes) == 1 {
		return nil
	}
	ids := make([]string, len(namesakes))
	for i, z := range namesakes {
		ids[i] = z.ID
	}
	slices.Sort(ids)
	return fault.New(fault.InvalidSpec, "%d of %s are named %s (%.300s); name one of them in spec.%s.zoneIDs",
		len(ids), b.api.Zones, namesakes[0].Name, strings.Join(ids, ", "), b.api.Field)
}

package builtin

import (
	"context"
	"maps"
	"slices"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// assignment is what the zones document is to say of one DNSTarget.
type assignment struct {
	target             string
	domains, upstreams []string
}

func (a assignment) isIn(stored content) bool {
	_, changed := assignZones(stored.Zones, a.target, a.domains)
	return !changed && stored.Upstreams.has(a.target, a.domains, a.upstreams)
}

func (a assignment) check() error {
	for _, domain := range a.domains {
		if err := dnsname.CheckCanonical(domain); err != nil {
			return fault.New(fault.InvalidSpec, "a domain cannot be a zone: %w", err)
		}
	}
	return nil
}

// isApex reports whether a name is a zone once the assignment is stored.
func (a assignment) isApex(zones map[string][]string, name string) bool {
	return slices.Contains(a.domains, name) || slices.ContainsFunc(zones[name], func(target string) bool { return target != a.target })
}

// storeZones makes the assignments with one Put. It writes nothing if they are stored already.
func (s *Storage) storeZones(ctx context.Context, assignments ...assignment) error {
	next, err := s.open(zonesDocument)
	if err != nil {
		return err
	}
	changed := false
	for _, one := range assignments {
		if one.isIn(next) {
			continue
		}
		if err := one.check(); err != nil {
			return err
		}
		next.Zones, _ = assignZones(next.Zones, one.target, one.domains)
		next.Upstreams, changed = next.Upstreams.assign(next.Zones, one.target, one.upstreams), true
	}
	if !changed {
		return nil
	}
	s.pruneZones(next.Zones)
	maps.DeleteFunc(next.Upstreams, func(zone string, _ map[string][]string) bool {
		_, kept := next.Zones[zone]
		return !kept
	})
	return s.put(ctx, zonesDocument, membersOf(next.Zones), next.Upstreams, nil)
}

func assignZones(stored map[string][]string, target string, domains []string) (zones map[string][]string, changed bool) {
	zones = maps.Clone(stored)
	for zone, targets := range stored {
		if slices.Contains(targets, target) && !slices.Contains(domains, zone) {
			zones[zone] = slices.DeleteFunc(slices.Clone(targets), func(other string) bool { return other == target })
			changed = true
		}
	}
	for _, domain := range domains {
		if !slices.Contains(zones[domain], target) {
			zones[domain] = slices.Sorted(slices.Values(append([]string{target}, zones[domain]...)))
			changed = true
		}
	}
	return zones, changed
}

// pruneZones deletes the retired zones that are known to have no names.
func (s *Storage) pruneZones(zones map[string][]string) {
	var unused []string
	for zone, targets := range zones {
		if len(targets) == 0 {
			unused = append(unused, zone)
		}
	}
	known := true
	for _, document := range shardDocuments {
		if _, opened := s.written[document]; opened && len(unused) == 0 {
			continue
		}
		shard, err := s.open(document)
		known = known && err == nil
		for name := range shard.Names {
			unused = slices.DeleteFunc(unused, func(zone string) bool { return dnsname.Within(name, zone) })
		}
	}
	maps.DeleteFunc(zones, func(zone string, _ []string) bool { return known && slices.Contains(unused, zone) })
}

package rfc2136

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// reading is one Read under way.
type reading struct {
	*primary

	domains []string
	found   map[string]*zone
	entries map[string][]record.Entry
	zoneOf  map[string]string
}

func (p *primary) Read(ctx context.Context) (backend.Snapshot, error) {
	p.client.proven, p.last = false, nil
	began := p.client.now()
	r := reading{
		primary: p, domains: p.scope.Readable(),
		found: map[string]*zone{}, entries: map[string][]record.Entry{}, zoneOf: map[string]string{},
	}
	for i, domain := range r.domains {
		name, err := r.findZone(ctx, domain)
		if err == nil {
			err = r.add(ctx, name)
		}
		dropped := i >= len(p.scope.Domains)
		if err != nil && (!dropped || !isDenial(err)) {
			return backend.Snapshot{}, err
		}
	}
	for _, name := range p.undelegated {
		parent, _ := dnsname.Enclosing(name, slices.Collect(maps.Keys(r.found)))
		if err := r.addChild(ctx, r.found[parent], name); err != nil {
			return backend.Snapshot{}, err
		}
	}
	p.noteVersions(r.found)
	p.last = &lastRead{at: began, zoneOf: r.zoneOf}
	p.zones, p.zoneNames, p.probed = r.found, slices.Collect(maps.Keys(r.found)), map[string]string{}
	cuts := record.Cuts{}
	for name, z := range p.zones {
		cuts.AddZone(name, z.cuts, p.zoneNames)
	}
	return backend.Snapshot{Entries: r.merge(), Cuts: cuts}, nil
}

func (r *reading) findZone(ctx context.Context, name string) (zone string, err error) {
	zone, err = r.client.findZone(ctx, name)
	r.zoneOf[name] = zone
	return zone, err
}

// readTTL counts 0, which external-dns writes by default, as 1, the least that a DNSTarget can ask for. Adoption then
// need not rewrite the record, which matters for a wildcard: BIND 9.18 denies the names below one while it changes.
func readTTL(rr dns.RR) uint32 { return max(rr.Header().Ttl, 1) }

func isDenial(err error) bool {
	_, denied := errors.AsType[denial](err)
	return denied
}

// add reads a zone, and the zones on the same server to which it delegates parts of the domains.
func (r *reading) add(ctx context.Context, name string) error {
	if r.found[name] != nil {
		return nil
	}
	read, entries, delegations, err := r.readZone(ctx, name)
	if err != nil {
		return err
	}
	r.found[name], r.entries[name] = read, entries
	for _, child := range delegations {
		if _, inScope := dnsname.Enclosing(child, r.domains); inScope {
			if err := r.addChild(ctx, read, child); err != nil {
				return err
			}
		}
	}
	return nil
}

// addChild reads a zone if the server has it. One that cannot be transferred is cut off from its parent.
func (r *reading) addChild(ctx context.Context, parent *zone, child string) error {
	name, err := r.findZone(ctx, child)
	if err == nil && name == child {
		if err = r.add(ctx, child); isDenial(err) && parent != nil {
			parent.cuts[child] = err.Error()
		}
	}
	if isDenial(err) {
		return nil
	}
	return err
}

// merge returns each name from the zone that serves it. A parent's glue and leftovers do not count.
func (r *reading) merge() []record.Entry {
	var merged []record.Entry
	for name, entries := range r.entries {
		own := r.found[name]
		entries = slices.DeleteFunc(entries, func(entry record.Entry) bool {
			closest, _ := dnsname.Enclosing(entry.Name, r.zoneNames)
			return closest != name
		})
		for i := range entries {
			entries[i].Reserved = cmp.Or(own.cuts.Cause(entries[i].Name), entries[i].Reserved)
		}
		if len(entries) > len(merged) {
			merged, entries = entries, merged // Copy the shorter list.
		}
		merged = append(merged, entries...)
	}
	return merged
}

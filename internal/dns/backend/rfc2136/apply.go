package rfc2136

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// maxApexChecks is the most changes for which each new name is asked for. More would make a first sync wait for a query for each name.
const maxApexChecks = 256

// area is the part of one domain that lies in one zone. A server may grant the right to update one and not another.
type area struct {
	zone   *zone
	domain string
}

func (p *primary) Apply(ctx context.Context, changes []record.Write) (backend.Refusals, error) {
	p.last = nil
	checkApex := len(changes) <= maxApexChecks
	if checkApex {
		p.probeAll(ctx, changes)
	}
	refusals := backend.Refusals{}
	var areas []area
	byArea := map[area][]*record.Write{}
	for i := range changes {
		change := &changes[i]
		home, err := p.areaOf(change.Name())
		if err != nil {
			refusals[change.Name()] = err
			continue
		}
		if moved, err := p.inUnreadZone(ctx, home, change, checkApex); err != nil {
			return nil, err
		} else if moved {
			refusals[change.Name()] = backend.ErrChanged
			continue
		}
		if byArea[home] == nil {
			areas = append(areas, home)
		}
		byArea[home] = append(byArea[home], change)
	}
	var (
		closed []area
		denied error
	)
	for _, home := range areas {
		writer := areaWriter{client: p.client, area: home, refusals: refusals}
		slices.SortStableFunc(byArea[home], func(a, b *record.Write) int { return cmp.Compare(writeOrder(a), writeOrder(b)) })
		if err := writer.write(ctx, byArea[home]); isDenial(err) {
			closed, denied = append(closed, home), err
		} else if err != nil {
			return nil, err
		}
	}
	if denied != nil && !p.acceptsElsewhere(ctx, closed) {
		return nil, denied
	}
	return refusals, nil
}

// acceptsElsewhere reports whether the server takes updates for any other area. An error would then stop those too.
func (p *primary) acceptsElsewhere(ctx context.Context, closed []area) bool {
	for _, name := range slices.Concat(p.scope.Domains, p.zoneNames) {
		if other, err := p.areaOf(name); err == nil && !slices.Contains(closed, other) && p.client.probe(ctx, other) == nil {
			return true
		}
	}
	return false
}

// writeOrder orders changes. Removals may make room in a full zone, and BIND wants an MX's host to exist first.
func writeOrder(change *record.Write) int {
	switch {
	case len(change.After.Records) == 0:
		return 0
	case change.After.Records.Has(record.MX):
		return 2
	default:
		return 1
	}
}

func (p *primary) areaOf(name string) (area, error) {
	domain, inScope := dnsname.Enclosing(name, p.scope.Domains)
	if !inScope {
		return area{}, backend.ErrOutsideDomains
	}
	closest, found := dnsname.Enclosing(name, p.zoneNames)
	if !found {
		return area{}, backend.ErrChanged
	}
	home := p.zones[closest]
	if cause := home.cuts.Cause(name); cause != "" {
		return area{}, errors.New(cause)
	}
	return area{zone: home, domain: domain}, nil
}

// inUnreadZone reports whether a new name belongs to a child zone that its parent does not delegate.
// The parent would accept the name and never serve it. The next Read includes that zone.
// checkApex also finds a zone whose apex is the name itself.
func (p *primary) inUnreadZone(ctx context.Context, home area, change *record.Write, checkApex bool) (bool, error) {
	asked, needed := nameToProbe(home, change, checkApex)
	if !needed {
		return false, nil
	}
	name, known := p.probed[asked]
	if !known {
		var err error
		if name, err = p.client.findZone(ctx, asked); err != nil && !isDenial(err) {
			return false, err
		}
		p.probed[asked] = name
	}
	unread := len(name) > len(home.zone.name)
	if unread && !slices.Contains(p.undelegated, name) {
		p.undelegated = append(p.undelegated, name)
	}
	return unread, nil
}

func nameToProbe(home area, change *record.Write, checkApex bool) (asked string, needed bool) {
	asked = change.Name()
	if !checkApex || dnsname.IsWildcard(asked) {
		asked = dnsname.Parent(asked)
	}
	return asked, change.Before.Mark.IsZero() && len(asked) > max(len(home.domain), len(home.zone.name))
}

// probeAll spares inUnreadZone a round trip for each new name.
func (p *primary) probeAll(ctx context.Context, changes []record.Write) {
	var names []string
	for i := range changes {
		if home, err := p.areaOf(changes[i].Name()); err == nil {
			if asked, needed := nameToProbe(home, &changes[i], true); needed && p.probed[asked] == "" {
				names = append(names, asked)
			}
		}
	}
	p.client.findZones(ctx, names, p.probed)
}

package plan

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dns/record"
)

// storedForm gives the chosen records the TTL and settings that the backend will report for them,
// so that what it cannot store never looks like a difference.
func (p *Planner) storedForm(chosen record.Sets, proxied bool) record.Sets {
	can := p.rules.Capabilities
	records := slices.Clone(chosen)
	for i := range records {
		set := &records[i]
		set.Proxied = can.Proxy && proxied && set.Type.Points()
		if !can.Properties {
			set.Properties = ""
		}
		switch {
		case !can.StoresTTL(set.Type), set.AliasRecord:
			set.TTL = 0
		case set.Proxied, can.AutomaticTTL != 0 && set.TTL == can.AutomaticTTL:
			set.TTL = can.AutomaticTTL
		case can.MaxTTL != 0 && set.TTL > can.MaxTTL:
			set.TTL = can.MaxTTL
		default:
			set.TTL = max(set.TTL, can.MinTTL)
		}
	}
	if records.Equal(chosen) {
		return chosen // Most names then share their records with their claim.
	}
	return records
}

// proxying settles whether a name goes through the backend's proxy. An annotation wins. Otherwise an adopted
// record keeps its setting for good: changing it unasked would reveal an origin, or cut off what is not HTTP.
func (p *Planner) proxying(change record.Write, chosen choice, adopts bool) (proxied, keeps bool) {
	if !p.rules.Capabilities.Proxy {
		return false, false
	}
	if chosen.proxied != nil {
		return *chosen.proxied, false
	}
	// The annotation may be on an object that cannot be read now.
	if kept := adopts || change.Before.Mark.KeepsProxy; kept || chosen.unsure || len(p.gaps.Unknown) > 0 {
		for _, set := range change.Replaced() {
			if set.Type.Points() && set.Proxied != p.rules.Proxied {
				return set.Proxied, kept
			}
		}
	}
	return p.rules.Proxied, false
}

// Package authority answers DNS queries from a table of zones and names. What a zone with upstreams lacks, it asks those for.
package authority

import (
	"sync"
	"sync/atomic"

	"github.com/portico-k8s/portico/internal/dns/backend/builtin/upstream"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// Zone is a domain that a Table answers for.
type Zone struct {
	Name string
	// Retired zones are answered only while they hold names that no other zone would serve.
	Retired bool
}

// Outline is what a Table knows besides its names.
type Outline struct {
	// Known is false while the zones are not known, and every query gets SERVFAIL.
	Known  bool
	Zones  []Zone
	Serial uint32
	// Upstreams holds those of each zone that has any, as address:port.
	Upstreams map[string][]string
	// Intact is set while the names are exactly those that Serial stands for. Only then is a zone transferred.
	Intact bool
	// Unknown is set while names may be missing from the table, and then no name is denied.
	// It reports whether nothing at all can be said about a name.
	Unknown func(name string) bool
}

// Table is the data that is served. The zero Table answers SERVFAIL. It is safe for concurrent use.
type Table struct {
	// Upstreams follows the outline.
	Upstreams upstream.Pool
	// waiting counts the pending queries.
	waiting atomic.Int32

	mu      sync.RWMutex
	outline Outline
	records map[string]packed
	// below counts the names with records below each name. One that has only such names is an empty non-terminal.
	below map[string]int
	// apexes is true for each zone that is answered, and false for the other names above one.
	apexes map[string]bool
	grants []Grant
}

// Update removes names, adds names and sets the outline, all in one step. Adding a name without records removes it.
func (t *Table) Update(removed, added []Name, outline Outline) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.records == nil {
		t.records, t.below = map[string]packed{}, map[string]int{}
	}
	for _, one := range removed {
		t.set(one.Name, "")
	}
	for _, one := range added {
		t.set(one.Name, one.records)
	}
	t.outline = outline
	t.Upstreams.Configure(outline.Upstreams)
	t.apexes = map[string]bool{}
	for _, zone := range outline.Zones {
		if zone.Retired && !t.needs(zone) {
			continue
		}
		for above := zone.Name; above != ""; above = parent(above) {
			t.apexes[above] = t.apexes[above] || above == zone.Name
		}
	}
}

func (t *Table) set(name string, records packed) {
	change := min(len(records), 1) - min(len(t.records[name]), 1)
	t.records[name] = records
	if records == "" {
		delete(t.records, name)
	}
	for above := parent(name); above != ""; above = parent(above) {
		t.below[above] += change
		if t.below[above] == 0 {
			delete(t.below, above)
		}
	}
}

// count returns how many names with records are at and below a name.
func (t *Table) count(name string) int { return min(len(t.records[name]), 1) + t.below[name] }

// needs reports whether a retired zone has names that would otherwise go unanswered.
func (t *Table) needs(retired Zone) bool {
	var inner []string
	for _, zone := range t.outline.Zones {
		switch {
		case !zone.Retired && dnsname.Within(retired.Name, zone.Name):
			return false
		case zone != retired && dnsname.Within(zone.Name, retired.Name):
			inner = append(inner, zone.Name)
		}
	}
	own := t.count(retired.Name)
	for _, name := range dnsname.Outermost(inner) {
		own -= t.count(name)
	}
	return own > 0 || t.outline.Unknown != nil
}

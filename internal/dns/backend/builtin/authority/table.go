// Package authority answers DNS queries from a table of zones and names. It never recurses.
//
// It reads and writes the wire format itself, so that a query costs no allocation.
package authority

import (
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// maxAnswerSize leaves room in a TCP message for the header, the longest question and EDNS.
const maxAnswerSize = 65000

// Name is one name with its records, ready to be served.
type Name struct {
	// key is the name in wire format and lower case, so that each ancestor is a suffix of it.
	key string
	// records are in wire format without their owner names, those of one type together.
	records string
}

// Compile prepares a canonical name and its records for a Table.
func Compile(name string, sets record.Sets) (Name, error) {
	var packed []byte
	size := 0
	for _, set := range sets {
		records, err := rdata.New("", set)
		if err != nil {
			return Name{}, err
		}
		for _, rr := range records {
			buffer := make([]byte, dns.Len(rr)-len(root)+pointerSize)
			if size += len(buffer); size > maxAnswerSize {
				return Name{}, fmt.Errorf("its records take more than the %d bytes that a DNS answer holds; use fewer or shorter values", maxAnswerSize)
			}
			end, err := dns.PackRR(rr, buffer, 0, nil, false)
			if err != nil {
				return Name{}, fmt.Errorf("a %s record cannot be encoded: %w", set.Type, err)
			}
			packed = append(packed, buffer[len(root):end]...)
		}
	}
	return Name{key: keyOf(name), records: string(packed)}, nil
}

// Overlay returns names with the changed ones in place of their namesakes. It reuses the first slice.
func Overlay(names, changed []Name) []Name {
	keys := make(map[string]bool, len(changed))
	for _, name := range changed {
		keys[name.key] = true
	}
	names = slices.DeleteFunc(names, func(name Name) bool { return keys[name.key] })
	for _, name := range changed {
		if name.records != "" {
			names = append(names, name)
		}
	}
	return names
}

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
	// Intact is set while the names are exactly those that Serial stands for. Only then is a zone transferred.
	Intact bool
	// Unknown is set while names may be missing from the table, and then no name is denied.
	// It reports whether nothing at all can be said about a name.
	Unknown func(name string) bool
}

// Table is the data that is served. The zero Table answers SERVFAIL. It is safe for concurrent use.
type Table struct {
	mu      sync.RWMutex
	outline Outline
	nodes   map[string]node
	// apexes is true for each zone that is answered, and false for the other names above one.
	apexes map[string]bool
	grants []Grant
}

// node is a name that exists. One without records is an empty non-terminal.
type node struct {
	records string
	// names counts the names with records at and below this one.
	names int
}

// Update removes names, adds names and sets the outline, all in one step. Adding a name without records removes it.
func (t *Table) Update(removed, added []Name, outline Outline) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.nodes == nil {
		t.nodes = map[string]node{}
	}
	for _, name := range removed {
		t.set(name.key, "")
	}
	for _, name := range added {
		t.set(name.key, name.records)
	}
	t.outline = outline
	t.apexes = map[string]bool{}
	for _, zone := range outline.Zones {
		if zone.Retired && !t.needs(zone) {
			continue
		}
		key := keyOf(zone.Name)
		for above := range lineage(key) {
			t.apexes[above] = t.apexes[above] || above == key
		}
	}
}

func (t *Table) set(key, records string) {
	own := t.nodes[key]
	step := min(len(records), 1) - min(len(own.records), 1)
	own.records = records
	t.nodes[key] = own
	for above := range lineage(key) {
		counted := t.nodes[above]
		if counted.names += step; counted.names == 0 {
			delete(t.nodes, above)
		} else {
			t.nodes[above] = counted
		}
	}
}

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
	own := t.nodes[keyOf(retired.Name)].names
	for _, name := range inner {
		if _, nested := dnsname.Enclosing(dnsname.Parent(name), inner); !nested {
			own -= t.nodes[keyOf(name)].names
		}
	}
	return own > 0 || t.outline.Unknown != nil
}

// lineage yields a key and those of its ancestors, without the root.
func lineage(key string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for key != root && yield(key) {
			key = key[1+int(key[0]):]
		}
	}
}

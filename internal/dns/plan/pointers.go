package plan

import (
	"iter"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// pointers finds the names whose records point at a host. It counts each name's claims and stored records that do,
// under the host and under each wildcard that could answer for it.
type pointers map[string]map[*name]int

// link adds the hosts that records point at to p.pointers, or with a delta of -1 takes them out.
func (p *Planner) link(n *name, records record.Sets, delta int) {
	for host := range answerers(records) {
		if p.pointers[host] == nil {
			p.pointers[host] = map[*name]int{}
			p.notePointer(host, true)
		}
		if p.pointers[host][n] += delta; p.pointers[host][n] == 0 {
			delete(p.pointers[host], n)
		}
		if len(p.pointers[host]) == 0 {
			delete(p.pointers, host)
			p.notePointer(host, false)
		}
	}
}

func (p *Planner) notePointer(name string, pointed bool) {
	if p.OnPointer != nil {
		p.OnPointer(name, pointed)
	}
}

// answerers yields each host that records point at, and the wildcards above it.
func answerers(records record.Sets) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, set := range records {
			for _, value := range set.Values {
				host, ok := hostIn(set.Type, value)
				if !ok {
					break
				}
				for match := range dnsname.Covering(host) {
					if match != dnsname.AnyHost && !yield(match) {
						return
					}
				}
			}
		}
	}
}

// hostIn returns the host that a value points at, if its type has one.
func hostIn(t record.Type, value string) (host string, ok bool) {
	return value[strings.LastIndexByte(value, ' ')+1:], t == record.CNAME || t == record.MX || t == record.SRV
}

// touch marks a name for a new decision, and with it every name that points at it.
func (p *Planner) touch(n *name) {
	if n.touched {
		return
	}
	n.touched = true
	p.touched = append(p.touched, n)
	for pointer := range p.pointers[n.stored.Name] {
		p.touch(pointer)
	}
}

package authority

import (
	"github.com/miekg/dns"
)

// messageSize is the size at which a transfer begins its next message. Compression reaches no further.
const messageSize = 1 << 14

func asksForTransfer(request *dns.Msg) bool {
	question, opt := request.Question[0], request.IsEdns0()
	return (question.Qtype == dns.TypeAXFR || question.Qtype == dns.TypeIXFR) &&
		request.Opcode == dns.OpcodeQuery && question.Qclass == dns.ClassINET && (opt == nil || opt.Version() == 0)
}

// transfer answers AXFR (RFC 5936) or IXFR (RFC 1995) for a zone that the request's key may have.
func (t *Table) transfer(e *exchange, zone string, transport network) error {
	var held *dns.SOA
	if e.request.Question[0].Qtype == dns.TypeIXFR {
		if len(e.request.Ns) > 0 {
			held, _ = e.request.Ns[0].(*dns.SOA)
		}
		if held == nil {
			return e.write(e.newReply(dns.RcodeFormatError))
		}
	} else if transport == udp {
		return e.write(e.newReply(dns.RcodeFormatError))
	}

	t.mu.RLock()
	soa, rcode := t.transferSOA(zone)
	// No history is kept, so a secondary that is behind gets the whole zone. Serials wrap around (RFC 1982).
	whole := soa != nil && transport == tcp && (held == nil || int32(held.Serial-soa.Serial) < 0)
	var content zoneContent
	if whole {
		content = t.contents(zone)
	}
	t.mu.RUnlock()

	switch {
	case soa == nil:
		return e.write(e.newReply(rcode))
	case !whole:
		return e.writeOrTruncate(e.newReply(dns.RcodeSuccess, soa))
	}
	return e.stream(soa, content)
}

// Transferable returns a zone's SOA record, or nil if the zone cannot be transferred now.
func (t *Table) Transferable(zone string) *dns.SOA {
	t.mu.RLock()
	defer t.mu.RUnlock()
	soa, _ := t.transferSOA(zone)
	return soa
}

func (t *Table) transferSOA(zone string) (soa *dns.SOA, rcode int) {
	switch {
	case !t.outline.Known || !t.outline.Intact || t.outline.Unknown != nil:
		return nil, dns.RcodeServerFailure
	case !t.apexes[zone] || len(t.outline.Upstreams[zone]) > 0: // A secondary would deny the names that only the upstreams have.
		return nil, dns.RcodeRefused
	}
	return newSOA(zone, t.outline.Serial), dns.RcodeSuccess
}

// zoneContent is a zone at one moment. Records are immutable, so it outlasts the table's lock.
type zoneContent struct {
	// nameServers are the NS records of the zone and of the zones just inside it, which appear as delegations.
	nameServers []dns.RR
	// glue holds the servers of those inner zones.
	glue  []Name
	apex  Name
	names []Name
}

func (t *Table) contents(zone string) zoneContent {
	content := zoneContent{
		nameServers: []dns.RR{newNS(zone)},
		apex:        Name{zone, t.records[zone]},
		names:       make([]Name, 0, t.below[zone]),
	}
	for name, records := range t.records {
		if name != zone && t.zoneOf(name) == zone {
			content.names = append(content.names, Name{name, records})
		}
	}
	for _, inner := range t.outline.Zones {
		if t.apexes[inner.Name] && t.zoneOf(parent(inner.Name)) == zone {
			server := childOf(inner.Name, serverLabel)
			content.nameServers = append(content.nameServers, newNS(inner.Name))
			content.glue = append(content.glue, Name{server, t.records[server]})
		}
	}
	return content
}

// stream sends a whole zone between two copies of its SOA. dns.Transfer.Out does not compress, and repeats the question.
func (e *exchange) stream(soa *dns.SOA, content zoneContent) error {
	var (
		batch []dns.RR
		size  int
	)
	add := func(records ...dns.RR) error {
		for _, rr := range records {
			if size+dns.Len(rr) > messageSize {
				if err := e.write(e.newReply(dns.RcodeSuccess, batch...)); err != nil {
					return err
				}
				batch, size = batch[:0], 0
			}
			batch, size = append(batch, rr), size+dns.Len(rr)
		}
		return nil
	}
	if err := add(append([]dns.RR{soa}, content.nameServers...)...); err != nil {
		return err
	}
	for _, part := range []struct {
		names  []Name
		wanted func(rrtype uint16) bool
	}{
		// A name may have been an alias before it became a zone, and no secondary loads that beside an SOA.
		{[]Name{content.apex}, func(rrtype uint16) bool { return rrtype != dns.TypeCNAME }},
		{content.names, func(uint16) bool { return true }},
		{content.glue, isAddress},
	} {
		for _, one := range part.names {
			records, err := unpack(one.Name+".", one.records, part.wanted)
			if err == nil {
				err = add(records...)
			}
			if err != nil {
				return err
			}
		}
	}
	if err := add(soa); err != nil {
		return err
	}
	return e.write(e.newReply(dns.RcodeSuccess, batch...))
}

package rfc2136

import (
	"context"
	"fmt"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// zone is what updates need to know of a transferred zone. It holds no ordinary records.
type zone struct {
	name string
	// version is that of the transfer.
	version version
	marks   *txtmark.Index
	// names counts those of the transfer, and those written since.
	names int
	// cuts says, for each delegation and DNAME, why the names at and below it cannot be written.
	cuts record.Cuts
	// signed is true if it has DNSSEC records, so that a name which reads as empty may not be.
	signed bool
	// unusualTXT are the TXT records, by name, that are cut into strings otherwise than Portico would.
	// A prerequisite must repeat them exactly.
	unusualTXT map[string][]*dns.TXT
}

// denial is the server's refusal of one zone, after which others can still be read.
type denial struct{ error }

func (d denial) Unwrap() error { return d.error }

// findZone returns the zone in which the server holds a name.
func (c *client) findZone(ctx context.Context, name string) (string, error) {
	if c.hasZoneOf(name) {
		return c.zone, nil
	}
	zone, _, err := c.findSOA(ctx, name)
	return zone, err
}

func (c *client) hasZoneOf(name string) bool { return c.zone != "" && dnsname.Within(name, c.zone) }

// findSOA asks the server for the zone of a name, and its serial.
func (c *client) findSOA(ctx context.Context, name string) (zone string, serial uint32, err error) {
	for candidate := name; candidate != ""; candidate = dnsname.Parent(candidate) {
		reply, err := c.exchange(ctx, soaQuery(candidate, dns.Id()))
		if err != nil {
			return "", 0, err
		}
		if !reply.Authoritative {
			return "", 0, denial{c.notAuthoritative(name, reply.Rcode)}
		}
		if soa := soaOf(candidate, reply); soa != nil {
			return dnsname.Fold(soa.Hdr.Name), soa.Serial, nil
		}
	}
	return "", 0, denial{c.notAuthoritative(name, dns.RcodeSuccess)}
}

func soaQuery(name string, id uint16) *dns.Msg {
	return &dns.Msg{MsgHdr: dns.MsgHdr{Id: id}, Question: []dns.Question{{Name: name + ".", Qtype: dns.TypeSOA, Qclass: dns.ClassINET}}}
}

// soaOf returns the SOA of a name's zone. Behind an alias stands that of its target, so then it is nil, and the parent must be asked.
func soaOf(name string, reply *dns.Msg) *dns.SOA {
	records := reply.Answer
	if len(records) == 0 {
		records = reply.Ns
	}
	for i, rr := range records {
		if soa, isSOA := rr.(*dns.SOA); isSOA && dnsname.Within(name, dnsname.Fold(soa.Hdr.Name)) && (i == 0 || len(reply.Answer) == 0) {
			return soa
		}
	}
	return nil
}

func (c *client) notAuthoritative(name string, rcode int) error {
	return fault.New(fault.ZoneNotFound,
		"%s is not authoritative for %s (%s); name the zone's primary server, "+
			"and check that the zone is loaded and that allow-query and its view admit %s. For a forwarder zone, set rfc2136.zone",
		c.address, name, rcodeText(rcode), c.identity())
}

// maxZoneSize counts records without compression. It is enough for some 800,000 names with their marks.
const maxZoneSize = 256 << 20

// transfer passes each record of a zone to take. Without an error, it passed them all.
func (c *client) transfer(ctx context.Context, name string, take func(dns.RR)) error {
	var (
		opening *dns.SOA
		size    int
	)
	broken := func(how string) error {
		return fault.New(fault.BadReply, "the transfer of %s from %s %s; see the server's log", name, c.address, how)
	}
	return c.roundTrip(ctx, new(dns.Msg).SetAxfr(name+"."), func(reply *dns.Msg) (bool, error) {
		switch {
		case reply.Rcode == dns.RcodeSuccess:
		case opening == nil && name == c.zone && (reply.Rcode == dns.RcodeRefused || reply.Rcode == dns.RcodeNotAuth):
			return false, denial{fault.New(fault.AuthenticationFailed,
				"%s refused the transfer of %s (%s); check that rfc2136.zone is the name of its zone, and allow %s to transfer it",
				c.address, name, rcodeText(reply.Rcode), c.identity())}
		case opening == nil && (reply.Rcode == dns.RcodeRefused || reply.Rcode == dns.RcodeNotAuth):
			// The SOA query has shown that the server has the zone. Some servers say NOTAUTH for "not allowed".
			return false, denial{fault.New(fault.AuthenticationFailed, "%s refused the transfer of %s (%s); add %s to the zone's allow-transfer",
				c.address, name, rcodeText(reply.Rcode), c.identity())}
		default:
			return false, broken("failed with " + rcodeText(reply.Rcode))
		}
		for i, rr := range reply.Answer {
			soa, isSOA := rr.(*dns.SOA)
			switch {
			case opening == nil && (!isSOA || dnsname.Fold(soa.Hdr.Name) != name):
				return false, broken("does not begin with the zone's SOA")
			case opening == nil:
				opening = soa
			case isSOA && (!dns.IsDuplicate(soa, opening) || i != len(reply.Answer)-1):
				return false, broken("does not end with the SOA that began it")
			case isSOA:
				return true, nil
			}
			size += dns.Len(rr)
			if size > maxZoneSize {
				return false, fault.New(fault.BadReply,
					"the zone %s on %s has over %d MiB of records; delegate Portico's domains to a zone of their own",
					name, c.address, maxZoneSize>>20)
			}
			take(rr)
		}
		if opening == nil {
			return false, broken("is empty")
		}
		return false, nil
	})
}

// readZone transfers a zone, and returns its entries and the names that it delegates.
func (p *primary) readZone(ctx context.Context, name string) (read *zone, entries []record.Entry, delegations []string, err error) {
	read = &zone{name: name, cuts: record.Cuts{}, unusualTXT: map[string][]*dns.TXT{}}
	assembler := txtmark.NewAssembler(name, p.scope.Domains, p.scope.Dropped)
	if last := p.zones[name]; last != nil {
		assembler.Expect(last.names)
	}
	err = p.client.transfer(ctx, name, func(rr dns.RR) {
		if isDNSSEC(rr.Header().Rrtype) {
			read.signed = true
			return
		}
		owner := dnsname.Fold(rr.Header().Name)
		switch rr := rr.(type) {
		case *dns.SOA:
			read.version.serial = rr.Serial
		case *dns.NS:
			if owner != name && read.cuts[owner] == "" {
				read.cuts.Delegate(owner, rr.Ns)
				delegations = append(delegations, owner)
			}
		case *dns.DNAME:
			read.cuts[owner] = fmt.Sprintf("a DNAME redirects %s to %s; publish the name there", owner, dnsname.Fold(rr.Target))
		case *dns.TXT:
			if !rdata.HasUsualSplit(rr) {
				read.unusualTXT[owner] = append(read.unusualTXT[owner], rr)
			}
		}
		one := txtmark.Record{Name: owner, Type: rdata.Type(rr), Value: rdata.Value(rr), TTL: readTTL(rr)}
		read.version.add(one)
		assembler.Add(one)
	})
	if err != nil {
		return nil, nil, nil, err
	}
	entries, read.marks = assembler.Finish()
	read.names = len(entries)
	return read, entries, delegations, nil
}

// isDNSSEC reports whether a type belongs to DNSSEC signing. Such records conflict with no others at their name.
func isDNSSEC(rrtype uint16) bool {
	// BIND notes the progress of signing in records of this private type.
	const signingState = 65534
	switch rrtype {
	case dns.TypeRRSIG, dns.TypeNSEC, dns.TypeNSEC3, dns.TypeNSEC3PARAM, dns.TypeDNSKEY, dns.TypeCDS, dns.TypeCDNSKEY,
		dns.TypeDS, dns.TypeKEY, dns.TypeSIG, dns.TypeNXT, signingState:
		return true
	default:
		return false
	}
}
